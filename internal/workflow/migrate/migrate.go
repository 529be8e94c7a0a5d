// Package migrate moves a state topic to new keys.
//
// No step keeps a position. Each reads both sides and the mapping, and writes only
// the difference, so a step that was killed is resumed by running it again.
package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/kafka"
	"github.com/topicguard/topicguard/internal/kafka/partitioner"
	"github.com/topicguard/topicguard/internal/model/cluster"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/model/outcome"
	"github.com/topicguard/topicguard/internal/model/topicconfig"
	"github.com/topicguard/topicguard/internal/record/decode"
	"github.com/topicguard/topicguard/internal/record/registry"
	"github.com/topicguard/topicguard/internal/state/fold"
	"github.com/topicguard/topicguard/internal/state/keytable"
)

// Options tune a step.
type Options struct {
	Getenv           func(string) string
	Registry         *registry.Client
	Settle, Interval time.Duration
	Memory           int64
	ShowData         bool
	Follow           bool     // publish
	AllowLoss        bool     // publish, cutover, retire and rollback
	Attest           []string // status
	RequireDone      bool     // status
	// Confirm is asked before the first write. An error refuses the step. Nil goes ahead.
	Confirm  func(question string) error
	Progress func(string)
	Meter    func(label string, read func() (done, total int64)) (stop func())
}

var steps = map[string]struct {
	take   func(*run, context.Context) error
	writes bool
}{
	"plan": {(*run).plan, false}, "publish": {(*run).publish, true}, "verify": {(*run).verify, false}, "cutover": {(*run).cutover, false},
	"status": {(*run).status, false}, "retire": {(*run).retire, true}, "rollback": {(*run).rollback, true},
}

// A run is one step of one migration.
type run struct {
	k        *kafka.Client
	c        *contract.Contract
	m        *contract.Migration
	o        Options
	snapshot *cluster.Snapshot
	limits   fold.Limits

	store      store
	ledger     *ledger
	unrecorded bool // the ledger is not on disk
	marks      marks

	oldCodecs, newCodecs decode.Codecs
	oldKeys, newKeys     *decode.Keys
	spare                sync.Pool // of new keys' decoders, for sideOf
	placeOld, placeNew   func(key []byte, partitions int) int32
	values               *decode.Values
	reversing            bool // a rollback needs the mapping both ways

	result   outcome.Migration
	findings []finding.Finding
}

// A Result is what a step found and did.
type Result struct {
	Snapshot  *cluster.Snapshot
	Findings  []finding.Finding
	Migration outcome.Migration
	Refusal   string
}

// Run takes one step. Its error is a mistake of the user's, or an interrupt.
func Run(ctx context.Context, k *kafka.Client, c *contract.Contract, m *contract.Migration, step string, o Options) (Result, error) {
	r, err := newRun(k, c, m, o)
	if err != nil {
		return Result{}, err
	}
	topics := slices.Compact([]string{m.From, m.To})
	r.snapshot = k.Read(ctx, cluster.Query{Topics: topics, Configs: topics})
	result := Result{Snapshot: r.snapshot, Findings: rules.WrongCluster(c, r.snapshot.ID), Migration: r.result}
	if result.Findings != nil {
		return result, nil
	}
	err = r.take(ctx, step)
	if failed := o.Registry.Err(); failed != nil { // what did not decode then proves nothing
		err, r.findings = failed, nil
	}
	if ctx.Err() != nil || mistake.Is(err) {
		return result, cmp.Or(ctx.Err(), err)
	}
	result.Findings = rules.Waive(c, r.findings, time.Now())
	if refused, ok := asRefusal(err); ok {
		result.Refusal = refused.why
		result.Findings = append(result.Findings, rules.Must(rules.MigrateGate).New(m.Pos, finding.Finding{Cause: refused.cause, Message: refused.why, Fix: refused.fix}))
	} else if err != nil {
		f := rules.Unreachable(rules.MigrateDiffers, err.Error())
		f.Fix = "The step did not finish. Check that the brokers and the mapping answer, and that the credentials may use both topics. " +
			"Then run it again: it goes on from what the topics show."
		result.Findings = append(result.Findings, f)
	}
	if result.Migration = r.result; r.ledger != nil {
		result.Migration.Stage = r.ledger.stage()
	}
	return result, nil
}

// unsaved makes a failure to write a file a mistake, unless the disk is full. That is a fault, which leaves the step unknown.
func unsaved(err error) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG) {
		return err
	}
	return mistake.Mark(err)
}

