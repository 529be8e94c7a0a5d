package migrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/kafka/replay"
	"github.com/topicguard/topicguard/internal/model/cluster"
	"github.com/topicguard/topicguard/internal/state/keytable"
	"github.com/topicguard/topicguard/internal/state/writegate"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// testSurvey returns an empty survey of a migration between two topics of one partition, whose values have the version n.
func testSurvey(t *testing.T, l *ledger) (*survey, judge) {
	m := &contract.Migration{Name: "m", From: "old", To: "new", Old: contract.DefaultState(), New: contract.DefaultState()}
	m.Collisions, m.Old.Value.Version = contract.Latest, "n"
	sides, err := newSides(m, nil)
	must(t, err)
	sides.old.topic, sides.new.topic = &cluster.Topic{}, &cluster.Topic{}
	l.Salt = newSalt()
	s := newSurvey(sides, l, keytable.NewBudget(128<<20, 0, spillsAtOnce))
	t.Cleanup(s.close)
	s.oldLog = &replay.Log{Starts: []int64{0}, Ends: []int64{100}}
	s.newLog = &replay.Log{Starts: []int64{0}, Ends: []int64{100}}
	s.extent = cluster.Whole()
	return s, newJudge(sides, l, time.Now())
}

// at makes a record whose offset and time are both when. An empty value is a tombstone.
func at(when int64, by author, key, value string) record {
	r := record{key: []byte(key), position: position{0, when}, time: when, by: by}
	if value != "" {
		r.value = []byte(value)
	}
	return r
}

const v1, v2 = `{"n":1}`, `{"n":2}`

// old makes a producer's record of an old key that maps to the new key "7".
func old(state oldState, when int64, key, value string) oldRecord {
	return oldRecord{record: at(when, producer, key, value), id: keytable.IDOf([]byte(key)), state: state, newKey: []byte("7")}
}

func theirs(when int64, value string) []cell { return []cell{cellOf(at(when, producer, "7", value))} }

func copyOf(key, value string) []cell {
	c := cellOf(at(10, byPublish, "7", value))
	c.copiedFrom = keytable.IDOf([]byte(key))
	return []cell{c}
}

// A keyCase is what both sides have of one new key.
type keyCase struct {
	olds   []oldRecord
	cells  []cell
	absent string // an old key without any record
	rows   []mappingRow
}

func (c keyCase) pair(j judge) *pair {
	p := &pair{unusedRows: c.rows}
	p.setOlds(slices.Clone(c.olds), j)
	p.setCell(c.cells, func([]byte) int32 { return 0 })
	if c.absent != "" {
		p.setAbsent([]absentKey{{id: keytable.IDOf([]byte(c.absent))}})
	}
	return p
}

var (
	ann     = []oldRecord{old(liveOld, 5, "ann", v1)}
	annGone = []oldRecord{old(deletedOld, 20, "ann", "")}
	twins   = []oldRecord{old(liveOld, 6, "bob", v1), old(liveOld, 5, "ann", v2)}
)

