package test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/topicguard/topicguard/internal/base/fileio"
	"github.com/topicguard/topicguard/internal/report"
)

func TestAnEmptyNameIsAWrongCall(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.stateTopic(1)
	w.state("")
	for command, flags := range map[string]string{
		"drill @s": "source history export differences rebuild key-format envelope env file only command-config bootstrap-server topic",
		"check":    "history from write-waivers owner tunnel",
		"docs":     "history",
	} {
		for flag := range strings.FieldsSeq(flags) {
			w.runArgs(t.Context(), nil, append(strings.Fields(w.name(command)), "--"+flag, "")...).exits(2).says("--" + flag + " is empty")
		}
	}
	w.runArgs(t.Context(), nil, "drill", "").exits(2).says("an argument is empty")
	w.runArgs(t.Context(), nil, "plan", "--skip", "", "--allow", "").exits(0)
}

func TestAPasswordInTheWrongPlaceReachesNoOutput(t *testing.T) {
	sideBySide(t)
	const password = `hunter2`
	w := fakeWorld(t)
	w.stateTopic(1)
	w.put("a=1")
	out := t.TempDir()
	for format := range report.Formats {
		flags := fmt.Sprintf(" --timeout 1s --format %s --report %[1]s=%s --history %s", format, filepath.Join(out, format), filepath.Join(out, "history"))
		for _, url := range []string{"://u:" + password + "@h/t", `://u:a"<&_*` + password + "@h", "://h/db?password=" + password} {
			for declared, line := range map[string]string{
				"":                                   "drill @s --source kafka" + url,
				" ":                                  "drill postgres" + url,
				"  ":                                 "drill @s --sorce=postgres" + url,
				"   ":                                "check -f postgres" + url,
				"source: {url:postgres" + url + "}":  "drill @s",
				"source: {url: 'kafka" + url + "'}":  "drill @s",
				"key: {format: 'mysql" + url + "'} ": "check",
			} {
				// The helpers would take the @ of a URL for the prefix.
				w.write("topicguard.yaml", w.name(`{version: 1, topics: {"@s": {state: {`)+declared+"}}}}")
				r := w.runArgs(t.Context(), nil, strings.Fields(strings.Replace(line, "@s", w.name("@s"), 1)+flags)...)
				if r.exit == 0 || strings.Contains(r.stdout+r.stderr, password) {
					t.Fatalf("%s, with {%s}: %s", line+flags, declared, r)
				}
				w.must(filepath.WalkDir(out, func(path string, _ fs.DirEntry, err error) error {
					if data, _ := os.ReadFile(path); strings.Contains(path+string(data), password) {
						t.Fatalf("%s leaves the password in %s", line, path)
					}
					return err
				}))
			}
		}
	}
}

func TestDifferencesHoldNoControlCharacters(t *testing.T) {
	sideBySide(t)
	w := fakeWorld(t)
	w.stateTopic(1)
	w.put("a\u202e\u009bb=1")
	w.rows("db", "c=1")
	w.state(plainSource)
	w.drill("--show-data --differences " + w.path("found.jsonl"))
	found, err := os.ReadFile(w.path("found.jsonl"))
	if err != nil || !strings.Contains(string(found), `a\u202e\u009bb`) {
		t.Errorf("%q, %v", found, err)
	}
}

func TestNoUnfinishedFileOutlastsTheNextRun(t *testing.T) {
	sideBySide(t)
	if runtime.GOOS == "windows" {
		return
	}
	w := fakeWorld(t)
	w.stateTopic(1)
	var specs []string
	for i := range 5000 {
		specs = append(specs, fmt.Sprint(i, "=1"))
	}
	w.put(specs...)
	w.rows("db", specs[1:]...)
	w.state(plainSource)
	hidden := func() []string {
		names, err := filepath.Glob(w.path(".topicguard-*"))
		w.must(err)
		return names
	}

	closed, pipe, err := os.Pipe()
	w.must(err)
	w.must(closed.Close())
	cmd := w.process("drill", "--settle", "10ms", "--export", w.path("e.jsonl"))
	cmd.Stdout, cmd.Stderr = pipe, pipe
	_ = cmd.Run() // the exit code is judged
	if code := cmd.ProcessState.ExitCode(); code != 141 || hidden() != nil {
		t.Fatalf("with a closed pipe: exit %d, and %v", code, hidden())
	}

	w.write(".topicguard-12345", "what a killed run left")
	running, err := fileio.Create(w.path("other.jsonl"), 0o600)
	w.must(err)
	_, _ = running.WriteString("another run's") // Flush has the error
	w.must(running.Flush())
	w.write(".topicguard-67890", "what a killed run left")
	w.drill("--export " + w.path("e.jsonl")).exits(1)
	w.must(running.Commit())
	if hidden() != nil {
		t.Errorf("left: %v", hidden())
	}
}
