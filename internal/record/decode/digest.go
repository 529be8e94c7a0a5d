package decode

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/topicguard/topicguard/internal/model/logical"
)

// maxDepth is how deep a value may nest. One that is deeper does not decode.
const maxDepth = 500

// Seeds that keep values of different types apart. XXH3 all but XORs a seed into a short
// input, so they differ in about half their bits: with 1 and 2, "100" would equal 101.
const (
	seedString uint64 = (iota + 1) * 0x9e3779b97f4a7c15 % (1 << 64)
	seedNumber
	seedWord // null, true, false
	seedArray
	seedObject
	seedInstant
	seedFloat
)

var (
	errSyntax = errors.New("not JSON")
	errDepth  = errors.New("nested too deep")
)

func mix(a, b uint64) uint64 {
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], b)
	return xxh3.HashSeed(word[:], a)
}

// A digester hashes JSON by meaning. An object's fields are added up, so their order does not matter.
type digester struct {
	names
	scratch []byte
	// nullAs is the cell that stands for null in a source without types.
	nullAs []byte
	// opaque keeps strings that hold JSON from being read as that.
	opaque bool
	// clock is that of the side that is being hashed.
	clock clock
}

// text hashes a whole JSON text.
func (g *digester) text(json []byte, kind Kind, t *tree) (uint64, error) {
	s := scanner{data: json}
	sum := g.value(&s, kind, t, 0)
	return sum, s.end()
}

func (g *digester) value(s *scanner, kind Kind, t *tree, depth int) uint64 {
	if depth > maxDepth {
		s.fail(errDepth)
		return 0
	}
	word := "null"
	switch s.peek() {
	case '"':
		if kind == Exact && !g.clock.stated() {
			return xxh3.HashSeed(s.string(), seedString)
		}
		return g.string(s.string(), kind, t)
	case '[':
		return g.array(s, inner(kind), t, depth)
	case '{':
		return g.object(s, t, depth)
	case 't':
		word = "true"
	case 'f':
		word = "false"
	case 'n':
	default:
		text, canonical := s.number()
		return g.number(text, canonical, kind)
	}
	s.word(word)
	return g.word(word, kind)
}

// inner is the kind of an array's items: a typed array's are of its type, and JSON in text is plain JSON.
func inner(kind Kind) Kind {
	if kind == Text || kind == Flag || kind == Untyped {
		return Exact
	}
	return kind
}

func (g *digester) array(s *scanner, kind Kind, t *tree, depth int) uint64 {
	sum := seedArray
	for i := 0; s.more(i, ']'); i++ {
		sub := t.item(i)
		item := g.value(s, kind, sub, depth+1)
		if sub != nil && sub.ignored {
			item = 0
		}
		sum = mix(sum, item)
	}
	return sum
}

func (g *digester) object(s *scanner, t *tree, depth int) uint64 {
	var sum uint64
	for i := 0; ; i++ {
		name, sub, more := g.field(s, i, t)
		if !more {
			return mix(seedObject, sum)
		}
		if field := g.value(s, Exact, sub, depth+1); sub == nil || !sub.ignored {
			sum += xxh3.HashSeed(name, field)
		}
	}
}

func (g *digester) word(word string, kind Kind) uint64 {
	switch {
	case kind == Untyped && word != "null":
		return xxh3.HashStringSeed(word, seedString)
	case kind == Untyped && g.nullAs != nil:
		return xxh3.HashSeed(g.nullAs, seedString)
	case kind == Flag && word == "true":
		return xxh3.HashStringSeed("1", seedNumber)
	case kind == Flag && word == "false":
		return xxh3.HashStringSeed("0", seedNumber)
	}
	return xxh3.HashStringSeed(word, seedWord)
}

func (g *digester) number(text []byte, canonical bool, kind Kind) uint64 {
	if kind == Float32 || kind == Float64 {
		bits := 64
		if kind == Float32 {
			bits = 32
		}
		if f, err := strconv.ParseFloat(string(text), bits); err == nil && f != 0 {
			return mix(seedFloat, math.Float64bits(f))
		}
	}
	if !canonical {
		var ok bool
		if g.scratch, ok = appendNumber(g.scratch[:0], text); ok {
			text = g.scratch
		}
	}
	if kind == Untyped {
		return xxh3.HashSeed(text, seedString)
	}
	return xxh3.HashSeed(text, seedNumber)
}

func (g *digester) string(s []byte, kind Kind, t *tree) uint64 {
	if g.clock.stated() {
		if at, ok := g.clock.read(s); ok {
			return hashInstant(at.Truncate(g.clock.precision))
		}
	}
	switch kind {
	case Text, Flag, Untyped:
		if held := trimSpace(s); !g.opaque && len(held) > 0 && (held[0] == '{' || held[0] == '[') {
			if sum, err := g.text(held, Exact, t); err == nil {
				return sum
			}
		}
	case Decimal:
		var ok bool
		if g.scratch, ok = appendNumber(g.scratch[:0], s); ok {
			return xxh3.HashSeed(g.scratch, seedNumber)
		}
	case Time:
		if at, ok := logical.Instant(string(s)); ok {
			return hashInstant(at)
		}
	case UUID:
		s = bytes.ToLower(s)
	}
	return xxh3.HashSeed(s, seedString)
}
