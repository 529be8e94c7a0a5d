package keytable

import (
	"fmt"
	"math"
	"reflect"
	"testing"
)

type sample struct {
	number int64
	hash   uint64
	flag   bool
	text   string
	bytes  []byte
	list   [][]byte
}

func sampleFields(c *Codec, s *sample) {
	Int(c, &s.number)
	c.Hash(&s.hash)
	c.Bool(&s.flag)
	c.String(&s.text)
	c.Bytes(&s.bytes)
	List(c, &s.list, (*Codec).Bytes)
}

var tight = Budget{Spill: 4 << 10, Join: 16 << 10}

func TestASpillGivesBackWhatWasAddedInOrder(t *testing.T) {
	want := []sample{
		{},
		{number: math.MinInt64, hash: math.MaxUint64, flag: true, bytes: []byte{}, list: [][]byte{}},
		{number: 7, text: "name", bytes: make([]byte, 100<<10), list: [][]byte{nil, {}, []byte("cell")}},
	}
	spill := NewSpill(tight, sampleFields)
	defer spill.Close()
	const keys = 300
	for _, s := range want {
		for key := range keys {
			must(t, spill.Add(IDOf(fmt.Append(nil, key)), s))
		}
	}
	visits := 0
	must(t, Each(t.Context(), func(ID) error {
		visits++
		if !reflect.DeepEqual(spill.Values(), want) {
			t.Fatal("a key's values came back changed")
		}
		return nil
	}, spill))
	if visits != keys {
		t.Errorf("%d keys came back", visits)
	}
}

func TestOneHotKeyIsReducedAsItIsRead(t *testing.T) {
	spill := NewSpill(tight, Int[int64])
	defer spill.Close()
	const added = 100_000
	longest, seen := 0, 0
	spill.Reduce = func(values []int64) []int64 {
		longest, seen = max(longest, len(values)), seen+len(values)
		for _, v := range values[1:] {
			values[0] += v
		}
		return values[:1]
	}
	hot := ID{Hi: 1}
	for i := range uint64(added) {
		must(t, spill.Add(hot, 1))
		if i%10_000 == 0 {
			must(t, spill.Add(ID{Hi: 2 + i}, 1))
		}
	}
	var sum int64
	must(t, Each(t.Context(), func(id ID) error {
		for _, v := range spill.Values() {
			if id == hot {
				sum += v
			}
		}
		return nil
	}, spill))
	if sum != added || longest*itemCost > int(tight.Join) || seen > 2*added {
		t.Errorf("the sum is %d; Reduce was given %d values, and up to %d at once", sum, seen, longest)
	}
}
