package contract

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/topicguard/topicguard/internal/topicconfig"
)

// settings are the fields that a profile can hold, as a draft spells them.
type settings struct{ counts, config map[string]string }

type profile struct {
	name string
	settings
}

// worthSharing is the fewest settings for which naming a profile is shorter than stating them.
const worthSharing = 3

func settingsOf(t *Topic) settings {
	s := settings{map[string]string{}, map[string]string{}}
	for field, n := range map[string]int{"partitions": t.Partitions.Value, "replicas": t.Replicas.Value} {
		if n > 0 {
			s.counts[field] = strconv.Itoa(n)
		}
	}
	for key, setting := range t.Config {
		s.config[key] = spell(key, setting.Value)
	}
	return s
}

func (s settings) size() int { return len(s.counts) + len(s.config) }

// findProfiles makes a profile of each set of settings that several topics have, the commonest first.
func findProfiles(topics []*Topic) []profile {
	var shared []settings
	uses := map[string]int{}
	id := func(s settings) string { return fmt.Sprintf("%q%q", s.counts, s.config) }
	for _, t := range topics {
		s := settingsOf(t)
		if uses[id(s)]++; uses[id(s)] == 2 && s.size() >= worthSharing {
			shared = append(shared, s)
		}
	}
	slices.SortStableFunc(shared, func(a, b settings) int { return uses[id(b)] - uses[id(a)] })
	var profiles []profile
	taken := map[string]int{}
	for _, s := range shared {
		name := "standard"
		if topicconfig.Compacts(s.config[topicconfig.CleanupPolicy]) {
			name = "compacted"
		}
		if taken[name]++; taken[name] > 1 {
			name += "-" + strconv.Itoa(taken[name])
		}
		profiles = append(profiles, profile{name, s})
	}
	return profiles
}

// bestProfile returns the profile that leaves a topic the least to state, or "", and what it leaves.
func bestProfile(s settings, profiles []profile) (name string, own settings) {
	own = s
	for _, p := range profiles {
		counts, fitsCounts := beyond(s.counts, p.counts)
		config, fitsConfig := beyond(s.config, p.config)
		if rest := (settings{counts, config}); fitsCounts && fitsConfig && rest.size() < own.size() && s.size()-rest.size() >= worthSharing {
			name, own = p.name, rest
		}
	}
	return name, own
}

// beyond returns what must be laid over base to give all. A base with a key that all lacks does not fit.
func beyond(all, base map[string]string) (rest map[string]string, fits bool) {
	rest = maps.Clone(all)
	for key, value := range base {
		if own, ok := all[key]; !ok {
			return nil, false
		} else if own == value {
			delete(rest, key)
		}
	}
	return rest, true
}