func describe(writes ...write) string {
	var texts []string
	for _, w := range writes {
		text := fmt.Sprintf("%s=%s", w.key, w.origin.value)
		if w.replaces != nil {
			text += " saving " + string(w.replaces.value)
		}
		if w.replaces != nil && w.reason == writegate.Absent {
			text += " on absence"
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, ", ")
}

func TestWhatPublishMakesOfAKey(t *testing.T) {
	elsewhere, overtook := theirs(9, v1), theirs(9, v2)
	elsewhere[0].partition, overtook[0].overtaken = 1, true
	for name, c := range map[string]struct {
		keyCase
		cut               *cutover
		expired, unmapped bool
		policy            contract.OnCollision
		want              string
	}{
		"new":                         {keyCase: keyCase{olds: ann}, want: "7=" + v1},
		"copied":                      {keyCase: keyCase{olds: ann, cells: copyOf("ann", v1)}, want: upToDate},
		"the same in other spacing":   {keyCase: keyCase{olds: ann, cells: theirs(9, `{ "n": 1 }`)}, want: upToDate},
		"updated":                     {keyCase: keyCase{olds: ann, cells: copyOf("ann", v2)}, want: "7=" + v1},
		"renamed":                     {keyCase: keyCase{olds: ann, cells: copyOf("bob", v1)}, want: "7=" + v1},
		"another old key's value":     {keyCase: keyCase{olds: ann, cells: copyOf("bob", v2)}, want: "7=" + v1 + " saving " + v2},
		"deleted":                     {keyCase: keyCase{olds: annGone, cells: copyOf("ann", v1)}, want: "7= saving " + v1},
		"without any old record":      {keyCase: keyCase{cells: copyOf("ann", v1), absent: "ann"}, want: "7= saving " + v1 + " on absence"},
		"left the mapping":            {keyCase: keyCase{olds: []oldRecord{old(strayOld, 5, "ann", v1)}, cells: copyOf("ann", v1)}, want: upToDate},
		"a producer's higher version": {keyCase: keyCase{olds: ann, cells: theirs(1, v2)}, want: ahead},
		"a producer's lower version":  {keyCase: keyCase{olds: []oldRecord{old(liveOld, 5, "ann", v2)}, cells: theirs(9, v1)}, want: "7=" + v2 + " saving " + v1},
		"a producer's later delete":   {keyCase: keyCase{olds: ann, cells: theirs(9, "")}, want: ahead},
		"a producer's own key":        {keyCase: keyCase{cells: theirs(9, v1)}, want: ahead},
		"deleted after a producer":    {keyCase: keyCase{olds: annGone, cells: theirs(9, v1)}, want: "7= saving " + v1},
		"deleted, or just unmapped":   {keyCase: keyCase{olds: annGone, cells: theirs(9, v1)}, unmapped: true, want: withheld},
		"in another partition":        {keyCase: keyCase{olds: ann, cells: elsewhere}, want: scattered},
		"overtaken":                   {keyCase: keyCase{olds: ann, cells: overtook}, want: overtaken},
		"the latest wins":             {keyCase: keyCase{olds: twins}, want: "7=" + v1},
		"the highest version wins":    {keyCase: keyCase{olds: twins}, policy: contract.HighestVersion, want: "7=" + v2},
		"none wins":                   {keyCase: keyCase{olds: twins}, policy: contract.Fail, want: upToDate},
		"not yet carried":             {keyCase: keyCase{olds: ann}, cut: &cutover{Old: []int64{6}}, want: "7=" + v1},
		"carried, and gone":           {keyCase: keyCase{olds: ann}, cut: &cutover{Old: []int64{6}, Carried: true}, want: notCreated},
		"its tombstone may be purged": {keyCase: keyCase{olds: ann}, cut: &cutover{Old: []int64{6}}, expired: true, want: notCreated},
		"written after the cutover":   {keyCase: keyCase{olds: ann}, cut: &cutover{Old: []int64{5}, Carried: true}, want: "7=" + v1},
	} {
		s, j := testSurvey(t, &ledger{Cutover: c.cut})
		j.expired, j.collisions = c.expired, cmp.Or(c.policy, j.collisions)
		p := c.pair(j)
		got := j.publishing(p, c.unmapped)
		if got == outdated {
			got = describe(j.update(p, s.newPartitionOf))
		}
		if got != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}

func TestHowAKeyDiffersAndWhatTheCutoverExempts(t *testing.T) {
	cut, carried := &cutover{}, &cutover{Carried: true}
	for name, c := range map[string]struct {
		keyCase
		judge  judge
		cause  string
		exempt bool
	}{
		"the same":                     {keyCase{olds: ann, cells: copyOf("ann", v1)}, judge{}, "", false},
		"deleted on both sides":        {keyCase{olds: annGone, cells: theirs(9, "")}, judge{}, "", false},
		"missing":                      {keyCase{olds: ann}, judge{}, missingNew, false},
		"stale":                        {keyCase{olds: annGone, cells: copyOf("ann", v1)}, judge{cutover: cut}, staleNew, false},
		"stale once retire has begun":  {keyCase{cells: copyOf("ann", v1)}, judge{cutover: cut, retiring: true}, staleNew, true},
		"another value":                {keyCase{olds: ann, cells: copyOf("ann", `{"n":1,"a":1}`)}, judge{cutover: cut}, otherValue, false},
		"ahead before the cutover":     {keyCase{olds: ann, cells: theirs(9, v2)}, judge{}, otherVersion, false},
		"ahead after it":               {keyCase{olds: ann, cells: theirs(9, v2)}, judge{cutover: cut}, otherVersion, true},
		"behind after it":              {keyCase{olds: []oldRecord{old(liveOld, 5, "ann", v2)}, cells: theirs(9, v1)}, judge{cutover: cut}, otherVersion, false},
		"purged":                       {keyCase{olds: ann}, judge{cutover: carried, expired: true, agreed: true}, missingNew, true},
		"too soon to be purged":        {keyCase{olds: ann}, judge{cutover: carried, agreed: true}, missingNew, false},
		"never carried":                {keyCase{olds: ann}, judge{cutover: cut, expired: true, agreed: true}, missingNew, false},
		"missing in an earlier verify": {keyCase{olds: ann}, judge{cutover: carried, expired: true}, missingNew, false},
	} {
		s, _ := testSurvey(t, &ledger{})
		c.judge.values, c.judge.versioned = s.m.values, true
		if cause, exempt := c.judge.difference(c.pair(c.judge)); cause != c.cause || exempt != c.exempt {
			t.Errorf("%s: %q, exempt %v", name, cause, exempt)
		}
	}
}
