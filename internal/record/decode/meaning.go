package decode

import (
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
		text, ok := scalarText(v.json[:0], &v.side, find(c))
		if v.json = text; !ok || !c.isMetBy(text) {
			return false
		}
	}
	return v.deleted != nil
}

// isMetBy knows that databases and spreadsheets have their own spellings of a boolean.
func (c condition) isMetBy(text []byte) bool {
	digit := map[string]string{"true": "1", "false": "0"}[c.want]
	return string(text) == c.want || digit != "" && (string(text) == digit || strings.EqualFold(string(text), c.want))
}
