// Package phrase words the counts, lists and suggestions in messages.
package phrase

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Number writes 12,345.
func Number[N ~int | ~int32 | ~int64](n N) string {
	digits := strconv.FormatInt(int64(n), 10)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Count writes "1 topic" or "2 topics".
func Count[N ~int | ~int32 | ~int64](n N, noun string) string {
	if stem, ok := strings.CutSuffix(noun, "family"); ok && n != 1 {
		noun = stem + "families"
	} else if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// List writes "a, b and c", or the first limit items and how many more there are.
func List(items []string, limit int) string {
	switch last := len(items) - 1; {
	case len(items) > limit:
		return fmt.Sprintf("%s and %s more", strings.Join(items[:limit], ", "), Number(len(items)-limit))
	case last > 0:
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}

// Partitions writes "partition 0" or "partitions 1, 2 and 5-9". The ids are sorted.
func Partitions(ids []int32) string { return numbered("partition", ids) }

// Brokers does the same for brokers.
func Brokers(ids []int32) string { return numbered("broker", ids) }

func numbered(noun string, ids []int32) string {
	var runs []string
	for i := 0; i < len(ids); i++ {
		end := i
		for end+1 < len(ids) && ids[end+1] == ids[end]+1 {
			end++
		}
		if end-i < 3 {
			runs = append(runs, strconv.Itoa(int(ids[i])))
			continue
		}
		runs = append(runs, fmt.Sprintf("%d-%d", ids[i], ids[end]))
		i = end
	}
	if len(ids) == 1 {
		return noun + " " + runs[0]
	}
	return noun + "s " + List(runs, 12)
}

// Nearest returns the candidate that is fewest edits from name, and how many those are.
func Nearest(name string, candidates []string) (string, int) {
	best, least := "", 0
	for _, c := range candidates {
		d := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(c))
		if best == "" || d < least {
			best, least = c, d
		}
	}
	return best, least
}

// NearMiss returns the candidate that name is likely a slip for, or "".
func NearMiss(name string, candidates []string) string {
	slack := min(2, len(name)/4)
	plausible := slices.DeleteFunc(slices.Clone(candidates), func(c string) bool {
		return len(c) > len(name)+slack || len(c) < len(name)-slack
	})
	if best, edits := Nearest(name, plausible); edits <= slack {
		return best
	}
	return ""
}

// Suggest writes `; did you mean "x"?`, or where no candidate is close, the nearest few.
func Suggest(name string, candidates []string) string {
	best, edits := Nearest(name, candidates)
	switch {
	case best == "":
		return ""
	case edits <= max(2, len(name)/2) && edits < len(name):
		return fmt.Sprintf("; did you mean %q?", best)
	}
	others := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(candidates))), func(c string) bool { return c == best })
	return "; the choices are " + List(append([]string{best}, others...), 10)
}

// Either writes "a, b or c" of the first limit items.
func Either(items []string, limit int) string {
	items = items[:min(len(items), limit)]
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " or " + items[last]
	}
	return strings.Join(items, "")
}

// TooNew is the error for a stored file of a version that only a later release reads.
func TooNew(what string, version, latest int) error {
	return fmt.Errorf("%s has version %d, and this topicguard reads up to %d: upgrade it", what, version, latest)
}
