package report

import (
	"cmp"
	"slices"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/model/finding"
)

// A topicClass is the topics with one keys_set.
type topicClass struct {
	Name, History string
	Count         int64
	Start, Share  float64
	Topics        folded[topicView]
}

type topicView struct {
	Name  string
	Level finding.Level // of its worst finding
	Rules string
}

func (r *Report) topicClasses() (classes []topicClass) {
	if r.snapshot == nil || !r.checks() && r.Steps == nil {
		return nil
	}
	worst, byClass := map[string]topicView{}, map[string][]topicView{}
	for _, s := range r.standings() {
		trouble := slices.DeleteFunc(s.findings, func(f finding.Finding) bool { return f.Level.Weight() < finding.Unknown.Weight() })
		if s.kind == "topic" && len(trouble) > 0 {
			f := slices.MaxFunc(trouble, func(a, b finding.Finding) int { return a.Level.Weight() - b.Level.Weight() })
			worst[s.name] = topicView{s.name, f.Level, phrase.List(distinct(trouble, ruleOf), 5)}
		}
	}
	for _, t := range r.Topics {
		class := cmp.Or(t.KeysSet, "n/a")
		if r.snapshot.Topic(t.Name).Absent() {
			class = "absent"
		}
		byClass[class] = append(byClass[class], cmp.Or(worst[t.Name], topicView{Name: t.Name}))
	}
	rows := slices.Concat([][2]string{{"n/a", "the contract declares no config"}}, r.origins(),
		[][2]string{{"unknown", "which keys are set was not observed"}, {"absent", "the topic does not exist"}})
	start := 0.0
	for _, row := range slices.Backward(rows) {
		if topics := byClass[row[0]]; topics != nil {
			slices.SortStableFunc(topics, func(a, b topicView) int { return b.Level.Weight() - a.Level.Weight() })
			share := float64(len(topics)) / float64(len(r.Topics))
			classes, start = append(classes, topicClass{row[0], row[1], int64(len(topics)), start, share, fold(topics, 24)}), start+share
		}
	}
	return classes
}
