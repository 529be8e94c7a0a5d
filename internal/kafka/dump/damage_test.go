package dump_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/topicguard/topicguard/internal/kafka/dump"
	"github.com/topicguard/topicguard/internal/model/cluster"
)

// checkNothingFalse fails if got claims what the truth does not, or calls a
// list whole that lacks something.
func checkNothingFalse(t *testing.T, what string, got, truth *cluster.Snapshot, overridesCanBeTold bool) {
	t.Helper()
	within := func(name string, part, all *claims, prefix string) {
		t.Helper()
		for _, claim := range *part {
			if strings.HasPrefix(claim, prefix) && !slices.Contains(*all, claim) {
				t.Fatalf("%s: %s: %s\nis not in %s", what, name, claim, all)
			}
		}
	}
	for name, topic := range got.Topics {
		has, wants := topicClaims(topic), topicClaims(truth.Topic(name))
		within(name, has, wants, "")
		if topic.Effective.Whole {
			within(name, wants, has, "inherited:")
		}
		if topic.Overrides.Whole && overridesCanBeTold {
			within(name, wants, has, "set:")
		}
	}
	for name, group := range got.Groups {
		has, wants := groupClaims(group), groupClaims(truth.Group(name))
		within(name, has, wants, "")
		if group.Assignments.Whole {
			within(name, wants, has, "held:")
		}
		for topic, positions := range group.Positions {
			for id, p := range positions {
				if want := truth.Group(name).Positions[topic][id]; p.Committed != want.Committed || p.End.Value != want.End.Value {
					t.Fatalf("%s: %s is at %v on %s/%d, not %v", what, name, p, topic, id, want)
				}
			}
		}
	}
}

func TestCutAtEveryByte(t *testing.T) {
	for name, text := range fixtures(t) {
		truth := read(t, text+"\n$\n")
		for n := range len(text) {
			got, err := dump.Read(inputs(text[:n])...)
			if err != nil {
				if strings.Contains(strings.TrimLeft(text[:n], "\n"), "\n") {
					t.Fatalf("%s is refused when cut at %d, past its first line: %v", name, n, err)
				}
				continue
			}
			// Nothing shows that a block without --all was cut between two lines.
			canBeTold := !strings.HasSuffix(name, "dynamic") || !strings.HasSuffix(text[:n], "}\n")
			checkNothingFalse(t, fmt.Sprintf("%s cut at %d", name, n), got, truth, canBeTold)
		}
	}
}

func TestLinesElided(t *testing.T) {
	for name, text := range fixtures(t) {
		text += "\n$\n"
		truth, lines := read(t, text), strings.SplitAfter(text, "\n")
		for from := range lines {
			for _, length := range []int{1, 2, 5, 37} {
				short := strings.Join(lines[:from], "") + "...\n" + strings.Join(lines[min(from+length, len(lines)):], "")
				if got, err := dump.Read(inputs(short)...); err == nil {
					checkNothingFalse(t, fmt.Sprintf("%s without %d lines from %d", name, length, from), got, truth, true)
				}
			}
		}
	}
}

func TestWrappedAtEveryWidth(t *testing.T) {
	for name, text := range fixtures(t) {
		text += "\n$\n"
		truth := read(t, text)
		for width := 40; width <= 200; width++ {
			var wrapped strings.Builder
			for line := range strings.Lines(text) {
				for ; len(line) > width+1; line = line[width:] {
					wrapped.WriteString(line[:width] + "\n")
				}
				wrapped.WriteString(line)
			}
			if got, err := dump.Read(inputs(wrapped.String())...); err == nil {
				checkNothingFalse(t, fmt.Sprintf("%s wrapped at %d", name, width), got, truth, true)
			}
		}
	}
}
