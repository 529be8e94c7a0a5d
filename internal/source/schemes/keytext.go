package schemes

import (
	"encoding/base64"
	"math/big"
	"regexp"
	"time"
)

// The exponent is kept short, since big.Rat would expand it.
var numberText = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?$`)

// parseInteger reads any spelling of a whole number, and true and false as 1 and 0.
func parseInteger(text string) (*big.Int, bool) {
	switch text {
	case "true":
		return big.NewInt(1), true
	case "false":
		return big.NewInt(0), true
	}
	if !numberText.MatchString(text) {
		return nil, false
	}
	r, ok := new(big.Rat).SetString(text)
	if !ok || !r.IsInt() {
		return nil, false
	}
	return r.Num(), true
}

func parseBytes(text string) ([]byte, bool) {
	raw, err := base64.StdEncoding.DecodeString(text)
	return raw, err == nil
}

// inUTC respells an instant with a zone, which a column without one would ignore.
func inUTC(text string) string {
	if t, err := time.Parse(time.RFC3339Nano, text); err == nil {
		return t.UTC().Format(time.RFC3339Nano)
	}
	return text
}
