package test

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topicguard/topicguard"
	"github.com/topicguard/topicguard/internal/testenv"
)

func TestTheLibraryOnAClientThatAutoCreates(t *testing.T) {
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

func TestEnsureCanLeaveOtherOwnersTopicsAlone(t *testing.T) {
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
