package decode

import (
	"regexp"
	"strings"

	"github.com/go-faster/jx"
	"golang.org/x/text/unicode/norm"
)

var (
	uuid    = regexp.MustCompile(`\{?([0-9a-f]{8})-?([0-9a-f]{4})-?([0-9a-f]{4})-?([0-9a-f]{4})-?([0-9a-f]{12})\}?`)
	pieces  = regexp.MustCompile(`[^\s"':|/_,;-]+`)
	decimal = regexp.MustCompile(`^\+?0*(\d+)(\.0*)?$`)
)

// OnlyField returns the value in the identity of a structured key with one field, and else the identity.
func OnlyField(identity []byte) []byte {
	var values [][]byte
	err := jx.DecodeBytes(identity).ObjBytes(func(d *jx.Decoder, _ []byte) error {
		value, err := d.Raw()
		values = append(values, value)
		return err
	})
	if err != nil || len(values) != 1 {
		return identity
	}
	return values[0]
}

// Loose takes out of an identity what two spellings of one key differ in: case,
// padding, quotes, delimiters, and the forms of numbers and UUIDs. It only
// explains differences. Keys are never matched by it.
func Loose(identity []byte) string {
	text := norm.NFC.String(strings.ToLower(string(identity)))
	if len(text) >= 32 {
		text = uuid.ReplaceAllString(text, "$1$2$3$4$5")
	}
	parts := pieces.FindAllString(text, -1)
	for i, part := range parts {
		if part[0] == '0' || part[0] == '+' || strings.Contains(part, ".") {
			parts[i] = decimal.ReplaceAllString(part, "$1")
		}
	}
	return strings.Join(parts, ":")
}
