package test

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// estateOf returns 50 families that take in half of the topics of bigShop, and 20 policies on all of them.
func (w *world) estateOf() string {
	var text strings.Builder
	text.WriteString("version: 1\nfamilies:\n")
	for i := range 50 {
		fmt.Fprintf(&text, "  '@t.{n}%02d': {owner: 'team-{n}', config: {segment.ms: 1d}}\n", i)
	}
	text.WriteString("policies:\n")
	asks := []string{"name: '[a-z0-9.-]+', declared: true", "partitions: {max: 64}, replicas: {min: 1}", "config: {retention.ms: {max: 90d}}",
		"config: {cleanup.policy: {in: [compact, delete]}, segment.bytes: {min: 1MiB}}", "required: [partitions, replicas]"}
	for i := range 20 {
		fmt.Fprintf(&text, "  p%d: {match: {topic: '@t.*'}, %s}\n", i, asks[i%len(asks)])
	}
	return w.name(text.String())
}

func TestFamiliesAndPoliciesAddNoRequestForEachTopic(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.bigShop(200)
	before := w.countRequests("check")
	w.write("estate.yaml", w.estateOf())
	if after := w.countRequests("check"); after > before+2 {
		t.Errorf("%d requests, and %d without them", after, before)
	}
}

func benchmarkEstate(b *testing.B) {
	w, _ := ownKafka(b)
	w.rest(w.bigShop(5000))
	estate := b.TempDir() + "/estate.yaml"
	w.must(os.WriteFile(estate, []byte(w.estateOf()), 0o600))
	contenders := map[string]func(){
		"plain":  func() { w.peakMiB("check", "-f", w.dir) },
		"estate": func() { w.peakMiB("check", "-f", w.dir, "-f", estate) },
	}
	inTurn(b, 5, contenders) // for Java's compiler
	s := inTurn(b, 21, contenders)
	b.ReportMetric(s["estate"], "s")
	b.ReportMetric(s["estate"]/s["plain"], "x-plain")
	b.ReportMetric(float64(w.countRequests("check -f "+w.dir+" -f "+estate)-w.countRequests("check")), "more-requests")
}
