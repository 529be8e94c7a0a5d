package migrate

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/kafka/replay"
	"github.com/topicguard/topicguard/internal/model/cluster"
	"github.com/topicguard/topicguard/internal/model/outcome"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/record/framing"
	"github.com/topicguard/topicguard/internal/state/fold"
)

// A survey is one reading of both sides and the mapping. Everything is a note, so it all can spill.
type survey struct {
	oldLog, newLog *replay.Log
	byOld, byNew   *fold.Notes
	counts         outcome.Counts
	problems       problems
	// extent is whole once both sides and the mapping have been read and decoded.
	extent  cluster.Extent
	absence absence
	doubts  mappingDoubts

	published, retired atomic.Bool  // the logs have records of those steps
	rolledBack         atomic.Bool  // the old log has a rollback's records from after the cutover
	late               atomic.Int64 // old records that producers wrote after the cutover
	ahead              int64        // new keys to which a producer has given another state
	// wrote means that the logs were read back, and so are further on than the survey.
	wrote bool
	// leftOut counts the records that were too large to write.
	leftOut int64
	// contested means that producers write new keys.
	contested bool
}

func (s *survey) close() {
	s.byOld.Close()
	s.byNew.Close()
}

func idOf(keys *decode.Keys, key []byte) fold.ID {
	identity, _ := keys.Record(key)
	return fold.IDOf(identity)
}

// read reads the old keys, then the mapping, then the new keys. In that order the
// mapping knows every old key, and the least time passes before the writing.
func (r *run) read(ctx context.Context, s *survey) error {
	if err := r.follow(ctx, s.oldLog, r.sinks(s, oldSide)); err != nil {
		return err
	}
	if r.m.Fields == nil {
		if err := r.readMapping(ctx, s.byOld); err != nil {
			return err
		}
	}
	if r.m.InPlace() {
		return nil
	}
	return r.follow(ctx, s.newLog, r.sinks(s, newSide))
}

// log reads the very topic that the step's gates were judged on.
func (r *run) log(topic string) *replay.Log {
	log := replay.New(r.k, topic)
	log.ID = r.snapshot.Topic(topic).ID
	return log
}

func (r *run) follow(ctx context.Context, log *replay.Log, open func(int32) replay.Sink) error {
	defer r.o.Meter("reading "+log.Topic, func() (int64, int64) { return log.Done.Load(), log.Total.Load() })()
	return log.CatchUp(ctx, open)
}

// reader returns the function that takes one partition's records, each joined with the headers that name its schemas.
func (r *run) reader(keys *decode.Keys) func(*replay.Record) (record, error) {
	values, enveloped := r.values.Clone(), r.m.New.Value.Envelope != contract.NoEnvelope
	return func(raw *replay.Record) (record, error) {
		rec := r.marks.read(raw)
		rec.key, rec.value = keys.Join(raw.Header(framing.KeyHeader), rec.key), values.Join(raw.Header(framing.ValueHeader), rec.value)
		if enveloped && values.Record(rec.value).State == decode.DeleteEvent {
			rec.value = nil // whether or not a tombstone follows it
		}
		return rec, r.o.Registry.Err()
	}
}

func (r *run) sinks(s *survey, topic side) func(int32) replay.Sink {
	return func(int32) replay.Sink {
		oldKeys, newKeys := r.oldKeys.Clone(), r.newKeys.Clone()
		read := r.reader(oldKeys)
		if topic == newSide {
			read = r.reader(newKeys)
		}
		return replay.Sink{Record: func(raw *replay.Record) error {
			if raw.Key == nil || isProbe(raw) {
				return nil
			}
			rec, err := read(raw)
			if err != nil {
				return err
			}
			if r.m.InPlace() && r.sideOf(rec.key) != newSide || !r.m.InPlace() && topic == oldSide {
				if c := r.ledger.Cutover; c != nil && rec.by == producer && c.after(rec) {
					s.late.Add(1)
				} else if rec.by == byRetire && r.marks.own(raw) {
					s.retired.Store(true)
				} else if c != nil && rec.by == byRollback && c.after(rec) {
					s.rolledBack.Store(true)
				}
				return s.byOld.Add(rec.note(idOf(oldKeys, rec.key), recordNote))
			}
			if rec.by == byPublish && !s.published.Load() {
				s.published.Store(true)
			}
			if old, ok := r.marks.oldID(raw); ok && rec.by == byPublish {
				rec.other = idBytes(old)
				link := record{other: rec.key}
				link.partition, link.offset = originOf(raw)
				if err := s.byOld.Add(link.note(old, linkNote)); err != nil {
					return err
				}
			}
			return s.byNew.Add(rec.note(idOf(newKeys, rec.key), recordNote))
		}}
	}
}

