package migrate

import (
	"sync/atomic"

	"github.com/topicguard/topicguard/internal/kafka/replay"
	"github.com/topicguard/topicguard/internal/model/cluster"
	"github.com/topicguard/topicguard/internal/model/outcome"
	"github.com/topicguard/topicguard/internal/state/keytable"
	"github.com/topicguard/topicguard/internal/state/writegate"
)

// A survey is one reading of both sides and the mapping. All that it keeps by key can spill.
type survey struct {
	m              *sides
	marks          marks
	budget         keytable.Budget
	forRollback    bool // the mapping is needed both ways
	oldLog, newLog *replay.Log
	byOld          byOldKey
	byNew          byNewKey

	// What the reading has seen.
	published, retired atomic.Bool  // the logs have records of those steps
	rolledBack         atomic.Bool  // the old log has a rollback's records from after the cutover
	late               atomic.Int64 // old records that producers wrote after the cutover

	// What the visits of the keys have found.
	counts   outcome.Counts
	problems problems
	absence  absence
	doubts   mappingDoubts
	kept     *keptUse // nil unless a kept mapping was looked for
	// extent is whole once both sides and the mapping have been read and decoded.
	extent cluster.Extent
}

// byOldKey is what the reading keeps under the id of each old key.
type byOldKey struct {
	cells *keytable.Spill[cell]
	saved *keytable.Spill[cell] // from retire's files
	rows  *keytable.Spill[mappingRow]
	links *keytable.Spill[link]
	kept  *keytable.Spill[[]byte] // the new key at the cutover
}

// byNewKey is the new side's cells, and what translate has made of the old side, under the id of each new key.
type byNewKey struct {
	cells  *keytable.Spill[cell]
	olds   *keytable.Spill[oldRecord]
	absent *keytable.Spill[absentKey]
	rows   *keytable.Spill[mappingRow] // those whose old key has no record, for a rollback
}

// spillsAtOnce counts those of a survey, and two for a batch or for the keys to recheck.
const spillsAtOnce = 11

// newSurvey returns a survey of which nothing is read yet. The caller closes it.
func newSurvey(m *sides, l *ledger, budget keytable.Budget) *survey {
	s := &survey{m: m, marks: newMarks(l), budget: budget, problems: problems{}}
	s.absence = absence{firstLive: map[int32]int64{}, lastCopied: map[int32]int64{}}
	s.byOld = byOldKey{
		cells: newCells(budget),
		saved: keytable.NewSpill(budget, cellFields),
		rows:  keytable.NewSpill(budget, rowFields),
		links: keytable.NewSpill(budget, linkFields),
		kept:  keytable.NewSpill(budget, (*keytable.Codec).Bytes),
	}
	s.byOld.rows.Reduce = decidingRows
	s.byOld.links.Reduce = lastLinks
	s.byNew = byNewKey{
		cells:  newCells(budget),
		olds:   keytable.NewSpill(budget, oldRecordFields),
		absent: keytable.NewSpill(budget, absentKeyFields),
		rows:   keytable.NewSpill(budget, rowFields),
	}
	// A rollback uses such a row only if it is the only one.
	s.byNew.rows.Reduce = func(rows []mappingRow) []mappingRow { return rows[:min(len(rows), 2)] }
	return s
}

func (k byOldKey) close() {
	k.cells.Close()
	k.saved.Close()
	k.rows.Close()
	k.links.Close()
	k.kept.Close()
}

// close frees the spills. The counts stay.
func (s *survey) close() {
	s.byOld.close()
	s.byNew.cells.Close()
	s.byNew.olds.Close()
	s.byNew.absent.Close()
	s.byNew.rows.Close()
}

func (s *survey) logOf(side *side) *replay.Log {
	if side == s.m.old {
		return s.oldLog
	}
	return s.newLog
}

func (s *survey) newPartitionOf(key []byte) int32 {
	return s.m.new.partitionOf(key, len(s.newLog.Ends))
}

// addOld takes a record of the old side. Partitions call it side by side.
func (s *survey) addOld(id keytable.ID, rec record, raw *replay.Record, cut *cutover) error {
	afterCutover := cut != nil && cut.after(rec.position)
	switch {
	case rec.by == producer && afterCutover:
		s.late.Add(1)
	case rec.by == byRetire && s.marks.own(raw):
		s.retired.Store(true)
	case rec.by == byRollback && afterCutover:
		s.rolledBack.Store(true)
	}
	return s.byOld.cells.Add(id, cellOf(rec))
}

// addNew does the same for the new side.
func (s *survey) addNew(id keytable.ID, rec record, raw *replay.Record) error {
	if rec.by == byPublish && !s.published.Load() {
		s.published.Store(true)
	}
	if old, ok := s.marks.oldID(raw); ok && rec.by == byPublish {
		rec.copiedFrom = old
		if err := s.byOld.links.Add(old, link{rec.key, originOf(raw)}); err != nil {
			return err
		}
	}
	return s.byNew.cells.Add(id, cellOf(rec))
}

// basis is what the gate needs to know of a batch that takes one side for the truth.
func (s *survey) basis(trusted *side, allowLoss bool) writegate.Basis {
	live := s.counts.NewKeys
	if trusted == s.m.new {
		live = s.counts.OldKeys
	}
	source := writegate.Source{Name: trusted.name, Read: s.extent, Log: s.logOf(trusted), Loses: writegate.Retention(trusted.topic)}
	return writegate.Basis{Trusted: source, Live: live, AllowLoss: allowLoss}
}
