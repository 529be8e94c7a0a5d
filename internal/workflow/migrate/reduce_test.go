package migrate

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topicguard/topicguard/internal/state/keytable"
)

const seeds = 2000

// randomLog returns one key's records in the order of a reading: in order within each partition, and mixed between them.
func randomLog(random *rand.Rand) (log []record) {
	values := [][]byte{nil, nil, {}, []byte("a"), []byte("b")}
	authors := []author{producer, producer, byPublish, byReemit, byRetire, byRollback}
	var ends [3]int64
	for range random.IntN(40) {
		partition := random.Int32N(3)
		ends[partition]++
		r := record{
			key:      []byte{'k', byte(random.IntN(2))},
			value:    values[random.IntN(len(values))],
			position: position{partition, ends[partition] + 10},
			time:     random.Int64N(100),
			by:       authors[random.IntN(len(authors))],
			seen:     ends[partition] + 10 - random.Int64N(4),
		}
		if random.IntN(4) == 0 {
			r.headers = []kgo.RecordHeader{{Key: "h", Value: r.value}}
			r.copiedFrom = keytable.ID{Hi: random.Uint64(), Lo: random.Uint64()}
		}
		log = append(log, r)
	}
	return log
}

// A cellState is all that a cell tells its users.
type cellState struct {
	record    record
	overtaken bool
	lastValue *record
	latest    int64
}

func statesOf(cells []cell) (states []cellState) {
	for _, c := range cells {
		states = append(states, cellState{c.record, c.overtaken, c.lastValue(), c.latest})
	}
	return states
}

// plainCells is the model. It has all the records at once, and takes the saved ones first.
func plainCells(saved, log []record) (states []cellState) {
	byPosition := func(a, b record) int { return a.compare(b.position) }
	for _, r := range slices.Concat(slices.SortedFunc(slices.Values(saved), byPosition), slices.SortedFunc(slices.Values(log), byPosition)) {
		at := slices.IndexFunc(states, func(s cellState) bool { return s.record.partition == r.partition && bytes.Equal(s.record.key, r.key) })
		if at < 0 {
			at, states = len(states), append(states, cellState{record: r})
		} else if s := &states[at]; r.by != producer && s.record.by.speaksForProducer() && s.record.offset >= r.seen {
			s.overtaken = !reflect.DeepEqual(s.record.value, r.value)
		} else {
			s.record, s.overtaken = r, false
		}
		if r.value != nil {
			states[at].lastValue = &r
		}
		states[at].latest = max(states[at].latest, r.time)
	}
	return states
}

func cellsOf(records []record) (cells []cell) {
	for _, r := range records {
		cells = append(cells, cellOf(r))
	}
	return cells
}

// reducedAnywhere reduces what has been read so far at random points, as a join may, and once at the end.
func reducedAnywhere[T any](random *rand.Rand, values []T, reduce func([]T) []T) (read []T) {
	for _, v := range values {
		read = append(read, v)
		if random.IntN(4) == 0 {
			read = reduce(read)
		}
	}
	return reduce(read)
}

func TestReducingAtAnyPointsGivesTheSameCells(t *testing.T) {
	for seed := range uint64(seeds) {
		random := rand.New(rand.NewPCG(seed, 0))
		log := randomLog(random)
		var saved []record
		for offset := range random.Int64N(3) {
			saved = append(saved, record{key: []byte{'k', 0}, value: []byte("saved"), position: position{random.Int32N(3), 5 - offset}, by: fromBackup})
		}
		want := plainCells(saved, log)
		for _, cells := range [][]cell{mergeLog(cellsOf(log)), reducedAnywhere(random, cellsOf(log), mergeLog)} {
			if got := statesOf(withSaved(cellsOf(saved), cells)); !reflect.DeepEqual(got, want) {
				t.Fatalf("seed %d:\n got %+v\nwant %+v", seed, got, want)
			}
		}
	}
}

func TestCellsSurviveASpillThatKeepsReducing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	spill := newCells(keytable.Budget{Spill: 4 << 10, Join: 1 << 10})
	defer spill.Close()
	logs := map[keytable.ID][]record{}
	for key := range 300 {
		id := keytable.IDOf(fmt.Append(nil, key))
		for _, r := range randomLog(random) {
			logs[id] = append(logs[id], r)
			must(t, spill.Add(id, cellOf(r)))
		}
	}
	var read int64
	must(t, keytable.Each(t.Context(), func(id keytable.ID) error {
		read += int64(len(spill.Values()))
		if got, want := statesOf(mergeLog(spill.Values())), plainCells(nil, logs[id]); !reflect.DeepEqual(got, want) {
			t.Fatalf("\n got %+v\nwant %+v", got, want)
		}
		delete(logs, id)
		return nil
	}, spill))
	if len(logs) > 0 || read >= spill.Len() {
		t.Errorf("%d keys did not come back, and %d of %d records were still there at the visit", len(logs), read, spill.Len())
	}
}

func TestReducingAtAnyPointsKeepsEachLastLink(t *testing.T) {
	for seed := range uint64(seeds) {
		random := rand.New(rand.NewPCG(seed, 0))
		var links, want []link
		for range 1 + random.IntN(30) {
			links = append(links, link{[]byte{byte(random.IntN(3))}, position{random.Int32N(2), random.Int64N(6)}})
		}
		sorted := slices.SortedStableFunc(slices.Values(links), func(a, b link) int { return a.origin.compare(b.origin) })
		for i, l := range sorted {
			supersedes := func(later link) bool {
				return later.origin.partition == l.origin.partition && bytes.Equal(later.newKey, l.newKey)
			}
			if !slices.ContainsFunc(sorted[i+1:], supersedes) {
				want = append(want, l)
			}
		}
		if got := reducedAnywhere(random, links, lastLinks); !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d: got %v, want %v", seed, got, want)
		}
	}
}

func TestReducingAtAnyPointsKeepsTheFirstRowAndAContradiction(t *testing.T) {
	keys := [][]byte{nil, []byte("1"), []byte("2")}
	for seed := range uint64(seeds) {
		random := rand.New(rand.NewPCG(seed, 0))
		usual := keys[random.IntN(3)]
		var rows []mappingRow
		for number := range 1 + random.Int64N(20) {
			rows = append(rows, mappingRow{newKey: usual, flaw: flaw{row: number}})
		}
		rows[random.IntN(len(rows))].newKey = keys[random.IntN(3)]
		want := []mappingRow{rows[0]}
		if at := slices.IndexFunc(rows, func(r mappingRow) bool { return !bytes.Equal(r.newKey, rows[0].newKey) }); at >= 0 {
			want = append(want, rows[at])
		}
		if got := reducedAnywhere(random, rows, decidingRows); !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d: got %v, want %v", seed, got, want)
		}
	}
}