// An oldVisit is shown each cell of an old key, and why it has no new key if it is live and has none.
type oldVisit func(c cell, unmapped string) error

// translate takes each old key through the mapping, and leaves what it means under its new key.
func (r *run) translate(ctx context.Context, s *survey, visit oldVisit) error {
	defer s.byOld.Close()
	return fold.Each(ctx, func(id fold.ID, _ []fold.Entry, notes []fold.Note) error {
		cells := cellsOf(append(recordsOf(notes, savedNote), recordsOf(notes, recordNote)...))
		rows, links := rowsOf(notes), recordsOf(notes, linkNote)
		if err := r.forwardAbsent(s, id, cells, links); err != nil {
			return err
		}
		if cells == nil && r.reversing {
			if key, _ := r.target(rows, nil); key != nil {
				// Only a rollback can tell whether it will use the row, so the note takes it along.
				return r.forward(s, record{key: rows[0].oldKey, value: rows[0].flaw.pack()}, unbornNote, key)
			}
		}
		if len(cells) > 1 && slices.ContainsFunc(cells, func(c cell) bool { return c.live() }) && !r.reversing {
			s.problems.add(splitOld, r.example(cells[0].record, oldSide))
		}
		for _, c := range cells {
			why, err := r.translateCell(s, c, rows, links)
			if err == nil && visit != nil {
				err = visit(c, why)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}, s.byOld)
}

func (r *run) translateCell(s *survey, c cell, rows []mappingRow, links []record) (unmapped string, err error) {
	rec, kind := c.record, goneNote
	var value []byte
	if c.earlier != nil {
		value = c.earlier.value // a tombstone has no field to map by
	}
	key, why := r.target(rows, value)
	if r.m.InPlace() && r.sideOf(c.key) == neither {
		key, why = nil, noSide
	}
	switch {
	case c.live():
		s.counts.OldKeys++
		if kind, unmapped = liveNote, why; key == nil {
			s.counts.Unmapped++
			s.problems.add(why, r.example(c.record, oldSide))
			kind = strayNote
		} else if rows != nil && !r.reversing {
			s.doubts.judge(r.newKeys, rows[0], links)
		}
		if why != noSide {
			s.absence.sawLive(c.record)
		}
	case c.erased():
		if kind = erasedNote; c.earlier != nil {
			rec = *c.earlier
		}
		if key == nil && r.reversing {
			s.problems.add(erasedUnmapped, r.example(rec, oldSide))
		}
	default:
		s.counts.OldTombstones++
	}
	if key != nil {
		return unmapped, r.forward(s, rec, kind, key)
	}
	// A deleted user may have left the mapping. The records that publish wrote still know the way.
	rec.linked = true
	for i, link := range links {
		if kind != erasedNote && (i == 0 || !bytes.Equal(link.other, links[i-1].other)) && err == nil {
			err = r.forward(s, rec, kind, link.other)
		}
	}
	return unmapped, err
}

func (r *run) forward(s *survey, old record, kind uint8, newKey []byte) error {
	old.other = newKey
	return s.byNew.Add(old.note(idOf(r.newKeys, newKey), kind))
}

// newSurvey returns a survey of which nothing is read yet. The caller closes it.
func (r *run) newSurvey() *survey {
	s := &survey{byOld: fold.NewNotes(r.limits), byNew: fold.NewNotes(r.limits), oldLog: r.log(r.m.From), absence: newAbsence()}
	s.newLog = s.oldLog
	if !r.m.InPlace() {
		s.newLog = r.log(r.m.To)
	}
	return s
}

// survey reads and translates.
func (r *run) survey(ctx context.Context, s *survey, visit oldVisit) error {
	err := r.read(ctx, s)
	if err == nil && r.reversing {
		err = r.readBackups(s)
	}
	if err == nil {
		err = r.translate(ctx, s, visit)
	}
	if err = cmp.Or(err, r.o.Registry.Err()); err == nil {
		s.extent = cluster.Whole()
	}
	return err
}
