package migrate

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/topicguard/topicguard/internal/state/keytable"
)

// A link says that publish wrote a new key for an old key's record.
type link struct {
	newKey []byte
	origin position
}

func linkFields(c *keytable.Codec, l *link) {
	c.Bytes(&l.newKey)
	positionFields(c, &l.origin)
}

// lastLinks sorts an old key's links by origin, and keeps the last for each new key and old partition. It works in place.
func lastLinks(links []link) []link {
	if len(links) < 2 {
		return links
	}
	slices.SortStableFunc(links, func(a, b link) int { return a.origin.compare(b.origin) })
	type route struct {
		partition int32
		newKey    string
	}
	seen, first := map[route]bool{}, len(links)
	for _, l := range slices.Backward(links) {
		if r := (route{l.origin.partition, string(l.newKey)}); !seen[r] {
			seen[r] = true
			first--
			links[first] = l
		}
	}
	return links[first:]
}

// An oldRecord is a cell of an old key, as its new key sees it.
type oldRecord struct {
	record
	id     keytable.ID // the old key's
	state  oldState
	newKey []byte
	// linked means that the new key comes from a link, and not from the mapping.
	linked bool
}

type oldState uint8

const (
	liveOld    oldState = iota
	erasedOld           // by retire. The record is the last with a value, unless that is lost
	deletedOld          // by a tombstone of anyone else's
	strayOld            // live, published to the new key, and no longer mapped
)

func oldRecordFields(c *keytable.Codec, o *oldRecord) {
	recordFields(c, &o.record)
	idFields(c, &o.id)
	keytable.Int(c, &o.state)
	c.Bytes(&o.newKey)
	c.Bool(&o.linked)
}

// An oldVisit is shown each cell of an old key, and why it has no new key if it is live and has none.
type oldVisit func(c cell, unmapped string) error

// A translator takes each old key through the mapping, and leaves what it means under its new key.
type translator struct {
	s     *survey
	visit oldVisit // may be nil
}

func (t translator) run(ctx context.Context) error {
	old := t.s.byOld
	defer old.close()
	return keytable.Each(ctx, func(id keytable.ID) error {
		cells := withSaved(old.saved.Values(), mergeLog(old.cells.Values()))
		rows := t.s.withKept(decidingRows(old.rows.Values()), old.kept.Values(), slices.ContainsFunc(cells, cell.live))
		return t.key(id, cells, rows, lastLinks(old.links.Values()))
	}, old.cells, old.saved, old.rows, old.links, old.kept)
}

func (t translator) key(id keytable.ID, cells []cell, rows []mappingRow, links []link) error {
	s := t.s
	if err := t.forwardAbsent(id, cells, links); err != nil {
		return err
	}
	if len(cells) == 0 && s.forRollback {
		if key, _ := s.m.newKeyOf(rows, nil); key != nil {
			return s.byNew.rows.Add(idOf(s.m.new.keys, key), rows[0])
		}
	}
	if len(cells) > 1 && slices.ContainsFunc(cells, cell.live) && !s.forRollback {
		s.problems.add(splitOld, cells[0].record)
	}
	for i, c := range cells {
		old, unmapped := t.cell(&cells[i], rows, links)
		old.id = id
		err := t.forward(old, links)
		if err == nil && t.visit != nil {
			err = t.visit(c, unmapped)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// cell maps and counts one cell. If it is live and has no new key, unmapped says why.
func (t translator) cell(c *cell, rows []mappingRow, links []link) (old oldRecord, unmapped string) {
	s := t.s
	last := cmp.Or(c.lastValue(), &c.record) // a tombstone has no field to map by
	key, why := s.m.newKeyOf(rows, last.value)
	if s.m.InPlace() && s.m.sideOf(c.key) == nil {
		key, why = nil, noSide
	}
	if c.erased() && !c.live() {
		if key == nil && s.forRollback {
			s.problems.add(erasedUnmapped, *last)
		}
		return oldRecord{record: *last, state: erasedOld, newKey: key}, ""
	}
	if !c.live() {
		s.counts.OldTombstones++
		return oldRecord{record: c.record, state: deletedOld, newKey: key}, ""
	}
	s.counts.OldKeys++
	if why != noSide {
		s.absence.sawLive(c.position)
	}
	if key == nil {
		s.counts.Unmapped++
		s.problems.add(why, c.record)
		return oldRecord{record: c.record, state: strayOld}, why
	}
	if len(rows) > 0 && !rows[0].kept && !s.forRollback {
		s.doubts.judge(s.m.new.keys, rows[0], links)
	}
	return oldRecord{record: c.record, state: liveOld, newKey: key}, ""
}

// forward leaves an old record under its new key.
func (t translator) forward(old oldRecord, links []link) error {
	olds, keys := t.s.byNew.olds, t.s.m.new.keys
	if old.newKey != nil {
		return olds.Add(idOf(keys, old.newKey), old)
	}
	if old.state == erasedOld {
		return nil
	}
	// A deleted user may have left the mapping. The records that publish wrote still know the way.
	old.linked = true
	for i, l := range links {
		if i > 0 && bytes.Equal(l.newKey, links[i-1].newKey) {
			continue
		}
		old.newKey = l.newKey
		if err := olds.Add(idOf(keys, l.newKey), old); err != nil {
			return err
		}
	}
	return nil
}

// forwardAbsent tells the new keys that publish wrote for an old key if no producer's record of that key is left.
func (t translator) forwardAbsent(id keytable.ID, cells []cell, links []link) error {
	present := slices.ContainsFunc(cells, func(c cell) bool { return !c.erased() })
	for _, l := range links {
		t.s.absence.sawCopied(l.origin)
		if present {
			continue
		}
		absent := absentKey{id: id, origin: l.origin, erased: len(cells) > 0}
		if err := t.s.byNew.absent.Add(idOf(t.s.m.new.keys, l.newKey), absent); err != nil {
			return err
		}
	}
	return nil
}
