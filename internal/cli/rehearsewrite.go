package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/topicguard/topicguard/internal/base/fileio"
	"github.com/topicguard/topicguard/internal/check/rules"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/finding"
	"github.com/topicguard/topicguard/internal/report"
	"github.com/topicguard/topicguard/internal/workflow/rehearse"
)

func (f *rehearseFlags) draftPath() string {
	if f.scope.files == nil {
		return defaultContract
	}
	return f.scope.files[0]
}

// checkWrite finds what is wrong with the call before the app is run.
func (f *rehearseFlags) checkWrite() error {
	info, err := os.Stat(f.draftPath())
	switch {
	case len(f.scope.files) > 1, f.draftPath() == "-", err == nil && !info.Mode().IsRegular():
		return errors.New("--write needs -f to name one file")
	case f.narrows() || f.o.Race || len(f.o.Owners) > 1:
		return errors.New("--write drafts all that one app does, so it cannot go with --env, --topic, --group, --race or a second --owner")
	}
	trial, err := fileio.Create(f.draftPath(), 0o600)
	if err == nil {
		trial.Discard()
	}
	return err
}

// readOldDraft lets the file that is to be replaced say which topics the app needs before it starts.
func (f *rehearseFlags) readOldDraft(sys System) {
	old := scopeFlags{files: []string{f.draftPath()}}
	c, _, err := old.load(sys)
	if err != nil {
		return // it may be absent, or be no contract
	}
	for _, g := range c.Groups {
		g.Owner = cmp.Or(g.Owner, f.draftOwner())
	}
	f.o.Contract = c
}

func (f *rehearseFlags) draftOwner() string { return append(f.o.Owners, "")[0] }

func (f *rehearseFlags) mayWrite() error {
	if _, err := os.Lstat(f.draftPath()); f.write && !f.yes && err == nil {
		return fmt.Errorf("%s exists; name another file with -f, or replace it with --yes", f.draftPath())
	}
	return nil
}

// draft judges the recording against its own draft, and writes only one that does not fail.
func (f *rehearseFlags) draft(sys System, rec *rules.Recording, code *int) (*report.Report, error) {
	if rec.IsEmpty() || rec.Cut != "" {
		sys.say(f.draftPath() + " was not written")
		return f.judge(&rec.App, contract.Filter{}, rec, code)
	}
	data, c, err := rehearse.Draft(rec, f.draftPath(), f.draftOwner())
	if err != nil {
		return nil, err
	}
	r, err := f.judge(c, contract.Filter{}, rec, code)
	if err != nil || r.Verdict == finding.Fail {
		sys.say(f.draftPath() + " was not written")
		return r, err
	}
	if refusal := f.mayWrite(); refusal != nil { // it may have appeared while the app ran
		return r.WithRefusal(refusal), nil
	}
	mode := os.FileMode(0o644)
	if info, err := os.Stat(f.draftPath()); err == nil {
		mode = info.Mode().Perm()
	}
	if err := fileio.Write(f.draftPath(), data, mode); err != nil {
		return nil, err
	}
	sys.say("wrote " + f.draftPath())
	return r, nil
}
