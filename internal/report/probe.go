package report

import (
	"fmt"
	"strings"

	"github.com/topicguard/topicguard/internal/base/phrase"
)

// A Probe is what was written under a topic's reserved key, and what each reader made of it.
type Probe struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	// Measured is where the delays end: at the user's "consumer", or at the "broker".
	Measured string      `json:"measured"`
	Steps    []ProbeStep `json:"steps"`
	// Deletes counts those that arrived, and P95Seconds is over them.
	Deletes    int     `json:"deletes"`
	P95Seconds float64 `json:"tombstone_p95_seconds"`
	// Deleted is whether the probe left its key deleted.
	Deleted bool `json:"left_deleted"`
}

// A ProbeStep is one record that a probe wrote.
type ProbeStep struct {
	Name   string `json:"step"`
	Offset int64  `json:"offset"`
	// Readers says "ok" or "wrong" of each one that was observed: live, resumed, bootstrap and consumer.
	// The consumer is only "present" after a step that changes the value, which it does not show.
	Readers map[string]string `json:"readers"`
	// Seconds is how long the step took to arrive, where that can be seen.
	Seconds float64 `json:"seconds,omitempty"`
}

func (probe *Probe) readers() []string {
	if probe.Measured == "consumer" {
		return []string{"live", "resumed", "bootstrap", "consumer"}
	}
	return []string{"live", "resumed", "bootstrap"}
}

func (probe *Probe) notes() (notes []string) {
	if probe.Deletes > 0 {
		notes = append(notes, fmt.Sprintf("Delay over %s: p95 %s.", phrase.Count(probe.Deletes, "delete"), seconds(probe.P95Seconds)))
	}
	if probe.Measured != "consumer" {
		notes = append(notes, "Only the broker path was measured. Set probe.observe to test your own consumer.")
	}
	if probe.Deleted {
		notes = append(notes, "The key is left deleted in the topic.")
	}
	return notes
}

func (p *page) probe(probe *Probe) {
	if probe == nil {
		return
	}
	readers := probe.readers()
	p.paragraph()
	p.line("", fmt.Sprintf("%s, partition %d", probe.Topic, probe.Partition))
	p.probeRow("step", readers, "delay")
	for _, step := range probe.Steps {
		cells, delay := make([]string, len(readers)), ""
		for i, reader := range readers {
			if cells[i] = step.Readers[reader]; cells[i] == "" {
				cells[i] = "unknown"
			}
		}
		if step.Seconds > 0 {
			delay = seconds(step.Seconds)
		}
		p.probeRow(step.Name, cells, delay)
	}
	p.paragraph()
	for _, note := range probe.notes() {
		p.line("", note)
	}
}

func (p *page) probeRow(step string, cells []string, delay string) {
	row := fmt.Sprintf("%-17s", step)
	for _, cell := range cells {
		row += fmt.Sprintf("%-11s", cell)
	}
	p.line("  ", strings.TrimSpace(row+delay))
}
