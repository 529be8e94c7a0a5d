//go:build unix

package test

import (
	"os/exec"
	"testing"
	"time"
)

const springContract = `topics: {"@orders": {partitions: 3}}
groups: {"@billing": {topics: ["@orders"]}}`

func (w *world) spring(flags ...string) *exec.Cmd {
	args := w.springApp(append(flags, "--spring.kafka.bootstrap-servers="+w.addr, "--shop.prefix="+w.prefix, "--shop.session-timeout-ms=2000")...)
	return exec.CommandContext(w.Context(), args[0], args[1:]...)
}

// springConsumer starts the app as a consumer only, and waits until it holds a partition.
func (w *world) springConsumer() (kill func()) {
	cmd := w.spring("--shop.owner=false")
	w.must(cmd.Start())
	kill = func() { _ = cmd.Process.Kill(); _ = cmd.Wait() } // it ends by being killed
	w.Cleanup(kill)
	w.eventually("the consumer holds a partition", func() bool {
		groups, err := w.admin.DescribeGroups(w.Context(), w.name("@billing"))
		return err == nil && len(groups.AssignedPartitions()) > 0
	})
	return kill
}

func (w *world) consumerFirstOwnerSecond() {
	w.springConsumer()
	if out, err := w.spring("--shop.consumer=false").CombinedOutput(); err != nil {
		w.Fatalf("%v: %s", err, out)
	}
}

func TestSpringInTheUnluckyOrderEndsBlind(t *testing.T) {
	sideBySide(t)
	onReal(t, func(w *world) {
		w.contract(springContract)
		w.consumerFirstOwnerSecond()
		w.run("check").exits(1).finds("error group/unassigned @billing @orders [1 2]")
	})
}

func TestSpringInTheSameOrderEndsCleanUnderDeploy(t *testing.T) {
	sideBySide(t)
	onReal(t, func(w *world) {
		w.contract(springContract)
		w.during("deploy --yes --interval 200ms", w.consumerFirstOwnerSecond).exits(0).takes("done create @orders")
		w.run("check").exits(0).finds()
	})
}

func TestDeployNamesSpringAsTheOneThatChangesATopic(t *testing.T) {
	sideBySide(t)
	onReal(t, func(w *world) {
		w.contract(`topics: {"@orders": {partitions: 3, config: {retention.ms: 7d}}}`)
		deploy := func(modify string) result {
			app := w.spring("--shop.consumer=false", "--shop.retention=3d", "--spring.kafka.admin.modify-topic-configs="+modify)
			return w.during("deploy --yes", func() { w.succeeds(app) }).exits(0)
		}
		deploy("true").advises("warning config/drift @orders retention.ms", "", "spring.kafka.admin.modify-topic-configs=false")
		deploy("false").takes().silentOn("config/drift")
	})
}

func TestGuardFailsARunInWhichSpringWasGone(t *testing.T) {
	sideBySide(t)
	onReal(t, func(w *world) {
		w.contract(springContract)
		w.run("apply --yes").exits(0)
		kill := w.springConsumer()
		r := w.guarded("--grace 1s", func() {
			kill()
			time.Sleep(4 * time.Second) // the session timeout, the grace, and a second
			w.springConsumer()
		}).exits(1).finds("error group/unassigned @billing @orders [0 1 2]")
		if r.span("error group/unassigned").Ongoing {
			w.Error("the consumer was not back at the end")
		}
		w.run("check").exits(0)
	})
}
