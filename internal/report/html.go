package report

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/model/finding"
)

var (
	//go:embed html/*.html
	htmlFiles embed.FS
	//go:embed html/page.css
	htmlStyle string
	//go:embed html/page.js
	htmlScript string
)

// Policy is the page's Content-Security-Policy: its own style and script, and nothing else.
func Policy() string {
	hash := func(text string) string {
		// A browser hashes what it has parsed, and by then a Windows checkout's line ends are gone.
		sum := sha256.Sum256([]byte(strings.ReplaceAll(text, "\r\n", "\n")))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	return fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; img-src data:; base-uri 'none'; form-action 'none'", hash(htmlStyle), hash(htmlScript))
}

// The templates pass whatever is not their own words through t.
var htmlPage = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"t":       phrase.Printable,
		"advice":  adviceParts,
		"number":  phrase.Number[int64],
		"count":   phrase.Count[int],
		"seconds": seconds,
		"example": example,
		"clock":   func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") },
		"percent": func(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) },
	}).ParseFS(htmlFiles, "html/*.html"))
})

// adviceParts splits text so that every second part is what stood between backticks.
func adviceParts(text string) [][2]string {
	parts := strings.Split(phrase.Printable(text), "`")
	if len(parts)%2 == 0 {
		return [][2]string{{phrase.Printable(text)}}
	}
	var pairs [][2]string
	for parts = append(parts, ""); len(parts) > 0; parts = parts[2:] {
		pairs = append(pairs, [2]string(parts))
	}
	return pairs
}

// A view is a report as its page shows it.
type view struct {
	*Report
	Policy  string
	Style   template.CSS
	Script  template.JS
	Live    bool
	Made    time.Time
	Outcome finding.Verdict
	Summary string
	Remarks []remark

	Trouble, Asides            []storyView
	StepCohorts, ChangeCohorts folded[cohortView]
	Approvals                  []string
	Classes                    []topicClass
	Coverage                   *coverageView
	Disk                       *diskView
	States                     []stateView
	Readers, Notes             []string // of a probe
}

// HTML writes one page that needs no network, and reads in full without its script.
func HTML(w io.Writer, r *Report, style Style) error {
	v := view{
		Report: r, Policy: Policy(), Style: template.CSS(htmlStyle), Script: template.JS(htmlScript), Live: style.Live,
		Made: r.made, Outcome: r.outcome(), Summary: Summary(r), Remarks: r.remarks(),
		StepCohorts:   cohortViews(cohorts(stepPairs(r.Steps)), math.MaxInt),
		ChangeCohorts: cohortViews(cohorts(changePairs(r.Changes)), math.MaxInt), Approvals: approvalLines(r.Steps),
		Classes: r.topicClasses(), Coverage: r.coverage(), Disk: r.disk(), States: r.states(),
	}
	for _, s := range r.stories(math.MaxInt) {
		if shown := (storyView{s, cohortViews(s.Cohorts, 6)}); s.Aside {
			v.Asides = append(v.Asides, shown)
		} else {
			v.Trouble = append(v.Trouble, shown)
		}
	}
	if r.Probe != nil {
		v.Readers, v.Notes = probeReaders(r.Probe), probeNotes(r.Probe)
	}
	out := bufio.NewWriter(w)
	return cmp.Or(htmlPage().ExecuteTemplate(out, "page.html", v), out.Flush())
}

// A folded list shows its start, and the rest when it is opened.
type folded[T any] struct{ Shown, Rest []T }

func fold[T any](items []T, n int) folded[T] {
	if len(items)-2 <= n { // not worth a click
		return folded[T]{Shown: items}
	}
	return folded[T]{items[:n], items[n:]}
}

// More counts what is folded away.
func (f folded[T]) More() string { return phrase.Number(len(f.Rest)) + " more" }

type storyView struct {
	story
	Said folded[cohortView]
}

type cohortView struct {
	Names folded[string]
	Lines []remark
}

func cohortViews(all []*cohort, shown int) folded[cohortView] {
	views := make([]cohortView, len(all))
	for i, c := range all {
		views[i] = cohortView{fold(c.Subjects(), 10), c.Lines()}
	}
	return fold(views, shown)
}
