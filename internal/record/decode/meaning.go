package decode

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/logical"
)

func (v *Values) spellsDelete(raw []byte) bool {
	if v.format == contract.String {
		return string(raw) == "null"
	}
	return v.format != contract.Bytes && len(raw) == 0
}

// isNothing reports whether an unwrapped value is blank or null.
func (v *Values) isNothing(json []byte) bool {
	if json = trimSpace(json); startsLikeWrapper(json) { // one that the contract looks into, or that lacks its schema
		_, json = new(connectSchemas).split(&v.side, json)
		return string(json) == "null"
	}
	return len(json) == 0 || string(json) == "null"
}

func (v *Values) versionOf(json []byte) (int64, bool) {
	text, ok := scalarText(v.json[:0], &v.side, json)
	if v.json = text; !ok {
		return 0, false
	}
	if v.scratch, ok = appendNumber(v.scratch[:0], text); ok {
		n, err := strconv.ParseInt(string(v.scratch), 10, 64)
		return n, err == nil
	}
	at, ok := logical.Instant(string(text))
	return at.UnixMicro(), ok
}

// RowVersion returns a row's value.version, if a column is paired with that field.
func (v *Values) RowVersion(cells [][]byte) (int64, bool) {
	if v.versionCell < 0 {
		return 0, false
	}
	return v.versionOf(cells[v.versionCell])
}

func (v *Values) isDeleted(find func(condition) []byte) bool {
	for _, c := range v.deleted {
		if !v.meets(c, find(c)) {
			return false
		}
	}
	return v.deleted != nil
}

func (v *Values) meets(c condition, json []byte) bool {
	text, isScalar := scalarText(v.json[:0], &v.side, json)
	v.json = text
	switch {
	case !c.not:
		return isScalar && c.isMetBy(text)
	case !isScalar:
		return json != nil && string(json) != "null"
	}
	// A CSV file spells null as an empty cell, or as null_as. To take that for a value would delete every row.
	return len(text) > 0 && !bytes.Equal(text, v.nullAs) && !c.isMetBy(text) && !spellsSameNumber(text, c.want)
}

func spellsSameNumber(text []byte, want string) bool {
	if bytes.EqualFold(text, []byte("true")) || bytes.EqualFold(text, []byte("false")) {
		return condition{want: strings.ToLower(string(text))}.isMetBy([]byte(want))
	}
	return want != "" && spells(text, []byte(want))
}

// isMetBy knows that databases and spreadsheets have their own spellings of a boolean.
func (c condition) isMetBy(text []byte) bool {
	digit := map[string]string{"true": "1", "false": "0"}[c.want]
	return string(text) == c.want || digit != "" && (string(text) == digit || strings.EqualFold(string(text), c.want))
}
