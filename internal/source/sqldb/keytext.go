package sqldb

import (
	"encoding/base64"
	"math/big"
	"regexp"
	"time"
)

// NumberText matches a number. The exponent is kept short, since big.Rat would expand it.
var NumberText = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?$`)

// ParseInteger reads any spelling of a whole number, and true and false as 1 and 0.
func ParseInteger(text string) (*big.Int, bool) {
	switch text {
	case "true":
		return big.NewInt(1), true
	case "false":
		return big.NewInt(0), true
	}
	if !NumberText.MatchString(text) {
		return nil, false
	}
	r, ok := new(big.Rat).SetString(text)
	if !ok || !r.IsInt() {
		return nil, false
	}
	return r.Num(), true
}

// ParseBytes reads the base64 of a binary cell.
func ParseBytes(text string) ([]byte, bool) {
	raw, err := base64.StdEncoding.DecodeString(text)
	return raw, err == nil
}

// InUTC respells an instant with a zone, which a column without one would ignore.
func InUTC(text string) string {
	if t, err := time.Parse(time.RFC3339Nano, text); err == nil {
		return t.UTC().Format(time.RFC3339Nano)
	}
	return text
}
