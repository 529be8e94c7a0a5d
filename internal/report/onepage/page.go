// Package onepage writes what a contract says of each topic as one page of Markdown.
package onepage

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/base/units"
	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/topicconfig"
	"github.com/topicguard/topicguard/internal/state/history"
)

const unstated = "not stated"

type page struct {
	markdown
	c *contract.Contract
	t *contract.Topic
}

// Markdown returns a topic's page. The history may be nil.
func Markdown(c *contract.Contract, t *contract.Topic, h *history.History, now time.Time) string {
	p := &page{c: c, t: t}
	p.heading(1, t.Name)
	if strings.TrimSpace(t.Description) != "" {
		p.paragraph(text(t.Description))
	}
	if t.IsSample {
		p.paragraph("This is a family. The page holds for every topic whose name matches.")
	}
	p.settings()
	if t.State != nil {
		p.meaning()
		p.retention(now)
	}
	p.consumers()
	p.disk()
	if t.State != nil {
		p.gates()
	}
	if t.State != nil && h != nil {
		p.lastDrill(h, now)
	}
	return p.String()
}

func (p *page) settings() {
	rows := [][]string{{"Owner", text(cmp.Or(p.t.Owner, unstated))}, {"Partitions", number(p.t.Partitions)}, {"Replicas", number(p.t.Replicas)}}
	for _, key := range p.t.Keys() {
		value, ok := p.t.Value(key)
		if value = topicconfig.Human(key, value); !ok {
			value = "invalid: " + p.t.Config[key].Invalid.Error()
		}
		rows = append(rows, []string{code(key), text(value)})
	}
	for _, key := range slices.Sorted(maps.Keys(p.t.Unset)) {
		rows = append(rows, []string{code(key), "unset, so the brokers' default"})
	}
	for _, policy := range p.c.Policies {
		if p.c.Covers(policy, p.t) {
			rows = append(rows, []string{"Policy", text(policy.Name)})
		}
	}
	p.table([]string{"Setting", "Declared"}, rows)
}

func number[N int | int64](n contract.Stated[N]) string {
	if !n.IsStated() {
		return unstated
	}
	return phrase.Number(n.Value)
}

func (p *page) consumers() {
	p.heading(2, "Consumers")
	var rows [][]string
	for _, g := range p.c.Groups {
		if g.MayRead(p.t) {
			rows = append(rows, []string{text(g.Name), text(cmp.Or(g.Owner, unstated)), string(g.Expect), number(g.MaxLag)})
		}
	}
	if rows == nil {
		p.paragraph("The contract declares none.")
		return
	}
	p.table([]string{"Group", "Owner", "Expected", "Most lag"}, rows)
}

func (p *page) disk() {
	p.heading(2, "Disk")
	bound := rules.DeclaredBound(p.t)
	if !bound.Known {
		p.paragraph("The contract gives no bound: " + text(bound.Why) + ".")
		return
	}
	line := "Retention plus one segment is " + size(bound.Value) + " for each replica of a partition"
	if partitions, replicas := p.t.Partitions, p.t.Replicas; partitions.IsStated() && replicas.IsStated() {
		n := int64(partitions.Value) * int64(replicas.Value)
		line += fmt.Sprintf(", and %s for all %s", size(bound.Value*float64(n)), phrase.Number(n))
	} else if partitions.IsStated() {
		line += fmt.Sprintf(", and %s for one replica of every partition", size(bound.Value*float64(partitions.Value)))
	}
	p.paragraph(line + ". Indexes, and what is written between two retention checks, come on top.")
}

func size(bytes float64) string { return units.RoughSize(int64(min(bytes, math.MaxInt64/2))) }
