//go:build unix

package test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topicguard/topicguard/test/testenv"
)

// streamsApp returns the command line of a real Kafka Streams app, "@app", that counts the records of "@orders" by key.
func (w *world) streamsApp() []string {
	versions := testenv.KafkaVersions()
	if len(versions) == 0 {
		w.Skip("needs Kafka Streams: set TEST_KAFKA")
	}
	version := versions[0]
	if w.real != nil {
		version = w.real.Version
	}
	args, err := testenv.StreamsApp(version, w.dir)
	w.must(err)
	return append(args, w.name("application.id=@app"), w.name("input=@orders"), "store=counts", "state.dir="+w.path("state"))
}

// A streamsRun is one start of the app.
type streamsRun struct {
	w   *world
	cmd *exec.Cmd
	out *stream
}

func (w *world) startStreams(args []string) streamsRun {
	args = slices.Concat(args, []string{"bootstrap.servers=" + w.addr, "session.timeout.ms=3000", "heartbeat.interval.ms=300"})
	s := streamsRun{w, exec.CommandContext(w.Context(), args[0], args[1:]...), &stream{}}
	s.cmd.Stdout, s.cmd.Stderr = s.out, s.out
	w.must(s.cmd.Start())
	w.Cleanup(func() {
		s.stop()
		if w.Failed() {
			w.Log(s.out.text.String())
		}
	})
	return s
}

func (s streamsRun) prints(text string) streamsRun {
	s.w.Helper()
	s.w.eventually("the app prints "+text, func() bool {
		s.out.mu.Lock()
		defer s.out.mu.Unlock()
		return strings.Contains(s.out.text.String(), text)
	})
	return s
}

func (s streamsRun) stop() {
	_ = s.cmd.Process.Signal(syscall.SIGTERM) // it may have died
	_ = s.cmd.Wait()
}

func (w *world) putOrders(keys ...string) {
	cl := w.client()
	for _, key := range keys {
		w.must(cl.ProduceSync(w.Context(), &kgo.Record{Topic: w.name("@orders"), Key: []byte(key), Value: []byte("1")}).FirstErr())
	}
}

func TestGrowthIsHeldUnderAStreamsAppWhichLivesAfterItsReset(t *testing.T) {
	sideBySide(t)
	onReal(t, func(w *world) {
		protocols := []string{"classic"}
		if w.real.Version >= "4.2" {
			protocols = append(protocols, "streams")
		}
		for _, protocol := range protocols {
			w.prefix += protocol + "-"
			w.growUnderStreams(append(w.streamsApp(), "group.protocol="+protocol), protocol == "classic")
		}
	})
}

func (w *world) growUnderStreams(app []string, classic bool) {
	w.create("@orders", 2)
	w.contract(`topics: {"@orders": {partitions: 6}}`)
	running := w.startStreams(app).prints("state RUNNING")
	w.run("apply --yes").exits(1).takes("held grow @orders") // with no record and no commit yet
	w.putOrders("a", "a", "b")
	running.prints("count a 2").prints("count b 1").stop()

	f := w.run("apply --yes --allow data-loss,key-remap").exits(1).takes("held grow @orders").
		advises("error topic/partitions @orders", "held", "--allow streams-reset", "wait until its group is empty", "Delete the folder @app")
	w.applyAsAdvised(f).exits(0).takes("done grow @orders")
	if classic {
		w.startStreams(app).prints("invalid partitions: expected: 6; actual: 2").prints("state ERROR").stop()
	}

	// The tool refuses until the group is empty.
	reset := strings.Fields(w.advisedCommand(f.Fix, "kafka-streams-application-reset"))
	w.eventually("the reset is done", func() bool {
		out, err := w.real.ResetStreams(reset...).CombinedOutput()
		w.Logf("%s", out)
		return err == nil
	})
	w.must(os.RemoveAll(w.path(w.name("state/@app"))))
	w.startStreams(app).prints("count a 2").prints("count b 1").stop()
	if got := w.partitions("@app-counts-changelog"); got != 6 {
		w.Errorf("the changelog has %d partitions", got)
	}
}

func TestRehearseNamesTheTopicOfWhichAStreamsAppDies(t *testing.T) {
	sideBySide(t)
	w := rehearsal(t)
	w.prefix = "shop-"
	app := w.streamsApp()
	f := w.rehearse("--write", app...).exits(3).says("cannot start without @orders").advises("unknown rehearse/differs", "", "--write --yes")
	w.drafted("")

	w.contract("groups:" + w.advisedCommand(f.Fix, "groups:"))
	w.rehearse("--write --yes --idle 3s", app...).exits(0).says("state RUNNING")
	w.drafted(w.name("version: 1\n\ngroups:\n  @app:\n    topics: [@orders]\n")) // without the changelog, whose count follows the input's
}

func TestAStreamsGlobalTableCanBeDeclared(t *testing.T) {
	sideBySide(t)
	w := rehearsal(t)
	w.prefix = "shop-"
	app := append(w.streamsApp(), "global=rates")
	const group = "groups: {@app: {topics: [@orders]}}\n"
	w.contract(group)
	w.rehearse("--idle 3s", app...).exits(1).finds("error rehearse/differs rates").
		advises("error rehearse/differs rates", "no-group", "read_without_group: true")
	w.contract(group + "topics: {rates: {read_without_group: true, partitions: 2}}")
	w.rehearse("--idle 3s", app...).exits(0).says("state RUNNING")
}
