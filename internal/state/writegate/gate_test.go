package writegate

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/kafka"
	"github.com/topicguard/topicguard/internal/kafka/embedded"
	"github.com/topicguard/topicguard/internal/kafka/replay"
	"github.com/topicguard/topicguard/internal/model/cluster"
	"github.com/topicguard/topicguard/internal/source/export"
	"github.com/topicguard/topicguard/internal/state/keytable"
)

var whole = Source{Name: "source", Read: cluster.Whole()}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func deletes(t *testing.T, n int, reason Reason) *Batch {
	b := NewBatch(Limit{}, contract.DefaultState(), keytable.Budget{Spill: 1 << 20, Join: 1 << 20})
	t.Cleanup(b.Close)
	for i := range n {
		key := fmt.Append(nil, i)
		must(t, b.Add(Change{Key: key, Replaces: &export.Record{Key: key, Value: []byte("1")}, Reason: reason}))
	}
	return b
}

// openGate returns the gate of the topic "t", and a function that counts its records.
func openGate(t *testing.T) (*Gate, *embedded.Broker, func() int64) {
	broker, err := embedded.Start(0)
	must(t, err)
	t.Cleanup(broker.Close)
	must(t, broker.CreateTopic("t", 1, nil))
	cl, err := kgo.NewClient(kafka.Options([]string{broker.Addr}, 5*time.Second)...)
	must(t, err)
	t.Cleanup(cl.Close)
	g, err := Open(&kafka.Client{Kgo: cl, Timeout: 5 * time.Second}, "t", Limit{})
	must(t, err)
	t.Cleanup(g.Close)
	return g, broker, func() int64 { return broker.PartitionInfo("t", 0).HighWatermark }
}

func savingTo(path string) Options {
	return Options{Backup: &Backup{Path: path}, Meter: func(string, func() (int64, int64)) func() { return func() {} }}
}

func TestWhatIsRefusedOrHeldIsNotSent(t *testing.T) {
	g, _, written := openGate(t)
	lossy := Source{Read: cluster.Whole(), Loses: "retention"}
	for name, c := range map[string]struct {
		keys   int
		reason Reason
		basis  Basis
		cause  string
	}{
		"a tenth":                   {100, Stated, Basis{whole, 1000, false}, ""},
		"more than a tenth":         {101, Stated, Basis{whole, 1000, false}, ManyDeletes},
		"allowed":                   {101, Stated, Basis{whole, 1000, true}, ""},
		"a few of a few":            {4, Stated, Basis{whole, 4, false}, ""},
		"most of a few":             {5, Absent, Basis{whole, 9, false}, ManyDeletes},
		"all, but moved":            {50, Moved, Basis{whole, 50, false}, ""},
		"not read":                  {1, Stated, Basis{Source{}, 1000, true}, NotWhole},
		"read in part":              {1, Moved, Basis{Source{Read: cluster.Partial("cut")}, 1000, true}, NotWhole},
		"absent from a lossy side":  {1, Absent, Basis{lossy, 1000, true}, LossySource},
		"deleted on the lossy side": {1, Stated, Basis{lossy, 1000, false}, ""},
	} {
		before, want := written(), int64(c.keys)
		_, err := g.Write(t.Context(), replay.New(g.k, "t"), deletes(t, c.keys, c.reason), c.basis, savingTo(filepath.Join(t.TempDir(), "saved")))
		cause := ""
		if refusal, ok := errors.AsType[*Refusal](err); ok {
			cause, want, err = refusal.Cause, 0, nil
		}
		if err != nil || cause != c.cause || written()-before != want {
			t.Errorf("%s: %q, %v, and %d records written", name, cause, err, written()-before)
		}
	}
}

func TestNothingIsSentUnlessItIsSaved(t *testing.T) {
	g, _, written := openGate(t)
	basis := Basis{Trusted: whole, Live: 100}
	for _, o := range []Options{{}, savingTo(filepath.Join(t.TempDir(), "no folder", "saved"))} {
		if _, err := g.Write(t.Context(), replay.New(g.k, "t"), deletes(t, 1, Stated), basis, o); err == nil || written() != 0 {
			t.Fatal(err, written())
		}
	}
	o := savingTo(filepath.Join(t.TempDir(), "saved"))
	for range 2 {
		_, err := g.Write(t.Context(), replay.New(g.k, "t"), deletes(t, 2, Stated), basis, o)
		must(t, err)
	}
	if saved, err := os.ReadFile(o.Backup.Path); bytes.Count(saved, []byte("\n")) != 4 {
		t.Errorf("two batches saved %q, %v", saved, err)
	}
}

func TestATombstoneMustAccountForWhatItReplaces(t *testing.T) {
	g, _, written := openGate(t)
	bare := Change{Key: []byte("k")}
	if deletes(t, 0, Stated).Add(bare) == nil {
		t.Error("a batch took it")
	}
	for _, c := range []Change{bare, {Key: bare.Key, Replaces: &export.Record{}}} {
		if _, err := g.WriteOne(t.Context(), replay.New(g.k, "t"), c); err == nil || written() != 0 {
			t.Errorf("%+v was sent", c)
		}
	}
}

func TestATrustedTopicThatChangedAfterItsReadingStopsTheWrite(t *testing.T) {
	for name, change := range map[string]func(*embedded.Broker) error{
		"deleted": func(b *embedded.Broker) error { return b.DeleteTopic("source") },
		"made again": func(b *embedded.Broker) error {
			return errors.Join(b.DeleteTopic("source"), b.CreateTopic("source", 1, nil))
		},
		"truncated": func(b *embedded.Broker) error { return b.DeleteRecords("source", 0, 1) },
	} {
		g, broker, written := openGate(t)
		must(t, broker.CreateTopic("source", 1, nil))
		must(t, g.k.Kgo.ProduceSync(t.Context(), &kgo.Record{Topic: "source", Value: []byte("1")}).FirstErr())
		source := whole
		source.Log = replay.New(g.k, "source")
		must(t, source.Log.CatchUp(t.Context(), func(int32) replay.Sink { return replay.Sink{Record: func(*replay.Record) error { return nil }} }))
		must(t, change(broker))
		g.k.Timeout = 300 * time.Millisecond
		if _, err := g.Write(t.Context(), replay.New(g.k, "t"), deletes(t, 1, Moved), Basis{Trusted: source}, savingTo(filepath.Join(t.TempDir(), "saved"))); err == nil || written() != 0 {
			t.Errorf("%s: %v, and %d records written", name, err, written())
		}
	}
}
