//go:build unix

package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// pipeOf returns the path that a shell would give for <(echo text).
func pipeOf(t *testing.T, text string) string {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = r.Close() })
	if _, err := w.WriteString(text); err != nil {
		t.Fatal(err)
	}
	_ = w.Close()
	return fmt.Sprintf("/dev/fd/%d", r.Fd())
}

func TestAReportLeavesPipedInputsToTheCommand(t *testing.T) {
	const topics = "version: 1\ntopics:\n  orders:\n    partitions: 1\n"
	for want, args := range map[string][]string{
		"PASS":                      {"lint", "-f", pipeOf(t, topics)},
		"security.protocol must be": {"check", "-f", "-", "-b", "127.0.0.1:1", "--command-config", pipeOf(t, "security.protocol=NO_SUCH_PROTOCOL\n")},
	} {
		var out strings.Builder
		sys := System{Stdin: strings.NewReader(topics), Stdout: &out, Stderr: &out, Getenv: func(string) string { return "" }}
		Run(t.Context(), sys, append(args, "--report", "json="+filepath.Join(t.TempDir(), "report.json"))...)
		if !strings.Contains(out.String(), want) {
			t.Errorf("%s: want %s in\n%s", args[0], want, &out)
		}
	}
}
