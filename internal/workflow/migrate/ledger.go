package migrate

import (
	"slices"
	"time"

	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/model/outcome"
)

const (
	ledgerVersion = 1
	maxVerifies   = 1000
)

// A ledger is the migration's record: a file beside the contract, with no keys or values in it.
type ledger struct {
	Version int    `json:"topicguard_migration"`
	Name    string `json:"name"`
	Cluster string `json:"cluster"`
	From    string `json:"from"`
	To      string `json:"to"`
	// TopicIDs tell a topic that was created again, whose offsets mean something else.
	TopicIDs [2]string `json:"topic_ids"`
	// Salt keeps those who can read only the topic from testing guesses at an old key.
	Salt []byte `json:"salt"`

	Published  time.Time            `json:"published,omitzero"`
	Verifies   []verified           `json:"verifies,omitempty"`
	Cutover    *cutover             `json:"cutover,omitempty"`
	Attested   map[string]time.Time `json:"attested,omitempty"`
	Retire     *retirement          `json:"retire,omitempty"`
	RolledBack time.Time            `json:"rolled_back,omitzero"`
}

type verified struct {
	Time    time.Time       `json:"time"`
	Verdict finding.Verdict `json:"verdict"`
	// Agreed is whether it passed but for unmapped keys, with nothing skipped or waived.
	Agreed bool `json:"agreed"`
	outcome.Counts
}

type cutover struct {
	Time time.Time `json:"time"`
	// First is when the first cutover was recorded, if this is a later one.
	First time.Time `json:"first,omitzero"`
	// Old and New are the end offsets then, by partition.
	Old []int64 `json:"old_offsets"`
	New []int64 `json:"new_offsets"`
	// Carried is whether all that lies below Old is known to have been published.
	Carried bool `json:"carried"`
	// Mapping names the file in the private folder that has what each old key mapped to. A mapping by field needs none.
	Mapping string `json:"mapping,omitempty"`
}

// after reports whether an old record came after the cutover.
func (c *cutover) after(r position) bool {
	return int(r.partition) >= len(c.Old) || r.offset >= c.Old[r.partition]
}

type retirement struct {
	Began   time.Time `json:"began"`
	Done    time.Time `json:"done,omitzero"`
	Backups []string  `json:"backups"` // file names in the private folder
}

// agreed reports whether the last verify that could judge found the two sides to agree.
func (l *ledger) agreed() bool {
	for _, v := range slices.Backward(l.Verifies) {
		if v.Agreed || v.Verdict == finding.Fail {
			return v.Agreed
		}
	}
	return false
}

func (l *ledger) attest(gates []string) {
	if l.Attested == nil {
		l.Attested = map[string]time.Time{}
	}
	for _, gate := range gates {
		l.Attested[gate] = time.Now().UTC()
	}
}

func (l *ledger) beginRetire() {
	if l.Retire == nil {
		l.Retire = &retirement{Began: time.Now().UTC()}
	}
	l.Retire.Done = time.Time{}
}

func (l *ledger) stage() string {
	switch {
	case !l.RolledBack.IsZero():
		return "rolled back"
	case l.Retire != nil && !l.Retire.Done.IsZero():
		return "retired"
	case l.Retire != nil:
		return "retiring"
	case l.Cutover != nil:
		return "cut over"
	case !l.Published.IsZero():
		return "published"
	}
	return "planned"
}
