package repair

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/topicguard/topicguard/internal/base/mistake"
	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/base/retry"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/kafka"
	"github.com/topicguard/topicguard/internal/kafka/replay"
	"github.com/topicguard/topicguard/internal/model/cluster"
	"github.com/topicguard/topicguard/internal/state/compose"
	"github.com/topicguard/topicguard/internal/state/keytable"
	"github.com/topicguard/topicguard/internal/state/writegate"
	"github.com/topicguard/topicguard/internal/workflow/drill"
	"github.com/topicguard/topicguard/internal/workflow/repair/debezium"
)

// viaCommand is the publisher that --via-command gives.
const viaCommand = "command"

// A publisher hands missing and different keys to the owner's command, or to Debezium.
type publisher struct {
	k      *kafka.Client
	via    string
	signal contract.Signal
	o      Options
}

// A keyLine is one key for --keys and --via-command.
type keyLine struct {
	Topic string `json:"topic"`
	Rule  string `json:"rule"`
	Cause string `json:"cause"`
	// Key has the row's key columns by name.
	Key map[string]json.RawMessage `json:"key"`
}

func (p *plan) eachKey(ctx context.Context, onlyHanded bool, fn func(keytable.ID, cure) error) error {
	return keytable.Each(ctx, func(id keytable.ID) error {
		if c := p.keys.Values()[0]; c.handOver || !onlyHanded {
			return fn(id, c)
		}
		return nil
	}, p.keys)
}

func (p *plan) writeKeys(ctx context.Context, w io.Writer, topic string, onlyHanded bool) error {
	out := bufio.NewWriter(w)
	lines := json.NewEncoder(out)
	lines.SetEscapeHTML(false)
	err := p.eachKey(ctx, onlyHanded, func(_ keytable.ID, c cure) error {
		line := keyLine{topic, c.cause.Rule(), c.cause.ID(), map[string]json.RawMessage{}}
		for i, column := range p.decoders.KeyColumns() {
			line.Key[column.Name] = c.row.Cells[i]
		}
		return lines.Encode(line)
	})
	return cmp.Or(err, out.Flush())
}

// check finds out, before anything is written, whether the keys can be handed over.
func (p publisher) check(ctx context.Context, plan *plan, sides drill.Sides) error {
	if p.via != contract.ViaDebezium || plan.handed == 0 {
		return nil
	}
	topic := p.k.Read(ctx, cluster.Query{Topics: []string{p.signal.Topic}}).Topic(p.signal.Topic)
	switch {
	case topic.Absent():
		return mistake.Errorf("the topic %s of repair.signal does not exist", p.signal.Topic)
	case !topic.Present():
		return errors.New(topic.Exists.Why)
	}
	err := p.eachSignal(ctx, plan, sides, func(writegate.Change) error { return nil })
	if unknown, is := errors.AsType[compose.Unknown](err); is {
		return refuse("a key cannot be put in a signal: %s. Use --via-command", unknown.Why)
	}
	return err
}

func (p publisher) eachSignal(ctx context.Context, plan *plan, sides drill.Sides, send func(writegate.Change) error) error {
	columns := sides.Decoders.KeyColumns()
	var rows [][][]byte
	flush := func() error {
		key, value, err := debezium.Signal(p.signal, sides.Location.Kind, columns, rows)
		rows = nil
		if err != nil {
			return err
		}
		return send(writegate.Change{Key: key, Value: value}) // Debezium reads partition 0
	}
	err := plan.eachKey(ctx, true, func(_ keytable.ID, c cure) error {
		rows = append(rows, keytable.Clone(c.row, rowFields).Cells[:len(columns)])
		if len(rows) < debezium.BatchKeys {
			return nil
		}
		return flush()
	})
	if err != nil || rows == nil {
		return err
	}
	return flush()
}

// handOver asks for the keys, and waits while their records keep arriving.
func (p publisher) handOver(ctx context.Context, plan *plan, w *writer, sides drill.Sides) error {
	if plan.handed == 0 {
		return nil
	}
	w.written, w.arrived = map[keytable.ID]bool{}, 0
	err := plan.eachKey(ctx, true, func(id keytable.ID, _ cure) error {
		w.written[id] = false
		return nil
	})
	if err != nil {
		return err
	}
	w.done.Written = true
	if p.via == viaCommand {
		err = p.runCommand(ctx, plan, w.done.Topic)
	} else {
		err = p.sendSignals(ctx, plan, sides)
	}
	if err != nil {
		return err
	}
	p.o.Drill.Progress("waiting for " + phrase.Count(plan.handed, "key") + " to be published")
	defer func() { w.done.Republished += w.arrived }()
	for lastArrival := time.Now(); ; retry.Sleep(ctx, 100*time.Millisecond) {
		before := w.arrived
		if _, err := sides.Topic.Log.Advance(ctx, w.sinks); err != nil {
			return err
		}
		if w.arrived > before {
			lastArrival = time.Now()
		}
		if w.arrived == plan.handed || time.Since(lastArrival) > max(p.k.Timeout, p.o.Drill.Settle) {
			break
		}
	}
	if w.arrived < plan.handed {
		p.o.Drill.Progress(phrase.Count(plan.handed-w.arrived, "key") + " did not arrive: read the publisher's log, or wait longer with --timeout")
	}
	return nil
}

// commandFailed is the exit code of the owner's publisher.
type commandFailed int

func (code commandFailed) Error() string {
	return fmt.Sprintf("--via-command exited with %d", int(code))
}

func (p publisher) runCommand(ctx context.Context, plan *plan, topic string) error {
	keys, out := io.Pipe()
	var writing sync.WaitGroup
	writing.Go(func() { out.CloseWithError(plan.writeKeys(ctx, out, topic, true)) })
	code, err := p.o.Command(ctx, keys)
	_ = keys.Close() // for a command that has not read them all
	writing.Wait()
	if err == nil && code != 0 {
		return commandFailed(code)
	}
	return err
}

func (p publisher) sendSignals(ctx context.Context, plan *plan, sides drill.Sides) error {
	gate, err := writegate.Open(p.k, p.signal.Topic, writegate.Limit{})
	if err != nil {
		return err
	}
	defer gate.Close()
	return p.eachSignal(ctx, plan, sides, func(signal writegate.Change) error {
		if _, err := gate.WriteOne(ctx, replay.New(p.k, p.signal.Topic), signal); err != nil {
			return fmt.Errorf("writing to %s: %s", p.signal.Topic, kafka.Explain(err))
		}
		return nil
	})
}
