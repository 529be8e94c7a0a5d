package decode

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"github.com/topicguard/topicguard/internal/contract"
)

var payloadPath, schemaPath = path{"payload"}, path{"schema"}

func (v *Values) spellsDelete(raw []byte) bool {
	switch v.format {
	case contract.Bytes:
		return false
	case contract.String:
		return string(raw) == "null"
	case contract.Int32, contract.Int64:
		return len(raw) == 0
	}
	if raw = trimSpace(raw); len(raw) == 0 || string(raw) == "null" {
		return true
	}
	// Connect's wrapper around nothing. Looking at the first name only saves time.
	first := trimSpace(raw[1:])
	if !bytes.HasPrefix(first, []byte(`"schema"`)) && !bytes.HasPrefix(first, []byte(`"payload"`)) || string(payloadPath.find(&v.side, raw)) != "null" {
		return false
	}
	v.side.ResetBytes(raw)
	return v.side.ObjBytes(func(d *jx.Decoder, name []byte) error {
		if string(name) != payloadPath[0] && string(name) != schemaPath[0] {
			return errFound
		}
		return d.Skip()
	}) == nil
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
	at, ok := parseInstant(text)
	return at.UnixMicro(), ok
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
