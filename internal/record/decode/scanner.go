package decode

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"regexp"

	"github.com/go-faster/jx"
)

// A scanner steps through JSON and validates it. Every value of a replay passes
// through here, and with jx a digest takes twice as long (BenchmarkDigest).
// The first error sticks, and leaves nothing more to read.
type scanner struct {
	data []byte
	at   int
	err  error
}

func (s *scanner) fail(err error) {
	if s.err == nil {
		s.err = err
	}
	s.at = len(s.data)
}

// peek returns the next byte that is not white space, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.at < len(s.data); s.at++ {
		if c := s.data[s.at]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

// end returns the error, if there was one or anything is left.
func (s *scanner) end() error {
	if s.peek(); s.at < len(s.data) {
		s.fail(errSyntax)
	}
	return s.err
}

// more steps over the opening bracket or a comma, and reports whether an item follows. The caller counts the items.
func (s *scanner) more(items int, closing byte) bool {
	if items == 0 {
		s.at++
	}
	switch c := s.peek(); {
	case c == closing:
		s.at++
	case items == 0:
		return true
	case c == ',':
		s.at++
		return true
	default:
		s.fail(errSyntax)
	}
	return false
}

// name reads a field's name and its colon.
func (s *scanner) name() []byte {
	if s.peek() == '"' {
		if name := s.string(); s.peek() == ':' {
			s.at++
			return name
		}
	}
	s.fail(errSyntax)
	return nil
}

// string reads the string that starts here. It looks at eight bytes at a time for a quote, a backslash or a control character.
func (s *scanner) string() []byte {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	data, start := s.data, s.at+1
	i := start
	for ; i+8 <= len(data); i += 8 {
		w := binary.LittleEndian.Uint64(data[i:])
		if special := (((w ^ ones*'"') - ones) | ((w ^ ones*'\\') - ones) | (w - ones*' ')) &^ w & highs; special != 0 {
			i += bits.TrailingZeros64(special) / 8
			break
		}
	}
	for ; i < len(data) && data[i] >= ' ' && data[i] != '\\'; i++ {
		if data[i] == '"' {
			s.at = i + 1
			return data[start:i]
		}
	}
	return s.escapedString()
}

func (s *scanner) escapedString() []byte {
	var d jx.Decoder
	d.ResetBytes(s.data[s.at:])
	raw, err := d.Raw()
	if err != nil {
		s.fail(errSyntax)
		return nil
	}
	s.at += len(raw)
	d.ResetBytes(raw)
	text, err := d.StrBytes()
	if err == nil && bytes.Contains(text, []byte("\ufffd")) {
		d.ResetBytes(escape.ReplaceAllFunc(raw, keepHalf))
		text, err = d.StrBytes()
	}
	if err != nil {
		s.fail(errSyntax)
	}
	return text
}

// escape matches a surrogate pair, half of one, or the start of any other escape.
var escape = regexp.MustCompile(`(?i)\\(ud[89ab]..\\ud[c-f]..|ud[89a-f]..|.)`)

// halfMark stands for the \u of half a pair. No UTF-8 has this byte.
const halfMark = "\xff"

// keepHalf keeps apart the halves that a string cut short in Java ends with, which would all decode as U+FFFD.
func keepHalf(escaped []byte) []byte {
	if len(escaped) != len(`\ud800`) {
		return escaped
	}
	return append([]byte(halfMark), bytes.ToLower(escaped[2:])...)
}

func (s *scanner) word(word string) {
	if len(s.data)-s.at < len(word) || string(s.data[s.at:s.at+len(word)]) != word {
		s.fail(errSyntax)
		return
	}
	s.at += len(word)
}

// number reads a number, and reports whether it is already spelled as appendNumber would spell it.
func (s *scanner) number() (text []byte, canonical bool) {
	start := s.at
	s.accept('-')
	first := s.at
	ok := s.digits() && (s.data[first] != '0' || s.at == first+1)
	canonical = ok && (s.data[first] != '0' || first == start)
	if ok && s.accept('.') {
		ok = s.digits()
		canonical = s.data[s.at-1] != '0'
	}
	if ok && (s.accept('e') || s.accept('E')) {
		_ = s.accept('+') || s.accept('-')
		ok, canonical = s.digits(), false
	}
	if !ok {
		s.fail(errSyntax)
	}
	return s.data[start:s.at], canonical && s.at-start <= plainZeros
}

func (s *scanner) accept(c byte) bool {
	if s.at < len(s.data) && s.data[s.at] == c {
		s.at++
		return true
	}
	return false
}

func (s *scanner) digits() bool {
	i := s.at
	for i < len(s.data) && s.data[i]-'0' <= 9 {
		i++
	}
	found := i > s.at
	s.at = i
	return found
}
