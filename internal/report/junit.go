package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/model/finding"
)

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
}

type junitSuite struct {
	junitCounts
	Skipped   int         `xml:"skipped,attr"`
	Timestamp string      `xml:"timestamp,attr"`
	Cases     []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string       `xml:"classname,attr"`
	Name    string       `xml:"name,attr"`
	File    string       `xml:"file,attr,omitempty"`
	Failure *junitResult `xml:"failure"`
	Error   *junitResult `xml:"error"`
	Skipped *junitResult `xml:"skipped"`
	Out     string       `xml:"system-out,omitempty"`
}

type junitResult struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// JUnit writes one test for the verdict, and one for each subject. An unknown that
// could have failed the run is an error, since CI systems count a skipped test as green.
func JUnit(w io.Writer, r *Report, style Style) error {
	class := "topicguard." + strings.ReplaceAll(r.Command, " ", ".")
	verdict := junitCase{Class: class, Name: "verdict", Out: junitText(strings.Split(r.figures(style), "\n")...)}
	verdict.conclude(r.outcome(), string(r.outcome()), strings.Join(r.headline(), ". "), r.headline())
	suite := junitSuite{Timestamp: r.made.UTC().Format("2006-01-02T15:04:05"), Cases: []junitCase{verdict}}
	standings := r.standings()
	slices.SortFunc(standings, func(a, b *standing) int { return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.name, b.name)) })
	for _, s := range standings {
		suite.Cases = append(suite.Cases, s.junit(class, r.FailOn, style))
	}
	suite.Name, suite.Tests = "topicguard "+r.Command, len(suite.Cases)
	for _, c := range suite.Cases {
		switch {
		case c.Failure != nil:
			suite.Failures++
		case c.Error != nil:
			suite.Errors++
		case c.Skipped != nil:
			suite.Skipped++
		}
	}
	data, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		junitCounts
		Suite junitSuite `xml:"testsuite"`
	}{junitCounts: suite.junitCounts, Suite: suite}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, data)
	}
	return err
}

func (s *standing) junit(class string, failOn finding.Level, style Style) junitCase {
	c := junitCase{Class: class + "." + s.kind, Name: junitText(s.name)}
	var lines []string
	slices.SortStableFunc(s.findings, func(a, b finding.Finding) int { return urgency(b, failOn) - urgency(a, failOn) })
	for _, f := range s.findings {
		lines = append(lines, fmt.Sprintf("%s %s: %s", f.Level, f.Rule, withCertainty(f))+after("; waived: ", f.Waiver))
		for _, e := range f.Examples {
			lines = append(lines, "  - "+example(e))
		}
		if file := style.locate(f.File); file != "" {
			c.File, lines = cmp.Or(c.File, junitText(file)), append(lines, fmt.Sprintf("  at %s:%d", file, f.Line))
		}
	}
	for _, step := range s.steps {
		lines = append(lines, StepLine(step))
	}
	blocking := slices.DeleteFunc(slices.Clone(s.findings), func(f finding.Finding) bool { return urgency(f, failOn) == 0 })
	for _, group := range groupBy(blocking, ruleOf) {
		lines = append(lines, "", group[0].Rule+after(": ", group[0].Why), "Fix: "+strings.Join(distinct(group, fixOf), " "))
	}
	skip := func(why string) { c.Skipped, c.Out = &junitResult{Message: why}, junitText(lines...) }
	switch verdict := s.verdict(failOn); {
	case verdict != finding.Pass:
		c.conclude(verdict, cmp.Or(strings.Join(distinct(blocking, ruleOf), ","), "step"), cmp.Or(Obstacle(blocking, failOn), lines[0]), lines)
	case s.pending():
		skip("a change is planned, and not yet made")
	case slices.ContainsFunc(s.findings, func(f finding.Finding) bool { return f.Level == finding.Unknown }):
		skip("a rule that could not have failed the run was not judged")
	case !s.judged:
		skip("only noted")
	default:
		c.Out = junitText(lines...)
	}
	return c
}

func urgency(f finding.Finding, failOn finding.Level) int {
	switch {
	case f.Fails(failOn):
		return 2
	case f.MayFail(failOn):
		return 1
	}
	return 0
}

func (c *junitCase) conclude(verdict finding.Verdict, kind, message string, lines []string) {
	result := &junitResult{Message: junitText(message), Type: kind, Text: junitText(lines...)}
	switch verdict {
	case finding.Pass:
		c.Out = strings.TrimSpace(result.Text + "\n\n" + c.Out)
	case finding.Fail:
		c.Failure = result
	default:
		c.Error = result
	}
}

// junitText also breaks the marker by which Jenkins and GitLab attach a file that a test's output names.
func junitText(lines ...string) string {
	return strings.ReplaceAll(printableLines(lines), "[[", `[\x5b`)
}

func printableLines(lines []string) string {
	safe := make([]string, len(lines))
	for i, line := range lines {
		safe[i] = phrase.Printable(line)
	}
	return strings.Join(safe, "\n")
}
