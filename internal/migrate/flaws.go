package migrate

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/topicguard/topicguard/internal/decode"
	"github.com/topicguard/topicguard/internal/finding"
	"github.com/topicguard/topicguard/internal/phrase"
	"github.com/topicguard/topicguard/internal/rules"
)

// A flaw is a sign that an export or a spreadsheet has damaged a row of the mapping.
type flaw struct {
	kind   flawKind
	row    int64
	column int // among the key's columns; -1 if it may be any
}

type flawKind uint8

const (
	sound flawKind = iota
	decimalPoint
	exponent
	nullWord
	respelled
)

var flawTexts = map[flawKind]string{
	decimalPoint: "a whole number with a decimal point, such as 7.0",
	exponent:     "a number with an exponent, such as 1.23457E+12",
	nullWord:     "a word for no value, such as NULL",
	respelled:    "another kind of text than the key was published under, or the same in another spelling",
}

var (
	decimalCell  = regexp.MustCompile(`^-?\d+[.,]0+$`)
	exponentCell = regexp.MustCompile(`^-?\d([.,]\d+)?[Ee]\+\d+$`)
	// Words that are also names or codes, such as nan, None and NA, show only as a change of kind.
	nullWords = []string{"NULL", "null", "(null)", "[NULL]", "<null>", "<nil>", `\\N`, "NaN", "<NA>", "#N/A", "#REF!", "#VALUE!", "undefined"}
)

// find looks at the cells, in JSON, that spelled a key.
func (f *flaw) find(cells [][]byte, key []byte) {
	for i, cell := range cells {
		text := bytes.Trim(cell, `"`)
		switch {
		case slices.Contains(nullWords, string(text)):
			f.kind = nullWord
		case !bytes.ContainsAny(text, ".,+"): // the usual cell, which needs no pattern
			continue
		case exponentCell.Match(text):
			f.kind = exponent
		case decimalCell.Match(text) && bytes.Contains(key, text): // a key of an integer format drops the point
			f.kind = decimalPoint
		default:
			continue
		}
		f.column = i
		return
	}
}

func (f flaw) pack() []byte {
	return binary.AppendVarint([]byte{byte(f.kind), byte(f.column)}, f.row)
}

// unpackFlaw takes nil for no flaw.
func unpackFlaw(packed []byte) flaw {
	if packed == nil {
		return flaw{}
	}
	row, _ := binary.Varint(packed[2:])
	return flaw{kind: flawKind(packed[0]), column: int(packed[1]), row: row}
}

// isRespelled reports whether a key that replaces another looks like damage, and not like a corrected id.
func isRespelled(before, after []byte) bool {
	const spreadsheetDigits = 15
	rounded := len(before) == len(after) && len(after) > spreadsheetDigits &&
		bytes.HasPrefix(before, bytes.TrimRight(after, "0"))
	return rounded || decode.Loose(before) == decode.Loose(after) || !maps.Equal(alphabet(before), alphabet(after))
}

// alphabet returns the kinds of character in a key: digits, small letters, capitals, and each other one by itself.
func alphabet(key []byte) map[rune]bool {
	kinds := map[rune]bool{}
	for _, c := range string(key) {
		switch {
		case unicode.IsDigit(c):
			c = '0'
		case unicode.IsUpper(c):
			c = 'A'
		case unicode.IsLetter(c):
			c = 'a'
		}
		kinds[c] = true
	}
	return kinds
}

// mappingDoubts gathers the reasons not to trust the mapping with the keys that it would newly create.
type mappingDoubts struct {
	remapped int64 // live old keys that were published under another key than they map to now
	flawed   map[flawKind]*flawedRows
	// decimalIDs says that such keys are published already, so they are this topic's way.
	decimalIDs bool
}

type flawedRows struct {
	count int64
	first []flawedRow // in the mapping's order
}

type flawedRow struct {
	flaw
	key []byte
}

// judge takes the row of a live old key, and the new keys that publish has written for it.
func (d *mappingDoubts) judge(keys *decode.Keys, row mappingRow, links []record) {
	isSame := func(link record) bool {
		return bytes.Equal(link.other, row.newKey) || idOf(keys, link.other) == idOf(keys, row.newKey)
	}
	if slices.ContainsFunc(links, isSame) {
		d.decimalIDs = d.decimalIDs || row.flaw.kind == decimalPoint
		return
	}
	if links != nil {
		d.remapped++
		before := bytes.Clone(keys.Text(links[len(links)-1].other))
		if row.flaw.kind == sound && isRespelled(before, keys.Text(row.newKey)) {
			row.flaw.kind, row.flaw.column = respelled, -1
		}
	}
	d.add(row.flaw, row.newKey)
}

func (d *mappingDoubts) add(f flaw, key []byte) {
	if f.kind == sound {
		return
	}
	if d.flawed == nil {
		d.flawed = map[flawKind]*flawedRows{}
	}
	rows := cmp.Or(d.flawed[f.kind], &flawedRows{})
	d.flawed[f.kind] = rows
	rows.count++
	rows.first = append(rows.first, flawedRow{f, bytes.Clone(key)})
	slices.SortFunc(rows.first, func(a, b flawedRow) int { return cmp.Compare(a.row, b.row) })
	rows.first = rows.first[:min(len(rows.first), 5)]
}

// kinds returns the kinds of flaw that count.
func (d *mappingDoubts) kinds() []flawKind {
	usual := d.decimalIDs && d.remapped == 0
	return slices.DeleteFunc(slices.Sorted(maps.Keys(d.flawed)), func(kind flawKind) bool { return kind == decimalPoint && usual })
}

// damaged counts the rows with a flaw.
func (d *mappingDoubts) damaged() (rows int64) {
	for _, kind := range d.kinds() {
		rows += d.flawed[kind].count
	}
	return rows
}

// tellFlaws names the cells. The columns and keys are those of the side that would be written.
func (r *run) tellFlaws(d *mappingDoubts, columns []string, keys *decode.Keys) {
	for _, kind := range d.kinds() {
		rows := d.flawed[kind]
		f := finding.Finding{Topic: r.m.From, Level: finding.Warning, Cause: damagedCell, Certainty: "likely", Count: rows.count}
		for _, row := range rows.first {
			e := finding.Example{Row: row.row, Fields: columns}
			if row.column >= 0 {
				e.Fields = columns[row.column : row.column+1]
			}
			if r.o.ShowData {
				e.Key = new(keys.Show(row.key))
			}
			f.Examples = append(f.Examples, e)
		}
		first := f.Examples[0]
		f.Message = fmt.Sprintf("%s of the mapping, starting with %s in row %d: %s",
			phrase.Count(rows.count, "cell"), strings.Join(first.Fields, " or "), first.Row, flawTexts[kind])
		r.add(rules.MigrateUnmapped, f)
	}
}
