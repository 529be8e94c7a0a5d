package migrate

import (
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/record/framing"
	"github.com/topicguard/topicguard/internal/source/export"
)

const noBackup = "no-backup"

// readBackups gives a rollback the old records that the cleaner may have removed since retire.
func (r *run) readBackups(s *survey) error {
	if r.ledger.Retire == nil {
		if s.retired.Load() {
			r.add(rules.MigrateGate, finding.Finding{
				Level: finding.Warning, Cause: noBackup, Message: "the old topic shows a retire that " + r.store.path() + " does not know of, so its saved file is not used",
			})
		}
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
				Level: finding.Warning, Cause: noBackup, Message: "retire's saved file is not here: " + path,
			})
		} else if err != nil {
			return err
		}
	}
	return nil
}
