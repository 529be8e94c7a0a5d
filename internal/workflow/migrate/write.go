package migrate

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/kafka/replay"
	"github.com/topicguard/topicguard/internal/record/framing"
	"github.com/topicguard/topicguard/internal/state/fold"
	"github.com/topicguard/topicguard/internal/state/writegate"
)

// An outlet is a step's way to a topic: the gate, and the file for what the step replaces.
type outlet struct {
	gate   *writegate.Gate
	backup *writegate.Backup
}

// openOutlet takes the word for the step in the file's name. The caller closes the gate.
func (r *run) openOutlet(topic, word string) (outlet, error) {
	path, err := r.store.newBackup(word)
	if err != nil {
		return outlet{}, unsaved(err)
	}
	gate, err := writegate.Open(r.k, topic, writegate.LimitOf(r.snapshot.Topic(topic)))
	return outlet{gate, &writegate.Backup{Path: path}}, err
}

// maxReadBacks bounds how often a record that was written again can itself overtake a later one.
const maxReadBacks = 50

// write writes a batch to the log that it was decided from. Then it reads back from where
// that reading ended, and writes again whatever it overtook, until it has overtaken nothing.
// Saved, if set, runs when the replaced records are on disk, before the first write.
func (r *run) write(ctx context.Context, out outlet, b *batch, basis writegate.Basis, saved func() error) error {
	o := writegate.Options{Backup: out.backup, Saved: saved, Meter: r.o.Meter}
	for round := 0; b.Total() > 0; round++ {
		if round > maxReadBacks {
			return errors.New("a producer keeps writing the same keys faster than they can be read back")
		}
		receipt, err := out.gate.Write(ctx, b.log, b.changes, basis, o)
		if out.backup.Made() {
			r.result.Backup = out.backup.Path
		}
		if err != nil {
			return err
		}
		r.result.Writes.Add(b.Writes)

		b.close()
		*b, o.Saved = *newBatch(b.destination), nil
		if err := r.readBack(ctx, receipt, b); err != nil {
			return err
		}
		r.tellLeftOut(b)
	}
	return nil
}

func (r *run) tellLeftOut(b *batch) {
	if b.leftOut.count > 0 {
		r.add(rules.MigrateDiffers, b.leftOut.finding(b.log.Topic, tooLarge, "cannot be written"))
	}
}

// readBack needs the migration's own records only where a producer's came before them, which is seldom.
func (r *run) readBack(ctx context.Context, receipt *writegate.Receipt, out *batch) error {
	notes, contested := fold.NewNotes(r.limits), fold.NewFilter(1<<20, r.limits)
	defer notes.Close()
	var mu sync.Mutex
	if err := receipt.ReadBack(ctx, writegate.Reader{Sinks: func(int32) replay.Sink {
		keys := out.keys.Clone()
		read := r.reader(keys)
		return replay.Sink{Record: func(raw *replay.Record) error {
			if raw.Key == nil || isProbe(raw) {
				return nil
			}
			id, theirs := idOf(keys, keys.Join(raw.Header(framing.KeyHeader), raw.Key)), !r.marks.own(raw)
			mu.Lock()
			defer mu.Unlock()
			if theirs {
				contested.Add(id)
			} else if !contested.MayHave(id) {
				return nil
			}
			rec, err := read(raw)
			if err != nil {
				return err
			}
			return notes.Add(rec.note(id, recordNote))
		}}
	}}); err != nil {
		return err
	}
	return fold.Each(ctx, func(_ fold.ID, _ []fold.Entry, notes []fold.Note) error {
		for _, c := range slices.DeleteFunc(cellsOf(recordsOf(notes, recordNote)), func(c cell) bool { return !c.overtaken }) {
			if err := out.reemit(c); err != nil {
				return err
			}
		}
		return nil
	}, notes)
}
