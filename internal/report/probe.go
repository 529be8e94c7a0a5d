package report

import (
	"fmt"
	"strings"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/model/outcome"
)

func probeReaders(probe *outcome.Probe) []string {
	if probe.Measured == "consumer" {
		return []string{"live", "resumed", "bootstrap", "consumer"}
	}
	return []string{"live", "resumed", "bootstrap"}
}

func probeNotes(probe *outcome.Probe) (notes []string) {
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

func (p *page) probe(probe *outcome.Probe) {
	if probe == nil {
		return
	}
	readers := probeReaders(probe)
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
	for _, note := range probeNotes(probe) {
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
