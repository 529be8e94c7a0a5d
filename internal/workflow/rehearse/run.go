// Package rehearse runs an app against an embedded broker, and records what it declares and reads.
package rehearse

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/topicguard/topicguard/internal/base/child"
	"github.com/topicguard/topicguard/internal/base/units"
	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/kafka/embedded"
)

// Options say how to rehearse.
type Options struct {
	Contract *contract.Contract // the whole of it; empty if there is none
	Owners   []string           // whom the app stands for; nil for everyone
	Race     bool
	Timeout  time.Duration // how long the app has to declare its first thing
	Idle     time.Duration // and each one after that
	Progress func(string)

	isRerun bool
}

// variables get the broker's address. Spring's settings for each kind of client
// beat its general one, and would otherwise lead the app to a real cluster.
var variables = []string{
	"BOOTSTRAP_SERVERS", "KAFKA_BOOTSTRAP_SERVER", "KAFKA_BOOTSTRAP_SERVERS", "KAFKA_BROKER", "KAFKA_BROKERS",
	"SPRING_KAFKA_BOOTSTRAP_SERVERS", "SPRING_KAFKA_CONSUMER_BOOTSTRAP_SERVERS", "SPRING_KAFKA_PRODUCER_BOOTSTRAP_SERVERS",
	"SPRING_KAFKA_STREAMS_BOOTSTRAP_SERVERS", "SPRING_CLOUD_STREAM_KAFKA_BINDER_BROKERS", "TOPICGUARD_BOOTSTRAP_SERVER",
}

// Run runs the app until it exits or falls idle. The exit code is nil if the app had to be stopped.
func Run(ctx context.Context, app child.Command, o Options) (*rules.Recording, *int, error) {
	t, err := runOnce(ctx, app, o, o.foreign())
	if err == nil {
		t, err = t.withMissed(ctx, app, o)
	}
	if err == nil && !o.Race && t.Cut == "" {
		err = t.addHidden(ctx, app, o)
	}
	return t.Recording, t.exit, err
}

// An appRun is one run of the app.
type appRun struct {
	*rules.Recording
	exit *int
	// found has the topics that the app looked for, and that had been created for it.
	found []string
	// missed has the topics that it asked for in vain, and then neither created nor used.
	missed []string
}

func runOnce(ctx context.Context, app child.Command, o Options, seeds []string) (appRun, error) {
	b, err := embedded.Start(0, embedded.WithClusterID(cmp.Or(o.Contract.Cluster.ID.Value, embedded.ClusterID)))
	if err != nil {
		return appRun{}, fmt.Errorf("starting the embedded broker: %w", err)
	}
	defer b.Close()
	r := newRecorder(b, o)
	r.seed(seeds)
	b.Tap(r.tap)
	o.Progress("rehearsing against an embedded broker at " + b.Addr)
	p, err := child.Start(ctx, pointedAt(b.Addr, app))
	if err != nil {
		return appRun{}, fmt.Errorf("starting the app: %w", err)
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	exited := make(chan int, 1)
	go func() { exited <- p.Wait(running) }()

	silence := r.await(ctx, p)
	t := r.recorded() // before the stop: what an app tears down on its way out is no declaration
	stop()
	code := <-exited
	p.Sweep()
	switch {
	case ctx.Err() != nil:
		return appRun{}, ctx.Err()
	case silence != "":
		o.Progress("stopped the app, which had declared " + silence)
		return t, nil
	case code != 0 && t.Cut == "":
		t.Cut = fmt.Sprintf("the app exited with %d, so it may not have done all that it would", code)
		t.CutFix = "See the app's own output for why it failed."
	}
	t.exit = &code
	return t, nil
}

func pointedAt(addr string, app child.Command) child.Command {
	args := make([]string, len(app.Args))
	for i, arg := range app.Args {
		args[i] = strings.ReplaceAll(arg, "{broker}", addr)
	}
	app.Args = args
	for _, name := range variables {
		app.Env = append(app.Env, name+"="+addr)
	}
	return app
}

// await returns when the rehearsal is over. If the app's silence ended it, that is worded.
func (r *recorder) await(ctx context.Context, p *child.Process) (silence string) {
	for patience, what := r.Timeout, "nothing"; ; patience, what = r.Idle, "nothing new" {
		select {
		case <-r.news:
		case <-p.Done():
			return ""
		case <-ctx.Done():
			return ""
		case <-time.After(patience):
			return what + " for " + units.Duration(patience.Milliseconds())
		}
	}
}
