package contract

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// State is what the contract says of a topic that is trusted as current state.
type State struct {
	Pos        Pos
	Key        Key
	Value      Value
	Tombstones Tombstones
	Source     Source
	Gates      Gates
	Probe      *Probe // nil if no key is reserved
	// Fingerprint changes with what the section says, and not with its layout.
	Fingerprint string
}

// A Format is how a key or a value is serialized.
type Format string

// The formats.
const (
	String Format = "string"
	JSON   Format = "json"
	Int32  Format = "int32"
	Int64  Format = "int64"
	Bytes  Format = "bytes"
)

// Formats names them all.
var Formats = []string{string(String), string(JSON), string(Int32), string(Int64), string(Bytes)}

// Key describes a state topic's keys.
type Key struct {
	Description string
	Format      Format
	Template    Template
	Pattern     *regexp.Regexp // matches the whole key; nil for any
	Partitioner string
}

// Value describes a state topic's values. A field is a name or a JSON Pointer.
type Value struct {
	Format      Format
	Version     string
	Ignore      []string
	DeletedWhen []Pair // field and value, all of which must match
}

// A Pair is a field of a record, and the column or value that goes with it.
type Pair struct{ Field, To string }

// Tombstones is how long a reader can be away, and so how long a delete must stay readable.
type Tombstones struct {
	Downtime, Bootstrap, Recovery time.Duration
}

// Window is the least delete.retention.ms that is safe.
func (t Tombstones) Window() time.Duration { return t.Downtime + t.Bootstrap + t.Recovery }

// A Source is the truth that a state topic is compared with. Its URL is empty if there is none.
type Source struct {
	URL                 string // with ${VAR} unexpanded
	Dir                 string // where a relative path starts
	TopicPrefix         string // for kafka:TOPIC
	Table, Where, Query string
	Key, Fields         []Pair
	NullAs              Stated[string]
}

var variable = regexp.MustCompile(`\$\{([^}]*)\}`)

// Expand returns the URL with its variables filled in. An unset one is an error:
// an empty password or host could reach another database.
func (s Source) Expand(getenv func(string) string) (url string, err error) {
	url = variable.ReplaceAllStringFunc(s.URL, func(ref string) string {
		value := getenv(ref[2 : len(ref)-1])
		if value == "" {
			err = fmt.Errorf("the source's url needs %s, which is not set", ref)
		}
		return value
	})
	return url, err
}

// Path returns the file that the source would be, if it is one.
func (s Source) Path(getenv func(string) string) string {
	url, _ := s.Expand(getenv) // whoever opens it reports what is unset
	if url = strings.TrimPrefix(url, "sqlite:"); filepath.IsAbs(url) {
		return url
	}
	return filepath.Join(s.Dir, url)
}

// Gates are the limits that a drill and a probe are held to.
type Gates struct {
	Mismatches         int64
	KeyCount, Slowdown float64 // fractions
	CleanerLag, Every  time.Duration
	TombstoneP95       time.Duration
}
