package contract

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/topicguard/topicguard/internal/base/units"
	"github.com/topicguard/topicguard/internal/model/topicconfig"
)

// settings are the fields that a profile can hold, as a draft spells them.
type settings struct {
	counts, config map[string]string
	topic          string
}

type profile struct {
	name string
	settings
}

// worthSharing is the fewest settings for which naming a profile is shorter than stating them.
const worthSharing = 3

func settingsOf(t *Topic) settings {
	s := settings{map[string]string{}, map[string]string{}, t.Name}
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
// Topics of one kind differ in their partitions more than in anything else, so those make no new profile.
func findProfiles(topics []*Topic) []profile {
	var kinds [][]settings
	index := map[string]int{}
	for _, t := range topics {
		s := settingsOf(t)
		id := fmt.Sprintf("%t%q%q", s.counts["partitions"] == "", s.counts["replicas"], s.config)
		if _, ok := index[id]; !ok {
			index[id], kinds = len(kinds), append(kinds, nil)
		}
		kinds[index[id]] = append(kinds[index[id]], s)
	}
	slices.SortStableFunc(kinds, func(a, b []settings) int { return len(b) - len(a) })
	var profiles []profile
	taken := map[string]int{}
	for _, kind := range kinds {
		if s := common(kind); len(kind) > 1 && s.size() >= worthSharing {
			profiles = append(profiles, profile{profileName(kind, taken), s})
		}
	}
	return profiles
}

// common returns the settings of one kind, with its commonest partition count if two topics have it.
func common(kind []settings) settings {
	best, uses := kind[0], map[string]int{}
	for _, s := range kind {
		if uses[s.counts["partitions"]]++; uses[s.counts["partitions"]] > uses[best.counts["partitions"]] {
			best = s
		}
	}
	if uses[best.counts["partitions"]] == 1 {
		delete(best.counts, "partitions")
	}
	return best
}

// profileName goes by what the topics' names end in, or else by their policy, and then by their retention.
func profileName(kind []settings, taken map[string]int) string {
	name, s := "standard", kind[0]
	if topicconfig.Compacts(s.config[topicconfig.CleanupPolicy]) {
		name = "compacted"
	}
	for _, role := range []string{"dlq", "dlt", "retry", "changelog", "repartition"} {
		if !slices.ContainsFunc(kind, func(s settings) bool { return !strings.HasSuffix(strings.ToLower(s.topic), role) }) {
			name = role
		}
	}
	if ms, err := units.Millis(s.config[topicconfig.Retention]); err == nil && taken[name] > 0 {
		name += "-" + topicconfig.Human(topicconfig.Retention, strconv.FormatInt(ms, 10))
	}
	if taken[name]++; taken[name] > 1 {
		name += "-" + strconv.Itoa(taken[name])
	}
	return name
}

// bestProfile returns the profile that leaves a topic the least to state, or "", and what it leaves.
func bestProfile(s settings, profiles []profile) (name string, own settings) {
	own = s
	for _, p := range profiles {
		counts, fitsCounts := beyond(s.counts, p.counts)
		config, fitsConfig := beyond(s.config, p.config)
		if rest := (settings{counts, config, s.topic}); fitsCounts && fitsConfig && rest.size() < own.size() && s.size()-rest.size() >= worthSharing {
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
