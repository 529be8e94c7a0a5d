package test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topicguard/topicguard"
	"github.com/topicguard/topicguard/test/testenv"
)

func TestTheLibraryOnAClientThatAutoCreates(t *testing.T) {
	sideBySide(t)
	everywhere(t, func(w *world) {
		w.create("@full", 1)
		w.fill("@full", 1, 0)
		w.commit("@g", "@full", 0)
		w.contract(`topics: {"@t": {partitions: 3}, "@full": {config: {cleanup.policy: compact}}}
groups: {"@g": {topics: ["@t", "@full"], expect: offsets, max_lag: 5}}`)
		c, err := topicguard.Load(os.DirFS(w.dir), ".")
		w.must(err)
		cl := w.client(kgo.AllowAutoTopicCreation())
		for range 2 {
			if _, err := topicguard.Check(w.Context(), cl, c); !errors.Is(err, topicguard.ErrFailed) || w.partitions("@t") != 0 {
				w.Fatal(err, w.partitions("@t"))
			}
		}
		if r, err := topicguard.Ensure(w.Context(), cl, c); !errors.Is(err, topicguard.ErrFailed) || !strings.Contains(r.String(), "Held until") || w.partitions("@t") != 3 {
			w.Fatal(r, err)
		}
		_, err = topicguard.Ensure(w.Context(), cl, c, topicguard.Allow("data-loss"))
		w.must(err)
		_, err = topicguard.Check(w.Context(), cl, c)
		w.must(err)

		if _, err := topicguard.Check(w.Context(), cl, c, topicguard.Owner("nobody")); err == nil {
			w.Error("an owner of nothing passed")
		}
		nowhere := newWorld(w, testenv.FreeAddr()).client()
		if r, err := topicguard.Ensure(w.Context(), nowhere, c, topicguard.Timeout(200*time.Millisecond)); !errors.Is(err, topicguard.ErrUnknown) || r.Verdict != "unknown" {
			w.Error(r, err)
		}
	})
}

func TestAFindingOfTheLibraryHasItsCauseAndPlace(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.create("@t", 2)
	w.contract(`topics: {"@t": {partitions: 1}}`)
	r, _ := topicguard.Check(w.Context(), w.client(), w.loaded())
	if f := r.Findings[0]; f.Cause != "too-many" || f.File != "topicguard.yaml" || f.Line != 2 {
		t.Errorf("%+v", f)
	}
	if _, err := topicguard.Ensure(w.Context(), w.client(), w.loaded(), topicguard.Allow("all")); err == nil || !strings.HasPrefix(err.Error(), "Allow takes") {
		t.Error(err)
	}
}

func TestACancelledEnsureReturnsTheStepsThatItTook(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.contract(`topics: {"@t": {}}`)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cl := w.client(tap(func(key kmsg.Key, _ []byte) error {
		if key == kmsg.DescribeConfigs { // the read-back
			cancel()
		}
		return nil
	}).option())
	r, err := topicguard.Ensure(ctx, cl, w.loaded())
	if !errors.Is(err, context.Canceled) || r == nil || r.Verdict != "unknown" || len(r.Steps) != 1 || w.partitions("@t") != 1 {
		t.Error(r, err)
	}
}

func TestEnsureCanLeaveOtherOwnersTopicsAlone(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.create("@paid", 1, "max.message.bytes=3000000")
	w.contract(olderContract)
	r, err := topicguard.Ensure(w.Context(), w.client(), w.loaded(), topicguard.Owner("order"), topicguard.OwnedOnly())
	if err != nil || len(r.Steps) != 1 || r.Steps[0].Owner != "order" || w.overrides("@paid")["max.message.bytes"] != "3000000" {
		t.Fatal(r, err)
	}
	if _, err := topicguard.Ensure(w.Context(), w.client(), w.loaded(), topicguard.OwnedOnly()); err == nil {
		t.Error("OwnedOnly was taken without an Owner")
	}
	r, err = topicguard.Ensure(w.Context(), w.client(), w.loaded(), topicguard.Owner("order"))
	if err != nil || r.Steps[0].Owner != "payment" || !strings.Contains(r.String(), "belongs to payment") {
		t.Fatal(r, err)
	}
}

func TestTheLibraryPullsInNoBrokerAndNoDriver(t *testing.T) {
	sideBySide(t)
	out, err := exec.Command("go", "list", "-deps", "github.com/topicguard/topicguard").Output()
	if err != nil || !strings.Contains(string(out), "pkg/kgo") {
		t.Fatal(err)
	}
	for _, heavy := range []string{"kfake", "jackc", "go-sql-driver", "modernc", "cobra", "prometheus"} {
		if strings.Contains(string(out), heavy) {
			t.Errorf("it depends on %s", heavy)
		}
	}
}
