package logical

import (
	"math/big"
	"regexp"
	"strconv"
	"time"
)

// The exponent is short, since big.Rat would expand it.
var decimalNumber = regexp.MustCompile(`^[+-]?(?:\d+\.?(\d*)|\.(\d+))(?:[eE]([+-]?\d{1,3}))?$`)

// ScaleOf returns how many digits a decimal number has after its point, as it is spelled.
func ScaleOf(text string) int {
	m := decimalNumber.FindStringSubmatch(text)
	if m == nil {
		return 0
	}
	exponent, _ := strconv.Atoi(m[3]) // none is 0
	return max(0, len(m[1])+len(m[2])-exponent)
}

// Unscaled returns a decimal number times ten to the scale. It is false if that would lose a digit.
func Unscaled(text string, scale int) (*big.Int, bool) {
	if !decimalNumber.MatchString(text) || max(scale, -scale) > maxScale {
		return nil, false
	}
	number, isNumber := new(big.Rat).SetString(text)
	factor, isFactor := new(big.Rat).SetString("1e" + strconv.Itoa(scale))
	if !isNumber || !isFactor {
		return nil, false
	}
	number.Mul(number, factor)
	return number.Num(), number.IsInt()
}

// TwosComplement returns a number in the fewest big-endian bytes, as Java's BigInteger does.
func TwosComplement(n *big.Int) []byte {
	if n.Sign() >= 0 {
		return n.FillBytes(make([]byte, n.BitLen()/8+1))
	}
	raw := TwosComplement(new(big.Int).Not(n))
	for i := range raw {
		raw[i] = ^raw[i]
	}
	return raw
}

var clockText = regexp.MustCompile(`^(-?)(\d{2,3}):(\d\d):(\d\d(?:\.\d{1,9})?)$`)

// Count returns the count of days or units that stands for a date, a time of day or an instant.
// What is finer than the unit is cut off.
func (t *Type) Count(text string) (int64, bool) {
	switch {
	case t.Meaning == Date:
		day, err := time.Parse(time.DateOnly, text)
		return day.Unix() / 86400, err == nil
	case t.Unit == 0:
	case t.Meaning == Timestamp:
		at, ok := Instant(text)
		n := big.NewInt(at.Unix())
		n.Mul(n, big.NewInt(int64(time.Second/t.Unit)))
		n.Add(n, big.NewInt(int64(at.Nanosecond())/int64(t.Unit)))
		return n.Int64(), ok && n.IsInt64()
	case t.Meaning == Clock:
		d, err := time.ParseDuration(clockText.ReplaceAllString(text, "${1}${2}h${3}m${4}s"))
		return int64(d / t.Unit), err == nil && clockText.MatchString(text)
	}
	return 0, false
}
