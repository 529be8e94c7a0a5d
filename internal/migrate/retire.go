package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/topicguard/topicguard/internal/export"
	"github.com/topicguard/topicguard/internal/finding"
	"github.com/topicguard/topicguard/internal/framing"
	"github.com/topicguard/topicguard/internal/outfile"
	"github.com/topicguard/topicguard/internal/phrase"
	"github.com/topicguard/topicguard/internal/report"
	"github.com/topicguard/topicguard/internal/rules"
)

// mayRetire holds retire to its gates. Once it has begun the old side is no longer whole, so only the consumers are judged again.
func (r *run) mayRetire(ctx context.Context) error {
	l := r.ledger
	switch {
	case l.Cutover == nil:
		return refusal{"no cutover is recorded", "When producers write new keys only, run `topicguard migrate cutover`."}
	case l.Retire == nil && !l.agreed():
		return refusal{"the last verify did not pass, or none was run", "Run `topicguard migrate verify`."}
	}
	if gate := r.consumersGate(ctx); gate.State == unknown {
		return errors.New(gate.Evidence)
	} else if gate.State == unmet {
		return refusal{"not all consumers have moved: " + gate.Evidence, "Move them. Record what a broker cannot show with `migrate status --attest consumers`."}
	}
	if l.Retire != nil {
		return nil
	}
	if err := r.compare(ctx); err != nil {
		return err
	}
	if !r.agreed() {
		return refusal{"the two sides do not agree now", "See the findings on the keys."}
	}
	r.findings = nil // the survey below tells of unmapped keys again
	return nil
}

func (r *run) retire(ctx context.Context) error {
	if err := r.mayRetire(ctx); err != nil {
		return err
	}
	// Each run saves to a file of its own, so a second one cannot replace the first with what is left.
	name := fmt.Sprintf("%s.%s.retired.jsonl", r.store.stem, time.Now().UTC().Format("20060102T150405.000Z"))
	path, err := r.store.private(name)
	if err != nil {
		return unsaved(err)
	}
	backup, err := outfile.Create(path, 0o600)
	if err != nil {
		return unsaved(err)
	}
	defer backup.Discard()
	b := r.newBatch()
	defer b.Close()
	s, unmapped, err := r.toErase(ctx, b, export.NewWriter(backup, r.m.Old, true))
	if err != nil {
		return err
	}
	if r.result.Writes = new(report.Writes); b.Total() > 0 {
		if err := r.beginErasing(s, b, unmapped, backup, name); err != nil {
			return err
		}
		r.result.Backup = path
	}
	if err := r.write(ctx, s.oldLog, r.oldKeys, b); err != nil {
		return err
	}
	if n := r.result.Writes.Reemitted + s.late.Load(); n > 0 {
		return refusal{"producers wrote " + phrase.Count(n, "record") + " under old keys after the cutover, and those were kept", "Find the producer, and roll back."}
	}
	return r.remember(func(l *ledger) {
		if l.Retire == nil {
			l.Retire = &retirement{Began: time.Now().UTC()}
		}
		l.Retire.Done = time.Now().UTC()
	})
}

// toErase plans a tombstone for every live old cell, with its exact bytes and in its own partition, and saves each.
func (r *run) toErase(ctx context.Context, b *batch, save func(export.Record) error) (s *survey, unmapped int64, err error) {
	s, err = r.survey(ctx, func(c cell, why string) error {
		id := idOf(r.oldKeys, c.key)
		switch {
		case c.overtaken:
			return b.reemit(id, c)
		case !c.live(), why == noSide, c.by.speaksForProducer() && r.ledger.Cutover.after(c.record):
			return nil
		case why != "":
			unmapped++
		}
		saved := export.Record{Partition: c.partition, Offset: c.offset, Timestamp: c.time}
		_, saved.Key = r.oldKeys.Split(c.key)
		_, saved.Value = r.values.Split(c.value)
		for _, h := range c.unpackHeaders() {
			saved.Headers = append(saved.Headers, export.Header(h))
		}
		c.value = nil
		return errors.Join(save(saved), b.add(id, byRetire, c.key, c.partition, c.record))
	})
	s.close()
	return s, unmapped, cmp.Or(err, r.o.Registry.Err())
}

// beginErasing asks, and then makes sure that the saved file and the record are on disk before the first tombstone.
func (r *run) beginErasing(s *survey, b *batch, unmapped int64, backup *outfile.File, name string) error {
	r.tell(s.problems)
	if unmapped > 0 && !r.o.AllowLoss {
		return refusal{phrase.Count(unmapped, "unmapped key") + " would be lost", "Map and publish them, or run it again with --allow data-loss."}
	}
	for i := range r.findings {
		r.findings[i].Level = finding.Warning // allowed, or not touched
	}
	if err := r.confirm(fmt.Sprintf("Save %s of %s to %s, and write a tombstone for each?", phrase.Count(b.Tombstones, "old key"), r.m.From, r.store.privateDir())); err != nil {
		return err
	}
	if err := backup.Commit(); err != nil {
		return fmt.Errorf("saving the old keys: %w", err)
	}
	return r.remember(func(l *ledger) {
		if l.Retire == nil {
			l.Retire = &retirement{Began: time.Now().UTC()}
		}
		l.Retire.Backups, l.Retire.Done = append(l.Retire.Backups, name), time.Time{}
	})
}

// readBackups gives a rollback the old records that the cleaner may have removed since retire.
func (r *run) readBackups(s *survey) error {
	if r.ledger.Retire == nil {
		return nil
	}
	for _, name := range r.ledger.Retire.Backups {
		path := filepath.Join(r.store.privateDir(), filepath.Base(name))
		err := export.Read(path, r.m.Old, func(_ int64, saved export.Record) error {
			rec := record{
				key: r.oldKeys.Join(saved.Header(framing.KeyHeader), saved.Key), value: r.values.Join(saved.Header(framing.ValueHeader), saved.Value),
				partition: saved.Partition, offset: saved.Offset, time: saved.Timestamp, by: fromBackup,
			}
			for _, h := range saved.Headers {
				rec.addHeader(h.Key, h.Value)
			}
			return s.byOld.Add(rec.note(idOf(r.oldKeys, rec.key), savedNote))
		})
		if errors.Is(err, fs.ErrNotExist) {
			r.add(rules.MigrateGate, finding.Finding{
				Level: finding.Warning, Message: "retire's saved file is not here: " + path, Fix: "Copy it here and roll back again. Without it, old keys come from the mapping alone.",
			})
		} else if err != nil {
			return err
		}
	}
	return nil
}
