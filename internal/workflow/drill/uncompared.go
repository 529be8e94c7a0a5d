package drill

import (
	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/model/finding"
)

func (g *gates) judgeUncompared(columns []string) {
	if columns != nil {
		message := "no field is compared with " + phrase.Count(len(columns), "column") + " of the source: " + phrase.List(columns, 20)
		g.add(rules.DrillUncompared, finding.Finding{Message: message})
	}
}
