package migrate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/topicguard/topicguard/internal/model/cluster"
	"github.com/topicguard/topicguard/internal/state/writegate"
)

func causesOf(ps problems) string { return strings.Join(slices.Sorted(maps.Keys(ps)), " ") }

func TestWhatARollbackMakesOfAKey(t *testing.T) {
	erased := []oldRecord{old(erasedOld, 5, "ann", v1)}
	erasedTwins := []oldRecord{old(erasedOld, 5, "ann", v1), old(erasedOld, 6, "bob", v1)}
	stray := []oldRecord{old(strayOld, 5, "ann", v1)}
	cy := []mappingRow{{oldKey: []byte("cy")}}
	for name, c := range map[string]struct {
		keyCase
		loses           bool
		writes, problem string
	}{
		"untouched":                 {keyCase: keyCase{olds: ann, cells: copyOf("ann", v1)}},
		"a copy that is behind":     {keyCase: keyCase{olds: ann, cells: copyOf("ann", v2)}},
		"changed by a producer":     {keyCase: keyCase{olds: ann, cells: theirs(9, v2)}, writes: "ann=" + v2 + " saving " + v1},
		"deleted by a producer":     {keyCase: keyCase{olds: ann, cells: theirs(9, "")}, writes: "ann= saving " + v1},
		"deleted, and then written": {keyCase: keyCase{olds: ann, cells: theirs(1, "")}},
		"erased":                    {keyCase: keyCase{olds: erased, cells: theirs(9, v2)}, writes: "ann=" + v2},
		"erased, and then deleted":  {keyCase: keyCase{olds: erased, cells: theirs(9, "")}},
		"the loser of a collision":  {keyCase: keyCase{olds: erasedTwins, cells: theirs(9, v2)}, writes: "bob=" + v2 + ", ann=" + v1},
		"no new record":             {keyCase: keyCase{olds: ann}, problem: missingNew},
		"erased, and purged":        {keyCase: keyCase{olds: erased}},
		"erased, and maybe lost":    {keyCase: keyCase{olds: erased}, loses: true, problem: notRestored},
		"created by a producer":     {keyCase: keyCase{cells: theirs(9, v2), rows: cy}, writes: "cy=" + v2},
		"created again":             {keyCase: keyCase{olds: annGone, cells: theirs(30, v2)}, writes: "ann=" + v2},
		"deleted last":              {keyCase: keyCase{olds: annGone, cells: theirs(9, v2)}},
		"renamed":                   {keyCase: keyCase{olds: stray, cells: theirs(9, v2), rows: cy}, writes: "cy=" + v2 + ", ann= saving " + v1},
		"a copy of a purged key":    {keyCase: keyCase{cells: copyOf("cy", v1), rows: cy}},
		"no old key":                {keyCase: keyCase{cells: theirs(9, v2)}, problem: noOldKey},
		"two old keys":              {keyCase: keyCase{cells: theirs(9, v2), rows: slices.Concat(cy, cy)}, problem: severalOldKeys},
	} {
		s, j := testSurvey(t, &ledger{Cutover: &cutover{}})
		got := describe(rollbackPlanner{s, j, c.loses}.writes(c.pair(j))...)
		if got != c.writes || causesOf(s.problems) != c.problem {
			t.Errorf("%s: writes %q, with the problems %q", name, got, causesOf(s.problems))
		}
	}
}

func causeOf(err error) string {
	if refused, ok := asRefusal(err); ok {
		return cmp.Or(refused.cause, refused.why)
	}
	return fmt.Sprint(err)
}

const none = "<nil>"

func TestWhatRetireErasesAndWhatStopsIt(t *testing.T) {
	for name, c := range map[string]struct {
		keyCase
		purged, trimmed bool
		tombstones      int64
		refusal         string
	}{
		"copied":                 {keyCase: keyCase{olds: ann, cells: copyOf("ann", v1)}, tombstones: 1, refusal: none},
		"both of a collision":    {keyCase: keyCase{olds: twins, cells: copyOf("bob", v1)}, tombstones: 2, refusal: none},
		"written since":          {keyCase: keyCase{olds: []oldRecord{old(liveOld, 50, "ann", v1)}, cells: copyOf("ann", v1)}, refusal: none},
		"without a new record":   {keyCase: keyCase{olds: ann}, refusal: errDisagree.why},
		"deleted long ago":       {keyCase: keyCase{olds: ann}, purged: true, tombstones: 1, refusal: none},
		"or lost with the start": {keyCase: keyCase{olds: ann}, purged: true, trimmed: true, tombstones: 1, refusal: trimmed},
	} {
		s, j := testSurvey(t, &ledger{Cutover: &cutover{Old: []int64{50}, Carried: true}})
		j.expired, j.agreed = c.purged, true
		if c.trimmed {
			s.newLog.Starts[0] = 1
		}
		plan := &retirePlan{batch: newBatch(s, s.m.old), judge: j}
		must(t, plan.addKey(c.pair(j)))
		if got := causeOf(plan.mayWrite("", false)); got != c.refusal || plan.Tombstones != c.tombstones {
			t.Errorf("%s: %d tombstones, and the refusal %s", name, plan.Tombstones, got)
		}
		plan.close()
	}
}

