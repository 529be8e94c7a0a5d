package drill

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/contract"
)

// A Pick is one copy of one topic.
type Pick struct {
	Topic *contract.Topic
	Copy  contract.Copy
	URL   string // replaces the contract's, if it is set
}

// PickCopies reads the values of --copy: NAME, all, or NAME=URL. If the topics were named,
// each must have each copy. Otherwise those without one are taken out of the contract.
func PickCopies(c *contract.Contract, specs []string, topicsNamed bool) ([]Pick, error) {
	var picks []Pick
	for _, spec := range specs {
		found, err := pickAcross(c.Topics, spec, topicsNamed)
		if err != nil {
			return nil, err
		}
		for _, p := range found {
			if picks, err = addPick(picks, p); err != nil {
				return nil, err
			}
		}
	}
	for _, p := range picks {
		if p.URL == "" && p.Copy.URL == "" {
			return nil, fmt.Errorf("the copy %[1]s of %[2]s has no url; give it one in the contract, or with --copy %[1]s=URL", p.Copy.Name, p.Topic.Name)
		}
	}
	c.Topics = slices.DeleteFunc(c.Topics, func(t *contract.Topic) bool {
		return !slices.ContainsFunc(picks, func(p Pick) bool { return p.Topic == t })
	})
	return picks, nil
}

// addPick takes each copy once. An address from the command line wins, so that it can go with all.
func addPick(picks []Pick, p Pick) ([]Pick, error) {
	i := slices.IndexFunc(picks, func(q Pick) bool { return q.Topic == p.Topic && q.Copy.Name == p.Copy.Name })
	switch {
	case i < 0:
		return append(picks, p), nil
	case picks[i].URL == "":
		picks[i] = p
	case p.URL != "" && p.URL != picks[i].URL:
		return nil, fmt.Errorf("--copy gives %s two addresses", p.Copy.Name)
	}
	return picks, nil
}

func pickAcross(topics []*contract.Topic, spec string, topicsNamed bool) (picks []Pick, _ error) {
	name, url, hasURL := strings.Cut(spec, "=")
	switch {
	case spec != contract.AllCopies && !contract.IsCopyName(name):
		// It is not quoted, since it may be a URL with a password.
		return nil, errors.New("--copy takes NAME, all or NAME=URL; " + contract.CopyNameRule)
	case hasURL && strings.TrimSpace(url) == "":
		return nil, fmt.Errorf("--copy %s= has an empty url", name)
	case hasURL && len(topics) > 1:
		return nil, errors.New("--copy NAME=URL is for one topic: name it")
	}
	var declared []string
	for _, t := range topics {
		before := len(picks)
		for _, c := range t.State.Copies {
			declared = append(declared, c.Name)
			if name == c.Name || name == contract.AllCopies {
				picks = append(picks, Pick{t, c, url})
			}
		}
		switch {
		case len(picks) > before:
		case hasURL:
			picks = append(picks, Pick{t, t.State.LikeSource(name), url})
		case topicsNamed:
			return nil, errNoCopy(t.Name+" has no", name, declared)
		}
	}
	if picks == nil {
		return nil, errNoCopy("no topic has a", name, declared)
	}
	return picks, nil
}

func errNoCopy(lead, name string, declared []string) error {
	const hint = "declare one under state.copies, or give --copy NAME=URL"
	if name == contract.AllCopies {
		return fmt.Errorf("%s copy; %s", lead, hint)
	}
	return fmt.Errorf("%s copy %q%s\n%s", lead, name, phrase.Suggest(name, declared), hint)
}
