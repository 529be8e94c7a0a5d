package report

import (
	"fmt"

	"github.com/topicguard/topicguard/internal/base/phrase"
)

// A Migration is where a key migration stands, and what one step found and did.
type Migration struct {
	Name  string `json:"name"`
	From  string `json:"from"`
	To    string `json:"to"`
	Stage string `json:"stage"`
	// Counts is nil where the step did not read the keys.
	Counts *Counts `json:"counts,omitempty"`
	// Writes is what a plan would write, and what another step wrote.
	Writes *Writes `json:"writes,omitempty"`
	// MinCompactionLag is the min.compaction.lag.ms that publishing beside a producer needs.
	MinCompactionLag int64  `json:"min_compaction_lag_ms,omitempty"`
	Backup           string `json:"backup,omitempty"`
	Gates            []Gate `json:"gates,omitempty"`
	// GatesLeft counts the gates that are unmet or unknown. Only status has it.
	GatesLeft *int `json:"gates_left,omitempty"`
	Planned   bool `json:"-"`
}

// Counts are the two sides before anything was written.
type Counts struct {
	OldKeys       int64  `json:"old_keys"`
	OldTombstones int64  `json:"old_tombstones"`
	Unmapped      int64  `json:"unmapped"`
	Collisions    int64  `json:"collisions"`
	Expected      int64  `json:"expected_keys"` // the new keys that the old ones give
	NewKeys       int64  `json:"new_keys"`
	NewTombstones int64  `json:"new_tombstones"`
	OldChecksum   string `json:"old_checksum,omitempty"`
	NewChecksum   string `json:"new_checksum,omitempty"`
	Exempt        int64  `json:"exempt"`
	InFlight      int64  `json:"in_flight"`
}

// Writes counts records by kind.
type Writes struct {
	Values     int64 `json:"values"`
	Tombstones int64 `json:"tombstones"`
	// Reemitted counts the producers' records that were written again because they had been overtaken.
	Reemitted int64 `json:"reemitted"`
}

// Add adds more to the counts.
func (w *Writes) Add(more Writes) {
	w.Values += more.Values
	w.Tombstones += more.Tombstones
	w.Reemitted += more.Reemitted
}

// Total counts them all.
func (w Writes) Total() int64 { return w.Values + w.Tombstones + w.Reemitted }

func (w Writes) String() string {
	text := phrase.Count(w.Values, "value") + " and " + phrase.Count(w.Tombstones, "tombstone")
	if w.Reemitted > 0 {
		text += ", and " + phrase.Count(w.Reemitted, "overtaken record") + " again"
	}
	return text
}

// A Gate is one condition of a migration.
type Gate struct {
	Name string `json:"name"`
	// State is observed, attested, unmet or unknown.
	State    string `json:"state"`
	Evidence string `json:"evidence"`
}

// progress says how many gates are left, so that a status which passes is not taken for a finished migration.
func (m *Migration) progress() []string {
	switch {
	case m == nil || m.GatesLeft == nil:
		return nil
	case *m.GatesLeft == 0:
		return []string{"all gates met"}
	}
	return []string{fmt.Sprintf("%d of %d gates left", *m.GatesLeft, len(m.Gates))}
}

func (p *page) migration(m *Migration) {
	if m == nil {
		return
	}
	p.paragraph()
	p.line("", fmt.Sprintf("%s: %s to %s; stage: %s", m.Name, m.From, m.To, m.Stage))
	if c := m.Counts; c != nil {
		p.line("  old      ", fmt.Sprintf("%s and %s, which give %s%s", phrase.Count(c.OldKeys, "live key"), phrase.Count(c.OldTombstones, "tombstone"),
			phrase.Count(c.Expected, "new key"), after("; checksum ", c.OldChecksum)))
		text := phrase.Count(c.NewKeys, "live key") + " and " + phrase.Count(c.NewTombstones, "tombstone") + after("; checksum ", c.NewChecksum)
		if c.Exempt > 0 {
			text += "; " + phrase.Number(c.Exempt) + " exempt, having moved ahead"
		}
		p.line("  new      ", text)
	}
	if m.Writes != nil && m.Planned {
		p.line("  to write ", m.Writes.String())
	} else if m.Writes != nil {
		p.line("  written  ", m.Writes.String())
	}
	if m.Backup != "" {
		p.line("  saved in ", m.Backup)
	}
	for _, g := range m.Gates {
		p.line(fmt.Sprintf("  %-9s%-12s", g.State, g.Name), g.Evidence)
	}
}

func after(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}
