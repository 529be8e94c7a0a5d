package dump

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/topicguard/topicguard/internal/model/cluster"
)

// An offsetsTable is the default view of a group.
type offsetsTable struct{ table }

type offsetsRow struct {
	group, topic   string
	partition      string // "-" for a member that holds nothing, up to 2.1
	committed, end string
	owner          string // empty if there is none
	tail           string // the client id, and whatever is stuck to it
}

// 3.8 and 3.9 end the table without a newline, so what comes next is stuck to the last client id.
var (
	gluedOutput = regexp.MustCompile(`(Dynamic|All|Default) configs for |Configs for |Topic: ?\S|The topic '|Error while `)
	gluedPrompt = regexp.MustCompile(`[$#%>❯➜]( |$)`)
)

func (t *offsetsTable) take(l line) bool {
	row, ok := t.parse(l)
	if !ok {
		return false
	}
	output := gluedOutput.FindStringIndex(row.tail)
	prompt := gluedPrompt.MatchString(row.tail) || toolCall.MatchString(row.tail)
	if prompt {
		_, goesOn := t.parse(line{text: tidy(l.next)})
		prompt = !goesOn
	}
	client := row.tail
	if output != nil || prompt || !l.ended {
		client = ""
	}
	row.addTo(t.view(l, row.group), client)
	switch {
	case output != nil:
		t.s.end(nextOutput)
		l.text = row.tail[output[0]:]
		t.s.read(l)
	case prompt:
		t.s.prompt(row.tail)
	case elided(row.tail):
		t.s.damage()
	}
	return true
}

func (t *offsetsTable) close(end ending) {
	rows := t.finish(end)
	for _, v := range t.views {
		v.Assignments = rows
	}
}

// maxGroupWords keeps the search for a row short on a long line of something else.
const maxGroupWords = 32

// parse finds a row's cells by its run of numbers, because ids may hold spaces
// and pasting may have lost the alignment.
func (t *offsetsTable) parse(l line) (row offsetsRow, ok bool) {
	words := strings.Fields(l.text)
	numbers, first, last := 4, 0, 0
	if t.has("LEADER-EPOCH") {
		numbers++
	}
	if t.named {
		first, last = 1, maxGroupWords
	}
	for i := first; i <= last && i+numbers+2 < len(words); i++ {
		cells, rest := words[i+1:i+1+numbers], words[i+1+numbers:]
		if !isKey(words[i]) || slices.ContainsFunc(cells, notNumber) {
			continue
		}
		if row.owner, row.tail, ok = splitOwner(rest, l.ended); ok {
			row.group, row.topic = strings.Join(words[:i], " "), words[i]
			row.partition, row.committed, row.end = cells[0], cells[numbers-3], cells[numbers-2]
			_, isID := parseID(row.partition)
			return row, isID || row.partition == "-"
		}
	}
	return row, false
}

func notNumber(cell string) bool {
	if cell == "-" {
		return false
	}
	_, err := strconv.ParseInt(cell, 10, 64)
	return err != nil
}

// splitOwner reads the cells CONSUMER-ID, HOST and CLIENT-ID.
func splitOwner(words []string, ended bool) (owner, tail string, ok bool) {
	if !notNumber(words[0]) {
		return "", strings.Join(words[2:], " "), words[0] == "-" && words[1] == "-" && (ended || len(words) > 2)
	}
	host := hostIndex(words)
	if host < 0 && ended && len(words) == 3 {
		host = 1 // other vendors print a host name
	}
	if host < 1 {
		return "", "", false
	}
	return strings.Join(words[:host], " "), strings.Join(words[host+1:], " "), true
}

var hostCell = regexp.MustCompile(`^(/\S*|\S*/[\d.:a-f]+|\d+\.\d+\.\d+\.\d+)$`)

// hostIndex finds the HOST cell, which never comes first. Kafka prints it as /address.
func hostIndex(words []string) int {
	for i := 1; i < len(words); i++ {
		if hostCell.MatchString(words[i]) {
			return i
		}
	}
	return -1
}

func (r offsetsRow) addTo(v *groupView, client string) {
	member := cluster.Member{ID: r.owner, ClientID: client}
	if p, ok := parseID(r.partition); ok {
		member.Assigned = map[string][]int32{r.topic: {p}}
		v.positions = append(v.positions, position{partition{r.topic, p}, r.position()})
		if r.owner == "" {
			v.Unheld = addPartition(v.Unheld, partition{r.topic, p})
		}
	}
	if r.owner != "" {
		v.Members = append(v.Members, member)
	}
}

func (r offsetsRow) position() cluster.Position {
	p := cluster.Position{Committed: cluster.NoCommit, Start: cluster.Unknown[int64](whyNoStart), End: cluster.Unknown[int64](whyNoEnd)}
	if n, err := strconv.ParseInt(r.committed, 10, 64); err == nil && n >= 0 {
		p.Committed = n
	}
	if n, err := strconv.ParseInt(r.end, 10, 64); err == nil && n >= 0 {
		p.End = cluster.Known(n)
	}
	return p
}
