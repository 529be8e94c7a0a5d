package report

import (
	"cmp"
	"slices"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/model/outcome"
	"github.com/topicguard/topicguard/internal/state/history"
)

const trendRuns = 30

// A stateView is one state topic: this drill if there was one, and the earlier ones.
type stateView struct {
	Topic  string
	Drill  *outcome.Drill
	Causes folded[bar]
	Runs   []history.Run
	Charts []chart
}

// A chart has a column for each run.
type chart struct {
	Title, Top string
	Columns    []column
}

type column struct {
	X, Width, Y, Height float64
	Class, Value        string
	Run                 history.Run
}

func (r *Report) states() (all []stateView) {
	if r.contract == nil {
		return nil
	}
	for _, t := range r.contract.Topics {
		v := stateView{Topic: t.Name}
		for i, d := range r.Drills {
			switch {
			case d.Topic != t.Name:
			case d.Copy == "":
				v.Drill, v.Causes = &r.Drills[i], fold(r.causes(d), 12)
			default:
				all = append(all, stateView{Topic: t.Name, Drill: &r.Drills[i], Causes: fold(r.causes(d), 12)})
			}
		}
		if r.History != nil && r.snapshot != nil && t.State != nil {
			v.Runs = r.History.Recent(t.Name, r.Scope.Cluster, trendRuns)
		}
		if len(v.Runs) > 0 {
			v.Charts = []chart{
				trend("Time to rebuild", v.Runs, func(run history.Run) float64 { return run.Seconds }, seconds),
				trend("Live keys", v.Runs, func(run history.Run) float64 { return float64(run.Keys) }, func(n float64) string { return phrase.Number(int64(n)) }),
			}
		}
		if v.Drill != nil || v.Charts != nil {
			all = append(all, v)
		}
	}
	return all
}

func (r *Report) causes(d outcome.Drill) (bars []bar) {
	found := slices.DeleteFunc(slices.Clone(r.Findings), func(f finding.Finding) bool {
		return f.Topic != d.Topic || f.Copy != d.Copy || f.Count == 0 || f.Certainty == ""
	})
	slices.SortStableFunc(found, func(a, b finding.Finding) int { return cmp.Compare(b.Count, a.Count) })
	for _, f := range found {
		bars = append(bars, bar{
			Label: f.Rule + after(" · ", f.Cause), Class: string(f.Level),
			Value: phrase.Number(f.Count) + " · " + f.Certainty, Share: float64(f.Count) / float64(found[0].Count),
		})
	}
	return bars
}

func trend(title string, runs []history.Run, value func(history.Run) float64, spell func(float64) string) chart {
	top := value(slices.MaxFunc(runs, func(a, b history.Run) int { return cmp.Compare(value(a), value(b)) }))
	c, slot := chart{Title: title, Top: spell(top)}, 1/float64(max(len(runs), 10))
	for i, run := range runs {
		height := 0.04 // a run that measured nothing still shows
		if top > 0 {
			height = max(height, value(run)/top)
		}
		col := column{X: 1 - float64(len(runs)-i)*slot + slot/10, Width: slot * 0.8, Y: 1 - height, Height: height, Class: string(run.Verdict), Value: spell(value(run)), Run: run}
		if run.Verdict == finding.Pass && !run.Complete {
			col.Class = "partial"
		}
		c.Columns = append(c.Columns, col)
	}
	return c
}
