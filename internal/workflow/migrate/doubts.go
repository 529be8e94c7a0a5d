package migrate

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/topicguard/topicguard/internal/record/decode"
)

// mappingDoubts gathers the reasons not to trust the mapping with the keys that it would newly create.
type mappingDoubts struct {
	remapped int64 // live old keys that were published under another key than they map to now
	flawed   map[flawGroup]*flawedRows

	// What the keys that are published as they map now look like.
	published    int64
	decimalIDs   bool
	formattedIDs bool
	textual      uint8 // as in a flaw
}

// A flawGroup is the rows of one finding.
type flawGroup struct {
	kind   flawKind
	column int
}

type flawedRows struct {
	count int64
	first []flawedRow // in the mapping's order
}

type flawedRow struct {
	number int64
	key    []byte
}

// judge takes the row of a live old key, and the new keys that publish has written for it.
func (d *mappingDoubts) judge(keys *decode.Keys, row mappingRow, links []link) {
	isSame := func(l link) bool {
		return bytes.Equal(l.newKey, row.newKey) || idOf(keys, l.newKey) == idOf(keys, row.newKey)
	}
	if slices.ContainsFunc(links, isSame) {
		d.published++
		d.decimalIDs = d.decimalIDs || row.flaw.kind == decimalPoint
		d.formattedIDs = d.formattedIDs || row.flaw.kind == formatted
		d.textual |= row.flaw.textual
		return
	}
	if len(links) > 0 {
		d.remapped++
		before := bytes.Clone(keys.Text(links[len(links)-1].newKey))
		var former flaw // a key that was itself damaged is being put right
		former.find([][]byte{before}, before)
		if row.flaw.kind == sound && former.kind == sound && isRespelled(before, keys.Text(row.newKey)) {
			row.flaw.kind, row.flaw.column = respelled, -1
		}
	}
	if row.flaw.kind != sound {
		d.add(row.flaw, row.newKey)
		return
	}
	// Whether a column is one of numbers is known only when all rows have been seen.
	for column := range 8 {
		if row.flaw.textual&^d.textual&(1<<column) != 0 {
			d.add(flaw{kind: notNumber, column: column, row: row.flaw.row}, row.newKey)
		}
	}
}

func (d *mappingDoubts) add(f flaw, key []byte) {
	if f.kind == sound {
		return
	}
	if d.flawed == nil {
		d.flawed = map[flawGroup]*flawedRows{}
	}
	group := flawGroup{f.kind, f.column}
	if d.flawed[group] == nil {
		d.flawed[group] = &flawedRows{}
	}
	rows := d.flawed[group]
	rows.count++
	at, _ := slices.BinarySearchFunc(rows.first, f.row, func(r flawedRow, number int64) int { return cmp.Compare(r.number, number) })
	if at < maxExamples {
		rows.first = slices.Insert(rows.first, at, flawedRow{f.row, bytes.Clone(key)})
		rows.first = rows.first[:min(len(rows.first), maxExamples)]
	}
}

// groups returns the flaws that count. What the published keys have too is this topic's way.
func (d *mappingDoubts) groups() []flawGroup {
	groups := slices.SortedFunc(maps.Keys(d.flawed), func(a, b flawGroup) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.column, b.column))
	})
	return slices.DeleteFunc(groups, func(g flawGroup) bool {
		switch g.kind {
		case decimalPoint:
			return d.decimalIDs && d.remapped == 0
		case formatted:
			return d.formattedIDs && d.remapped == 0
		case notNumber:
			return d.published == 0 || d.textual&(1<<g.column) != 0
		}
		return false
	})
}

// damaged counts the cells with a flaw.
func (d *mappingDoubts) damaged() (cells int64) {
	for _, g := range d.groups() {
		cells += d.flawed[g].count
	}
	return cells
}