func newRun(k *kafka.Client, c *contract.Contract, m *contract.Migration, o Options) (_ *run, err error) {
	// Up to four sets of notes are open at once, and a join holds a few times its size.
	free := max(o.Memory-keytable.Overhead, o.Memory/4)
	r := &run{
		k: k, c: c, m: m, o: o, store: storeOf(m, c.Envs), result: outcome.Migration{Name: m.Name, From: m.From, To: m.To, Stage: "unknown"},
		limits: fold.Limits{Spool: max(free/8, min(o.Memory, 1<<20)), Join: max(free/10, min(o.Memory, 2<<20))},
	}
	if r.oldCodecs, err = o.Registry.Codecs(m.From, m.Old); err != nil {
		return nil, fmt.Errorf("%s: %w", m.From, err)
	}
	if r.newCodecs, err = o.Registry.Codecs(m.To, m.New); err != nil {
		return nil, fmt.Errorf("%s: %w", m.To, err)
	}
	r.oldKeys = keysFor(m.Old, m.OldColumns, nil).Through(r.oldCodecs.Key)
	r.newKeys = keysFor(m.New, slices.Concat(m.NewColumns, m.Fields), nil).Through(r.newCodecs.Key)
	r.placeOld, r.placeNew = placer(m.Old, r.oldKeys), placer(m.New, r.newKeys)
	r.spare.New = func() any { return r.newKeys.Clone() }
	spec := m.New.Value
	spec.Version = m.Version()
	r.values = decode.WholeValues(spec, r.oldCodecs.Value) // they are the old topic's, wherever they lie
	return r, nil
}

func placer(s *contract.State, keys *decode.Keys) func([]byte, int) int32 {
	chosen := partitioner.OrDefault(s.Key.Partitioner)
	return func(key []byte, partitions int) int32 {
		_, body := keys.Split(key)
		return chosen.Place(body, partitions)
	}
}

func (r *run) take(ctx context.Context, step string) error {
	for _, name := range []string{r.m.From, r.m.To} {
		if t := r.snapshot.Topic(name); t.Absent() {
			return refusal{cause: "no-topic", why: "topic " + name + " does not exist"}
		} else if !t.Present() {
			return errors.New(t.Exists.Why)
		}
	}
	if policy := r.snapshot.Topic(r.m.To).Value(topicconfig.CleanupPolicy); !policy.Known {
		return errors.New(policy.Why)
	} else if (!topicconfig.Compacts(policy.Value) || topicconfig.Deletes(policy.Value)) && step != "rollback" && step != "status" {
		return refusal{cause: "target-policy", why: r.m.To + " is not compact-only, so retention would drop the new keys"}
	}
	if err := r.newKeys.Spellable(); err != nil && step != "status" {
		return err
	}
	if steps[step].writes {
		lock, err := r.store.writing()
		if err != nil {
			return unsaved(err)
		} else if lock == nil {
			return refusal{cause: "locked", why: "another run is writing this migration's records"}
		}
		defer lock.Close()
	}
	if err := r.reload(); err != nil {
		return err
	}
	return steps[step].take(r, ctx)
}

// reload reads the record, which must be of these very topics.
func (r *run) reload() error {
	l, err := r.store.read()
	if err != nil {
		return mistake.Mark(err)
	}
	r.unrecorded = l == nil
	here := ledger{
		Version: ledgerVersion, Name: r.m.Name, Cluster: r.snapshot.ID.Value, From: r.m.From, To: r.m.To, Salt: newSalt(),
		TopicIDs: [2]string{r.snapshot.Topic(r.m.From).ID, r.snapshot.Topic(r.m.To).ID},
	}
	if l = cmp.Or(l, &here); l.Cluster != here.Cluster || l.From != here.From || l.To != here.To || l.TopicIDs != here.TopicIDs {
		return refusal{cause: "other-record", why: r.store.path() + " is the record of other topics, or of another cluster"}
	}
	r.ledger, r.marks = l, newMarks(l.Name, l.Salt)
	return nil
}

func (r *run) remember(change func(*ledger)) error {
	l, err := r.store.update(r.ledger, change)
	if err != nil {
		return unsaved(fmt.Errorf("saving the migration's record: %w", err))
	}
	r.ledger, r.marks = l, newMarks(l.Name, l.Salt)
	return nil
}

func (r *run) confirm(question string) error {
	if err := r.o.Registry.Err(); err != nil {
		return err // the question was put on records that did not decode
	}
	if r.o.Confirm == nil {
		return nil
	}
	if err := r.o.Confirm(question); err != nil {
		return refusal{"unconfirmed", "nothing was written: " + err.Error(), "Answer y on a terminal, or pass --yes. The question was: " + question}
	}
	return nil
}
