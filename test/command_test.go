package test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topicguard/topicguard/internal/cli"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/report"
)

func (w *world) name(text string) string { return strings.ReplaceAll(text, "@", w.prefix) }

func (w *world) path(file string) string { return filepath.Join(w.dir, file) }

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) write(file, text string) string {
	w.must(os.WriteFile(w.path(file), []byte(text), 0o600))
	return w.path(file)
}

func (w *world) has(file string) bool {
	_, err := os.Stat(w.path(file))
	return err == nil
}

func (w *world) contract(text string) { w.write("topicguard.yaml", "version: 1\n"+w.name(text)) }

// A stream takes writes from topicguard and from a command that it wraps at once, as a file does.
type stream struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (s *stream) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

type result struct {
	w              *world
	exit           int
	stdout, stderr string
	report.Report
}

// run runs a command line, split at spaces, and decodes its JSON report.
func (w *world) run(line string, opts ...kgo.Opt) result {
	return w.runArgs(w.Context(), opts, strings.Fields(w.name(line))...)
}

func (w *world) runArgs(ctx context.Context, opts []kgo.Opt, args ...string) result {
	var stdout, stderr stream
	r := result{w: w}
	r.exit = cli.Run(ctx, cli.System{Stdin: strings.NewReader(""), Stdout: &stdout, Stderr: &stderr, ClientOptions: opts, Getenv: func(name string) string {
		if name == "TOPICGUARD_FORMAT" {
			return "json"
		}
		return w.env[name]
	}}, args...)
	r.stdout, r.stderr = stdout.text.String(), stderr.text.String()
	if strings.HasPrefix(r.stdout, "{\n  \"schema\"") {
		if err := json.Unmarshal(stdout.text.Bytes(), &r.Report); err != nil {
			w.Errorf("%v in %s", err, r.stdout)
		}
		r.checkAdvice()
	}
	return r
}

// process returns the command as a process of its own.
func (w *world) process(args ...string) *exec.Cmd {
	self, err := os.Executable()
	w.must(err)
	cmd := exec.CommandContext(w.Context(), self, args...)
	cmd.Env = append(os.Environ(), "TEST_AS_COMMAND=1")
	for name, value := range w.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

func (r result) String() string {
	return fmt.Sprintf("exit %d\n%s\n%s", r.exit, r.stdout[:min(len(r.stdout), 6000)], r.stderr)
}

func (r result) exits(code int) result {
	r.w.Helper()
	if r.exit != code {
		r.w.Fatalf("want exit %d, got %s", code, r)
	}
	return r
}

// brief words a finding as "level rule group topic key partitions", with "@" for the prefix.
func (r result) brief(f finding.Finding) string {
	words := strings.Join(strings.Fields(fmt.Sprintln(f.Level, f.Rule, f.Group, f.Topic, f.Key)), " ")
	if f.Partitions != nil {
		words += fmt.Sprint(" ", f.Partitions)
	}
	return strings.ReplaceAll(words, r.w.prefix, "@")
}

func (r result) briefs(levels ...finding.Level) []string {
	var briefs []string
	for _, f := range r.Findings {
		if slices.Contains(levels, f.Level) {
			briefs = append(briefs, r.brief(f))
		}
	}
	slices.Sort(briefs)
	return briefs
}

// finds asserts that the errors and unknowns are exactly these.
func (r result) finds(want ...string) result {
	r.w.Helper()
	slices.Sort(want)
	if got := r.briefs(finding.Error, finding.Unknown); !slices.Equal(got, want) {
		r.w.Fatalf("want findings\n  %s\ngot\n  %s\n%s", strings.Join(want, "\n  "), strings.Join(got, "\n  "), r)
	}
	return r
}

// finding returns the one with that brief.
func (r result) finding(brief string) finding.Finding {
	r.w.Helper()
	for _, f := range r.Findings {
		if r.brief(f) == brief {
			return f
		}
	}
	r.w.Fatalf("no finding %q in %s", brief, r)
	return finding.Finding{}
}

// takes asserts the steps, each as "status action topic key", where "held" stands for the status of a held one.
func (r result) takes(want ...string) result {
	r.w.Helper()
	var got []string
	for _, s := range r.Steps {
		if s.Held {
			s.Status = "held"
		}
		got = append(got, strings.TrimSpace(strings.ReplaceAll(fmt.Sprintln(s.Status, s.Action, s.Topic, s.Key), r.w.prefix, "@")))
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		r.w.Fatalf("want steps\n  %s\ngot\n  %s\n%s", strings.Join(want, "\n  "), strings.Join(got, "\n  "), r)
	}
	return r
}

func (r result) says(texts ...string) result {
	r.w.Helper()
	for _, text := range texts {
		if !strings.Contains(strings.Join(strings.Fields(r.stdout+r.stderr), " "), r.w.name(text)) {
			r.w.Fatalf("the output lacks %q: %s", text, r)
		}
	}
	return r
}

func (w *world) contains(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if !strings.Contains(text, w.name(part)) {
			w.Errorf("no %q in\n%s", part, text[max(0, len(text)-6000):])
		}
	}
}
