package report

import (
	"slices"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/model/cluster"
	"github.com/topicguard/topicguard/internal/model/finding"
)

// maxCells keeps the page quick to open. The rows that are wrong come first, and the last ones get only their count.
const maxCells = 30_000

type coverageView struct {
	Rows                  folded[coverageRow]
	Held, Unheld, Unknown int64
}

type coverageRow struct {
	rules.Holding
	Held, Of int64
	Cells    []cell
	Dense    bool // too many to number
}

type cell struct{ Class, Holder string }

func (r *Report) coverage() *coverageView {
	if r.groups == nil || !r.rules.Has(rules.GroupUnassigned) {
		return nil
	}
	holdings := rules.Coverage(r.contract, r.groups)
	if holdings == nil {
		return nil
	}
	slices.SortStableFunc(holdings, func(a, b rules.Holding) int { return b.Level.Weight() - a.Level.Weight() })
	v, rows, drawn := &coverageView{}, make([]coverageRow, len(holdings)), 0
	for i, h := range holdings {
		row, counts := coverageRow{Holding: h, Of: int64(len(h.Holders)), Dense: len(h.Holders) > 48}, map[string]int64{}
		drawn += len(h.Holders)
		for _, holder := range h.Holders {
			c := cellOf(holder, h.Level)
			if counts[c.Class]++; drawn <= maxCells {
				row.Cells = append(row.Cells, c)
			}
		}
		row.Held = counts["held"]
		rows[i], v.Held, v.Unheld, v.Unknown = row, v.Held+row.Held, v.Unheld+counts["unheld"], v.Unknown+counts["unseen"]
	}
	v.Rows = fold(rows, 20)
	return v
}

func cellOf(holder cluster.Fact[string], level finding.Level) cell {
	switch {
	case !holder.Known:
		return cell{"unseen", "unknown"}
	case holder.Value != "":
		return cell{"held", phrase.Clip(holder.Value, 100)}
	case level == finding.Info:
		return cell{"idle", "nobody"}
	}
	return cell{"unheld", "nobody"}
}
