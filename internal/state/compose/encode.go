package compose

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/logical"
	"github.com/topicguard/topicguard/internal/record/decode"
)

// encode undoes logical.Render. It must be false for what it cannot encode:
// Render leaves a value of the wrong type as it is, so the cell itself would read back as equal.
func (p place) encode(cell []byte) ([]byte, bool) {
	t := logical.Pick(p.schema, p.hint)
	text := textOf(cell)
	switch t.Meaning {
	case logical.Decimal:
		return p.encodeDecimal(t, strings.TrimSpace(text))
	case logical.Date, logical.Clock, logical.Timestamp:
		return p.encodeTime(t, t.Cell(nil, cell))
	case logical.Float32:
		if n := number(text); n != nil {
			return n, true
		}
		return cell, p.format != contract.JSON // NaN and the infinities
	case logical.JSON:
		if p.wanted() == jx.Object || p.wanted() == jx.Array {
			return t.Cell(nil, cell), true
		}
		if p.kind == decode.Text || p.kind == decode.Untyped {
			return cell, true
		}
		return quote(string(cell)), true
	case logical.Hex, logical.Base64URL:
		return p.encodeBytes(t, text)
	}
	return nil, false
}

func (p place) encodeDecimal(t *logical.Type, text string) ([]byte, bool) {
	hasOwnScale := t.Fields["scale"] != nil || p.habit.usual() == jx.Object
	scale := t.Scale
	if hasOwnScale {
		scale = logical.ScaleOf(text)
	}
	unscaled, ok := logical.Unscaled(text, scale)
	if !ok {
		return nil, false
	}
	value := quote(base64.StdEncoding.EncodeToString(logical.TwosComplement(unscaled)))
	switch {
	case t.Fields["precision"] != nil:
		digits := len(new(big.Int).Abs(unscaled).String())
		return fmt.Appendf(nil, `{"value":%s,"precision":%d,"scale":%d}`, value, digits, scale), true
	case hasOwnScale:
		return fmt.Appendf(nil, `{"scale":%d,"value":%s}`, scale, value), true
	case p.format != contract.Avro && p.habit.usual() == jx.Number: // as with Connect's decimal.format=NUMERIC
		return number(text), true
	}
	return value, true
}

func (p place) encodeTime(t *logical.Type, cell []byte) ([]byte, bool) {
	isText := p.wanted() == jx.String || t.Unit == 0 && t.Meaning != logical.Date
	if p.format == contract.Avro { // its counts are decoded as text, so the samples say nothing
		isText = p.schema != nil && p.schema.IsText
	}
	if !isText {
		count, ok := t.Count(textOf(cell))
		return strconv.AppendInt(nil, count, 10), ok
	}
	if t.Meaning == logical.Timestamp && p.habit != nil {
		cell = spellInstant(cell, p.habit.texts)
	}
	return cell, typeOf(cell) == jx.String
}

func (p place) encodeBytes(t *logical.Type, text string) ([]byte, bool) {
	raw, err := base64.StdEncoding.DecodeString(text)
	var examples []string
	if p.habit != nil {
		examples = p.habit.texts
	}
	switch {
	case t.Meaning == logical.Hex && isUpper(examples):
		text = strings.ToUpper(hex.EncodeToString(raw))
	case t.Meaning == logical.Hex:
		text = hex.EncodeToString(raw)
	case slices.ContainsFunc(examples, func(example string) bool { return len(example)%4 != 0 }):
		text = base64.RawURLEncoding.EncodeToString(raw)
	default:
		text = base64.URLEncoding.EncodeToString(raw)
	}
	return quote(text), err == nil
}

var instantText = regexp.MustCompile(`^\d{4}-\d\d-\d\d([T ])\d\d:\d\d:\d\d(?:\.(\d+))?(Z|[+-][\d:]+)?$`)

// spellInstant writes an instant in UTC, with the separator, the digits and the form of zone that the examples have.
func spellInstant(cell []byte, examples []string) []byte {
	at, ok := logical.Instant(textOf(cell))
	var first []string
	digits := 9
	for _, example := range examples {
		parts := instantText.FindStringSubmatch(example)
		if parts == nil {
			continue
		}
		if first == nil {
			first = parts
		}
		digits = min(digits, len(parts[2]))
	}
	if !ok || first == nil {
		return cell
	}
	fraction := fmt.Sprintf("%09d", at.Nanosecond())
	fraction = fraction[:max(digits, len(strings.TrimRight(fraction, "0")))]
	if fraction != "" {
		fraction = "." + fraction
	}
	zone := map[int]string{1: "Z", 3: "+00", 5: "+0000", 6: "+00:00"}[len(first[3])]
	return quote(at.UTC().Format("2006-01-02"+first[1]+"15:04:05") + fraction + zone)
}
