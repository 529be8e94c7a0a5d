package dump

import (
	"regexp"
	"strings"

	"github.com/topicguard/topicguard/internal/model/cluster"
)

// A membersTable is the output of --members, with or without --verbose.
type membersTable struct {
	table
	unnamed bool // some partitions are counted but not tied to a topic
}

// The cells after HOST: client id, count, epoch and assignment.
var (
	plainCells   = regexp.MustCompile(`^(?:(.*) )?(\d+)()()$`)
	verboseCells = regexp.MustCompile(`^(?:(.*?) )?(\d+) ()(-|[\w.-]*\(.*\))$`)
	epochCells   = regexp.MustCompile(`^(?:(.*?) )?(\d+) (-|\d+) (-|\S+:\S+) (?:-|\d+) (?:-|\S+:\S+)(?: (?:true|false|-))?$`)
	// a(0,1), b(2) up to 3.7; (0,1), (2) in 3.8 and 3.9; a:0,1;b:2 from 4.0.
	topicPartitions = regexp.MustCompile(`([\w.-]*)[(:]([\d,]+)`)
)

func (t *membersTable) take(l line) bool {
	words := strings.Fields(l.text)
	host := hostIndex(words)
	if host < 0 {
		return false
	}
	group, id, ok := t.names(l.text, words[:host], words[host])
	m := t.cells().FindStringSubmatch(strings.Join(words[host+1:], " "))
	if !ok || m == nil || m[4] == "" && !l.ended {
		return false
	}
	count, ok := parseID(m[2])
	assigned, listed := parseAssignment(m[4])
	if !ok || m[4] != "" && listed != int(count) {
		return false
	}
	t.unnamed = t.unnamed || count > 0 && assigned == nil
	v := t.view(l, group)
	v.Kind = kindByEpoch(m[3])
	v.Members = append(v.Members, cluster.Member{ID: id, ClientID: m[1], Assigned: assigned})
	v.counts = append(v.counts, memberCount{id, int(count)})
	return true
}

func (t *membersTable) cells() *regexp.Regexp {
	switch {
	case t.has("CURRENT-EPOCH"):
		return epochCells
	case t.has("ASSIGNMENT"):
		return verboseCells
	}
	return plainCells
}

// shortestMemberID is the length of the ids that KIP-848 members choose. Classic ones are longer.
const shortestMemberID = 22

// names tells the group from the member id, given the words before HOST. Both
// may hold spaces, and the instance id may be blank, so alignment comes first.
func (t *membersTable) names(text string, words []string, host string) (group, id string, ok bool) {
	row := []rune(text)
	idAt, hostAt := strings.Index(t.header, "CONSUMER-ID"), strings.Index(t.header, "HOST")
	if hostAt < len(row) && strings.HasPrefix(string(row[hostAt-1:]), " "+host) {
		idEnd := hostAt
		if t.has("GROUP-INSTANCE-ID") {
			idEnd = strings.Index(t.header, "GROUP-INSTANCE-ID")
		}
		group, id = strings.TrimSpace(string(row[:idAt])), strings.TrimSpace(string(row[idAt:idEnd]))
		if row[idEnd-1] == ' ' && (idAt == 0 || row[idAt-1] == ' ') {
			return squeeze(group), squeeze(id), id != ""
		}
	}
	if t.named {
		group, words = words[0], words[1:]
	}
	if len(words) == 1 || len(words) == 2 && t.has("GROUP-INSTANCE-ID") && len(words[0]) >= shortestMemberID {
		return group, words[0], true
	}
	return "", "", false
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

// parseAssignment returns the partitions by topic, where topics are named, and how many it lists.
func parseAssignment(cell string) (assigned map[string][]int32, listed int) {
	for _, m := range topicPartitions.FindAllStringSubmatch(cell, -1) {
		ids, _ := parseIDs(m[2]) // a bad list leaves the count short
		listed += len(ids)
		if m[1] == "" {
			continue
		}
		for _, id := range ids {
			assigned = addPartition(assigned, partition{m[1], id})
		}
	}
	return assigned, listed
}

func (t *membersTable) close(end ending) {
	rows := t.finish(end)
	for _, v := range t.views {
		if v.MemberCount = (cluster.Fact[int]{}); rows.Whole {
			v.MemberCount = cluster.Known(len(v.Members))
		}
		if v.Assignments = rows; t.unnamed {
			v.Assignments = cluster.Partial(whyNoOwners)
		}
	}
}
