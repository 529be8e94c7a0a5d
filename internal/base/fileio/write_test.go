package fileio

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantText(t *testing.T, path, want string) {
	t.Helper()
	got, err := os.ReadFile(path)
	if err != nil || string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", filepath.Base(path), got, err, want)
	}
}

func wantNames(t *testing.T, dir string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if !slices.Equal(got, want) {
		t.Errorf("the folder has %q, want %q", got, want)
	}
}

func TestAFileAppearsWholeOrNotAtAll(t *testing.T) {
	for want, commits := range map[string]bool{"old": false, "new": true} {
		dir := t.TempDir()
		path := filepath.Join(dir, "out")
		must(t, os.WriteFile(path, []byte("old"), 0o644))
		f, err := Create(path, 0o600)
		must(t, err)
		_, err = f.WriteString("new")
		must(t, err)
		must(t, f.Flush())
		wantText(t, path, "old")
		if commits {
			must(t, f.Commit())
		}
		f.Discard()
		wantText(t, path, want)
		wantNames(t, dir, "out")
	}
}

func TestWriteGoesThroughALinkAndSetsTheMode(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link")
	must(t, os.WriteFile(target, nil, 0o644))
	must(t, os.Symlink(target, link))
	must(t, Write(link, []byte("new"), 0o600))
	wantText(t, target, "new")
	info, err := os.Stat(target)
	must(t, err)
	if mode := info.Mode().Perm(); mode != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("the mode is %o", mode)
	}
}

func TestAnErrorNamesTheFileAndNotItsTemporaryName(t *testing.T) {
	path := filepath.Join(t.TempDir(), "absent", "out")
	err := Write(path, nil, 0o600)
	if err == nil || !strings.HasPrefix(err.Error(), "write "+path+": ") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyWhatAKilledRunLeftIsRemoved(t *testing.T) {
	dir := t.TempDir()
	running, err := Create(filepath.Join(dir, "running"), 0o600)
	must(t, err)
	defer running.Discard()
	_, err = running.WriteString("data")
	must(t, err)
	must(t, running.Flush())

	for name, text := range map[string]string{".topicguard-1": "killed", ".topicguard-2": "", ".topicguard-3": "", ".topicguard-notes": "a user's"} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	hourAgo := time.Now().Add(-time.Hour)
	must(t, os.Chtimes(filepath.Join(dir, ".topicguard-2"), hourAgo, hourAgo))

	must(t, Write(filepath.Join(dir, "out"), nil, 0o600))
	must(t, running.Commit())
	// The third is new and empty, so its run may be about to mark it.
	wantNames(t, dir, ".topicguard-3", ".topicguard-notes", "out", "running")
}

func TestMkdirAllMakesParentsAndRefusesAFile(t *testing.T) {
	deep := filepath.Join(t.TempDir(), "a", "b")
	must(t, MkdirAll(deep, 0o700))
	must(t, MkdirAll(deep, 0o700))
	file := filepath.Join(deep, "file")
	must(t, os.WriteFile(file, nil, 0o600))
	if MkdirAll(filepath.Join(file, "c"), 0o700) == nil {
		t.Error("a folder was made below a file")
	}
}

func TestReplacesSeesThroughEverySpelling(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("in", nil, 0o600))
	must(t, os.WriteFile("other", nil, 0o600))
	must(t, os.Link("in", "hard"))
	must(t, os.Symlink("in", "soft"))
	must(t, os.Symlink("later", "dangling"))
	must(t, os.Symlink(".", "here"))
	for _, c := range []struct {
		output, input string
		want          bool
	}{
		{"./in", "in", true},
		{"hard", "in", true},
		{"soft", "in", true},
		{"new/../in", "in", true},
		{"dangling", "later", true},
		{"here/later", "later", true},
		{"other", "in", false},
		{"later", "in", false},
		{"later", "sooner", false},
		{os.DevNull, os.DevNull, false},
	} {
		if got := Replaces(c.output, c.input); got != c.want {
			t.Errorf("Replaces(%q, %q) is %t", c.output, c.input, got)
		}
	}
}
