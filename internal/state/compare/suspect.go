package compare

import "github.com/topicguard/topicguard/internal/state/keytable"

// A Suspect is what the last look saw of a key that is not yet cleared or found wrong.
type Suspect struct {
	// Rows and Digest stand for what the source said, as in a Key. Position stands for what the topic said.
	Rows     int
	Digest   uint64
	Position int64
	// Identity and RowNumber are those of its row, if it has had one.
	Identity  []byte
	RowNumber int64
	Version   Version
}

// A Version is what a look found of a key's value.version on the two sides.
type Version struct {
	Known   bool // the row has one
	Source  int64
	InTopic bool // the topic's record has the same
	// Conflicts counts the looks whose version the topic has had only with another value.
	Conflicts int
}

// Seen returns the suspect after a look at the key and its rows.
func (s Suspect) Seen(k Key, rows []Row, v Version) Suspect {
	s.Rows, s.Digest, s.Position, s.Version = k.Rows, k.Digest, k.Position(), v
	for i := range rows {
		s.RowNumber = max(s.RowNumber, rows[i].Number)
		if rows[i].Identity != nil {
			s.Identity = rows[i].Identity
		}
	}
	return s
}

// Position rises with every new record of the key.
func (k Key) Position() (sum int64) {
	for _, e := range k.Copies {
		sum += e.Offset + 1
	}
	return sum
}

// Suspects are the keys that need another look. Each has one value.
type Suspects struct {
	*keytable.Spill[Suspect]
	// Differing counts those on which the two sides disagree, which time may heal.
	Differing int64
}

// NewSuspects returns none. The caller closes them.
func NewSuspects(budget keytable.Budget) *Suspects {
	return &Suspects{Spill: keytable.NewSpill(budget, func(c *keytable.Codec, s *Suspect) {
		keytable.Int(c, &s.Rows)
		c.Hash(&s.Digest)
		keytable.Int(c, &s.Position)
		c.Bytes(&s.Identity)
		keytable.Int(c, &s.RowNumber)
		c.Bool(&s.Version.Known)
		keytable.Int(c, &s.Version.Source)
		c.Bool(&s.Version.InTopic)
		keytable.Int(c, &s.Version.Conflicts)
	})}
}
