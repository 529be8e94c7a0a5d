package onepage

import (
	"bytes"
	"html"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"github.com/topicguard/topicguard/internal/contract"
)

func pageOf(t *testing.T, yaml string) string {
	t.Helper()
	c, err := contract.Parse([]contract.File{{Name: "c.yaml", Data: []byte("version: 1\n" + yaml)}})
	if err != nil {
		t.Fatal(err)
	}
	return Markdown(c, c.Topics[0], nil, time.Now())
}

func TestThePageWorksOutTheContractsFigures(t *testing.T) {
	const away = "state: {tombstones: {downtime: 1d, bootstrap: 2h, recovery: 22h}}"
	for yaml, texts := range map[string][]string{
		"topics: {t: {partitions: 4, replicas: 3, config: {retention.bytes: 3GiB, segment.bytes: 1GiB}}}": {"is 4GiB for each replica", "48GiB for all 12"},
		"topics: {t: {config: {cleanup.policy: compact}}}":                                                {"gives no bound: it is compact-only", "The contract declares none."},
		"topics: {t: {config: {delete.retention.ms: 5d}, " + away + "}}":                                  {"| Sum | 2d |", "| Margin | 3d, at 2.5 times the sum |"},
		"topics: {t: {config: {delete.retention.ms: 95h}, " + away + "}}":                                 {"at 1.9 times the sum", "**warning** `state/tombstone-margin`"},
		"topics: {t: {" + away + "}}":                                                                     {"1d (not declared: Kafka's default)", "none: 1d short"},
		"topics: {t: {}}\ngroups: {g: {topics: [t], max_lag: 1000}, other: {topics: [u]}}":                {"| g | not stated | running | 1,000 |\n\n## Disk"},
	} {
		page := pageOf(t, yaml)
		for _, text := range texts {
			if !strings.Contains(page, text) {
				t.Errorf("the page of %s lacks %q:\n%s", yaml, text, page)
			}
		}
	}
}

// goldmark stands for GitHub.
func TestAUsersWordsAreShownAndNeverActedOn(t *testing.T) {
	for _, words := range []string{
		"<script>x</script>", "[a](https://example.com)", "www.example.com", "a | b", "*a* _b_ ~~c~~ `d`", "# a", "- a", "1. a", "&amp;", `a\`,
	} {
		page := pageOf(t, "topics: {t: {description: "+strconv.Quote(words)+", owner: "+strconv.Quote(words)+"}}")
		var out bytes.Buffer
		if err := goldmark.New(goldmark.WithExtensions(extension.GFM)).Convert([]byte(page), &out); err != nil {
			t.Fatal(err)
		}
		shown := html.EscapeString(words)
		if !strings.Contains(out.String(), "<p>"+shown+"</p>") || !strings.Contains(out.String(), "<td>"+shown+"</td>") {
			t.Errorf("%q is rendered as\n%s", words, &out)
		}
	}
}