func TestWhatStopsAPublishAndWhatAllowReleases(t *testing.T) {
	for name, c := range map[string]struct {
		change        func(*survey, *ledgerFile)
		held, allowed string
	}{
		"nothing":            {func(*survey, *ledgerFile) {}, none, none},
		"a recorded retire":  {func(_ *survey, f *ledgerFile) { f.ledger.Retire = &retirement{} }, retiring, retiring},
		"a retire's records": {func(s *survey, _ *ledgerFile) { s.retired.Store(true) }, retiring, retiring},
		"a lost record":      {func(s *survey, f *ledgerFile) { s.published.Store(true); f.unrecorded = true }, "no-record", "no-record"},
		"a part unread":      {func(s *survey, _ *ledgerFile) { s.extent = cluster.Extent{} }, writegate.NotWhole, writegate.NotWhole},
		"erased keys":        {func(s *survey, _ *ledgerFile) { s.absence.erased = 1 }, looksRetired, none},
		"trimmed keys":       {func(s *survey, _ *ledgerFile) { s.absence.trimmed = 1 }, trimmed, none},
		"a damaged cell":     {func(s *survey, _ *ledgerFile) { s.doubts.add(flaw{kind: exponent}, nil) }, damagedCell, none},
		"many remapped":      {func(s *survey, _ *ledgerFile) { s.doubts.remapped = 11 }, "remapped", none},
	} {
		file := &ledgerFile{ledger: &ledger{}}
		s, _ := testSurvey(t, file.ledger)
		s.counts.OldKeys, s.counts.NewKeys = 100, 100
		b := newBatch(s, s.m.new)
		must(t, b.add(write{by: byPublish, key: []byte("7"), replaces: new(at(1, producer, "7", v1)), reason: writegate.Stated}))
		c.change(s, file)
		if held, allowed := causeOf(mayPublish(b, file, false)), causeOf(mayPublish(b, file, true)); held != c.held || allowed != c.allowed {
			t.Errorf("%s: %s, and with --allow %s", name, held, allowed)
		}
		b.close()
	}
}

func TestWhatAnOldKeyMeansToItsNewOne(t *testing.T) {
	seven := []mappingRow{{newKey: []byte("7")}}
	value, tombstone, retired := at(1, producer, "ann", v1), at(2, producer, "ann", ""), at(2, byRetire, "ann", "")
	retired.seen = 2
	for name, c := range map[string]struct {
		log      []record
		rows     []mappingRow
		state    oldState
		value    string
		unmapped string
	}{
		"live":             {[]record{value}, seven, liveOld, v1, ""},
		"deleted":          {[]record{value, tombstone}, seven, deletedOld, "", ""},
		"deleted, no row":  {[]record{tombstone}, nil, deletedOld, "", ""},
		"erased":           {[]record{value, retired}, seven, erasedOld, v1, ""},
		"erased, cleaned":  {[]record{retired}, seven, erasedOld, "", ""},
		"no row":           {[]record{value}, nil, strayOld, v1, notInMapping},
		"rows that differ": {[]record{value}, append(seven, mappingRow{newKey: []byte("8")}), strayOld, v1, mappedTwice},
		"an illegal key":   {[]record{value}, []mappingRow{{}}, strayOld, v1, illegalKey},
	} {
		s, _ := testSurvey(t, &ledger{})
		got, unmapped := translator{s: s}.cell(&mergeLog(cellsOf(c.log))[0], c.rows, nil)
		if got.state != c.state || string(got.value) != c.value || unmapped != c.unmapped || causesOf(s.problems) != c.unmapped {
			t.Errorf("%s: state %d, value %q, unmapped %q, problems %q", name, got.state, got.value, unmapped, causesOf(s.problems))
		}
	}
}
