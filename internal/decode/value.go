package decode

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-faster/jx"
	"github.com/zeebo/xxh3"

	"github.com/topicguard/topicguard/internal/contract"
)

// A State is what a value means for its key.
type State uint8

// The states.
const (
	Live State = iota
	Tombstone
	SoftDeleted
	FalseTombstone // a delete spelled as a value
	Undecodable
)

// A Value is what is kept of a record's value or of a row.
type Value struct {
	State      State
	Digest     uint64
	Version    int64
	HasVersion bool
}

// A Field pairs a field of the records with a column of the source.
type Field struct {
	Name   string // as the contract has it
	Column int    // its place in a row
	Kind   Kind
	// AnyCase lets a top-level field match whatever the case of its name.
	AnyCase bool

	path path
	at   *tree
}

// within reports whether the field is at or below a path.
func (f Field) within(p path) bool {
	return len(p) <= len(f.path) && slices.EqualFunc(p, f.path[:len(p)], func(a, b string) bool { return a == b || f.AnyCase && strings.EqualFold(a, b) })
}

// Values decodes the values of one topic. It is not safe for concurrent use; Clone gives another.
type Values struct {
	format  contract.Format
	root    *tree
	fields  []Field // nil compares whole values
	version path
	deleted []condition

	digester
	side jx.Decoder
	sums []uint64 // by field; 0 is absent
	json []byte
}

type condition struct {
	path   path
	want   string
	column int // where a row has the field, or -1
}

// NewValues returns a decoder that compares the given fields, or whole values for nil.
func NewValues(spec contract.Value, fields []Field, nullAs contract.Stated[string]) (*Values, error) {
	v := &Values{format: spec.Format, root: &tree{}, version: parsePath(spec.Version)}
	if v.opaque = spec.Format != contract.JSON; nullAs.IsStated() {
		v.nullAs = append([]byte{}, nullAs.Value...)
	}
	var ignored []path
	for _, name := range spec.Ignore {
		ignored = append(ignored, parsePath(name))
		v.root.add(parsePath(name), func(*tree) {}).ignored = true
	}
	for _, c := range spec.DeletedWhen {
		v.deleted = append(v.deleted, condition{parsePath(c.Field), c.To, -1})
	}
	if fields != nil {
		v.fields = []Field{}
	}
	for _, f := range fields {
		f.path = parsePath(f.Name)
		for i, c := range v.deleted {
			if len(c.path) == len(f.path) && f.within(c.path) {
				v.deleted[i].column = f.Column
			}
		}
		if slices.ContainsFunc(ignored, f.within) {
			continue
		}
		if spec.Format == contract.String && f.Kind != Bytes && f.Kind != Time && f.Kind != UUID && f.Kind != Decimal {
			f.Kind = Untyped // a string is all that the topic can say of a number
		}
		f.at = v.root.add(f.path, func(t *tree) { t.deeper = true })
		v.root.anyCase = v.root.anyCase || f.AnyCase
		f.at.fields, v.fields = append(f.at.fields, len(v.fields)), append(v.fields, f)
	}
	if spec.Format != contract.JSON && len(v.fields) > 1 {
		return nil, fmt.Errorf("a value of format %s is compared with one column, and the source has %d; name it in source.fields", spec.Format, len(v.fields))
	}
	v.sums = make([]uint64, len(v.fields))
	return v, nil
}

// Clone returns a decoder for another goroutine.
func (v *Values) Clone() *Values {
	return &Values{
		format: v.format, root: v.root, fields: v.fields, version: v.version, deleted: v.deleted,
		digester: digester{nullAs: v.nullAs, opaque: v.opaque}, sums: make([]uint64, len(v.fields)),
	}
}

// KeysOnly reports whether no field is left to compare.
func (v *Values) KeysOnly() bool { return v.fields != nil && len(v.fields) == 0 }

// Record decodes a record's value.
func (v *Values) Record(raw []byte) Value {
	switch {
	case raw == nil:
		return Value{State: Tombstone}
	case v.spellsDelete(raw):
		return Value{State: FalseTombstone}
	}
	digest, err := v.digest(raw)
	if err != nil {
		return Value{State: Undecodable, Digest: xxh3.Hash(raw)}
	}
	value := Value{Digest: digest}
	if v.version != nil {
		value.Version, value.HasVersion = v.versionOf(v.version.find(&v.side, raw))
	}
	if v.isDeleted(func(c condition) []byte { return c.path.find(&v.side, raw) }) {
		value.State = SoftDeleted
	}
	return value
}

func (v *Values) digest(raw []byte) (uint64, error) {
	json, err := v.asJSON(raw)
	if err != nil {
		return 0, err
	}
	if v.fields == nil {
		return v.text(json, Exact, v.root)
	}
	clear(v.sums)
	s := scanner{data: json}
	if v.isWhole(json) {
		v.sums[0] = v.value(&s, v.fields[0].Kind, nil, 0)
	} else {
		v.project(&s, v.root, 0)
	}
	return v.total(), s.end()
}

// isWhole reports whether a value has no fields, and so stands for the source's only column.
func (v *Values) isWhole(json []byte) bool {
	if len(v.fields) != 1 || len(v.fields[0].path) != 1 {
		return false
	}
	first := trimSpace(json)[0]
	_, notIndex := strconv.Atoi(v.fields[0].path[0])
	return first != '{' && (first != '[' || notIndex != nil)
}

func (v *Values) asJSON(raw []byte) ([]byte, error) {
	toBytes := len(v.fields) == 1 && v.fields[0].Kind == Bytes
	switch n, isInteger := integer(v.format, raw); {
	case isInteger:
		v.json = strconv.AppendInt(v.json[:0], n, 10)
	case v.format == contract.Int32, v.format == contract.Int64, v.format != contract.Bytes && !utf8.Valid(raw):
		return nil, ErrFormat
	case v.format == contract.JSON:
		return raw, nil
	case toBytes:
		v.json = append(base64.StdEncoding.AppendEncode(append(v.json[:0], '"'), raw), '"')
	default:
		v.json = quote(v.json[:0], raw)
	}
	return v.json, nil
}

// total adds the fields up as an object's are, so that a checksum does not depend on the kind of source.
func (v *Values) total() uint64 {
	var sum uint64
	for i, f := range v.fields {
		switch {
		case v.sums[i] == 0:
		case len(v.fields) == 1 && (f.path == nil || v.opaque):
			return v.sums[i]
		default:
			sum += xxh3.HashStringSeed(f.Name, v.sums[i])
		}
	}
	return mix(seedObject, sum)
}
