package dump_test

import (
	"strings"
	"testing"

	"github.com/topicguard/topicguard/internal/model/cluster"
)

const (
	askGroup  = "$ kafka-consumer-groups --bootstrap-server b:9092 --describe --group g"
	offsets   = "\nGROUP TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG CONSUMER-ID HOST CLIENT-ID\n"
	owned0    = "g a 0 5 7 2 m1 /10.0.0.1 app\n"
	owned1    = "g a 1 - 7 - m1 /10.0.0.1 app\n"
	unowned1  = "g a 1 5 5 0 - - -\n"
	members   = "\nGROUP CONSUMER-ID HOST CLIENT-ID #PARTITIONS ASSIGNMENT\n"
	counted   = "\nGROUP CONSUMER-ID HOST CLIENT-ID #PARTITIONS\n"
	instances = "\nGROUP CONSUMER-ID GROUP-INSTANCE-ID HOST CLIENT-ID #PARTITIONS\n"
	state     = "\nGROUP COORDINATOR (ID) ASSIGNMENT-STRATEGY STATE #MEMBERS\n"
	stable1   = state + "g b:9092 (1) range Stable 1\n"
	stable2   = state + "g b:9092 (1) range Stable 2\n"
	noMembers = "\nConsumer group 'g' has no active members.\n"
	failedFor = "\nError: Executing consumer group command failed due to org.apache.kafka.common.errors."
)

func TestKafkaConsumerGroups(t *testing.T) {
	glued := strings.TrimSuffix(offsets+owned0, "\n")
	old := strings.NewReplacer("GROUP ", "", "g a", "a")
	checkPastes(t, []paste{
		{"last table", one(askGroup + offsets + owned0 + unowned1), "exists held:a/0 unheld:a/1"},
		{"then a prompt", one(offsets + owned0 + "[me@box bin]$ \n"), "exists held:a/0 whole"},
		{"then a table", one(offsets + owned0 + stable1), "exists Stable members=1 held:a/0 whole"},
		{"elided", one(offsets + owned0 + "...\n" + stable1), "exists Stable members=1 held:a/0"},
		{"filtered", one(askGroup + " | head -3" + offsets + owned0 + "$\n"), "exists held:a/0"},
		{"interrupted", one(offsets + owned0 + "^C\n$\n"), "exists held:a/0"},
		{"elided at the end of a row", one(offsets + "g a 0 5 7 2 m1 /10.0.0.1 app …\n$\n"), "exists held:a/0"},
		{"a header lost between groups", one(offsets + owned0 + "h a 1 5 7 2 m2 /10.0.0.1 app\n$\n"), "exists held:a/0"},
		{"an elided offset", one(offsets + owned0 + "g a 1 5... 7 2 m1 /10.0.0.1 app\n$\n"), "exists held:a/0"},
		{"an elided topic", one(offsets + owned0 + "g a… 1 5 7 2 m1 /10.0.0.1 app\n$\n"), "exists held:a/0"},
		{"an elided owner", one(offsets + owned0 + "g a 1 5 7 2 - ... -\n$\n"), "exists held:a/0"},
		{"a number for an owner", one(offsets + owned0 + "g a 1 5 7 2 3 - -\n$\n"), "exists held:a/0"},
		{"a host name", one(offsets + "g a 0 5 7 2 m1 box app\n$\n"), "exists held:a/0 whole"},
		{"no host", one(offsets + owned0 + "g a 1 5 7 2 see the notes below\n$\n"), "exists held:a/0"},
		{"cut in an id with spaces", one(offsets + owned0 + "g a 1 5 7 2 my own ap"), "exists held:a/0"},
		{"a command with no prompt", one(offsets + owned0 + strings.TrimPrefix(askGroup, "$ ") + "\n"), "exists held:a/0 whole"},
		{"stderr amid the rows", one(offsets + owned0 + "\nConsumer group 'h' has no active members.\n" + owned1), "exists held:a/0 held:a/1"},
		{"glued prompt", one(glued + "me@box:~$ "), "exists held:a/0 whole"},
		{"glued command", one(glued + askGroup + " --state" + stable1), "exists Stable members=1 held:a/0 whole"},
		{"glued output", one(glued + dynamic + setTo5), "exists held:a/0 whole"},
		{"a client id like a prompt", one(offsets + "g a 0 5 7 2 m1 /10.0.0.1 app #\n" + owned1), "exists held:a/0 held:a/1"},
		{"state alone counts no rows", []string{offsets + owned0, stable1}, "exists Stable members=1 held:a/0"},
		{"3.7 members", []string{members + "g m1 /10.0.0.1 app 3 a(0,1), b(2)\n", stable1}, "exists Stable members=1 held:a/0 held:a/1 held:b/2 whole"},
		{"3.8 members", []string{members + "g m1 /10.0.0.1 app 2 (0,1)\n", stable1}, "exists Stable members=1"},
		{"3.8 members, then a prompt", one(members + "g m1 /10.0.0.1 app 2 (0,1)\ng m2 /10.0.0.1 app 0 -\n" + stable2), "exists Stable members=2"},
		{"members without --verbose", one(counted + "g m1 /10.0.0.1 app 2\n$\n"), "exists members=1"},
		{"a cut count", []string{offsets + owned0, counted + "g m1 /10.0.0.1 app 1", stable1}, "exists Stable members=1 held:a/0"},
		{"a cut number of members", one(strings.TrimSpace(stable1)), "exists Stable"},
		{"a state row under another header", one(state + "g b:9092 (1) range Stable 3 3 1\n"), ""},
		{"another's state row", one(askGroup + old.Replace(state) + "h b:9092 (1) range Stable 1\n"), ""},
		{"a name that may go on", one(members + "g and-the-rest-of-a-long-name m1 /10.0.0.1 app 0 -\n"), ""},
		{"a name that may go on, with instances", one(instances + "g and-the-rest-of-a-long-name m1 i1 /10.0.0.1 app 0\n"), ""},
		{"a row that lost its alignment", one(strings.ReplaceAll(members, " ", strings.Repeat(" ", 20)) + "g m1 /10.0.0.1 app 1 a(0)\n"), "exists held:a/0"},
		{"a row aligned by chance", one(members + "g a-longer-member /10.0.0.1 app 1 a(0)\n"), "exists held:a/0"},
		{"dead", one(state + "g b:9092 (1) Dead 0\n"), "absent"},
		{"empty by its state", one(state + "g b:9092 (1) Empty 0\n"), "exists Empty members=0 whole"},
		{"counts add up", []string{offsets + owned0 + owned1, members + "g m1 /10.0.0.1 app 2 (0,1)\n", stable1}, "exists Stable members=1 held:a/0 held:a/1 whole"},
		{"counts fall short", []string{offsets + owned0, members + "g m1 /10.0.0.1 app 2 (0,1)\n", stable1}, "exists Stable members=1 held:a/0"},
		{"no owners on stdout", one(offsets + unowned1 + "$\n"), "exists"},
		{"no owners in a terminal", one(askGroup + offsets + unowned1), "exists unheld:a/1"},
		{"no owners, stderr hidden", one(askGroup + " 2>/dev/null" + offsets + unowned1 + "$\n"), "exists"},
		{"no owners, warning filtered", one(askGroup + " 2>&1 | grep -v Warning" + offsets + unowned1 + "$\n"), "exists"},
		{"no owners, under another command", one(askTopics + offsets + unowned1 + "$\n"), "exists"},
		{"nothing held on stdout", one(members + "g m1 /10.0.0.1 app 0 -\n$\n"), "exists members=1"},
		{"empty", []string{noMembers, offsets + unowned1}, "exists Empty members=0 unheld:a/1 whole"},
		{"rebalancing", one("Warning: Consumer group 'g' is rebalancing.\n" + offsets + unowned1 + "$\n"), "exists Rebalancing"},
		{"rebalancing, with its phase", one("Warning: Consumer group 'g' is rebalancing.\n" + state + "g b:9092 (1) PreparingRebalance 2\n"), "exists PreparingRebalance members=2"},
		{"2.2", one(askGroup + old.Replace(offsets+owned0) + "- - - - - m2 /10.0.0.2 app\n$\n"), "exists held:a/0 whole"},
		{"2.2, named by the message", one(noMembers + old.Replace(offsets+unowned1)), "exists Empty members=0 unheld:a/1 whole"},
		{"missing on 3.9", one("\nError: Consumer group 'g' does not exist.\n"), "absent"},
		{"missing on 4.4", one(failedFor + "GroupIdNotFoundException: Group g not found.\n"), "absent"},
		{"share group", one(failedFor + "GroupIdNotFoundException: Group g is not a consumer group.\n"), ""},
		{"failed", one(askGroup + failedFor + "TimeoutException\n"), ""},
		{"started since", []string{noMembers, offsets + owned0}, "exists"},
		{"lost a partition", []string{offsets + owned1, offsets + unowned1}, "exists"},
		{"gained a partition", []string{offsets + owned0 + "$\n", offsets + owned0 + owned1}, "exists"},
		{"count went down", []string{offsets + owned0, members + "g m1 /10.0.0.1 app 0 -\n"}, "exists"},
		{"rebalancing since", []string{stable1, "Warning: Consumer group 'g' is rebalancing.\n"}, "exists"},
		{"one of two moved", []string{offsets + owned0 + owned1, offsets + "g a 0 5 7 2 m2 /10.0.0.1 app\ng a 1 - 7 - m1 /10.0.0.1 app\n"}, "exists"},
		{"moved and moved back", one(offsets + owned0 + offsets + "g a 0 5 7 2 - - -\n" + unowned1), "exists"},
		{"created since", []string{"Error: Consumer group 'g' does not exist.\n", offsets + owned0}, ""},
	}, func(s *cluster.Snapshot) *claims { return groupClaims(s.Group("g")) })
}

func TestRealGroups(t *testing.T) {
	const billing = "Stable members=2 held:orders/0 held:orders/1 held:orders/2 held:plain/0 held:plain/1 whole"
	for _, test := range []struct{ version, group, want string }{
		{"3.9", "billing", "exists " + billing},
		{"3.9", "my group", "exists Stable members=3 held:plain/0 held:plain/1 whole"},
		{"3.9", "idle", "exists Empty members=0 unheld:orders/0 whole"},
		{"4.4", "billing", "exists classic " + billing},
		{"4.4", "my group", "exists classic Stable members=3 held:plain/0 held:plain/1 whole"},
		{"4.4", "modern", "exists consumer Stable members=1 held:orders/0 held:orders/1 held:orders/2 whole"},
	} {
		files := []string{fixture(t, test.version+"/offsets"), fixture(t, test.version+"/members-verbose"), fixture(t, test.version+"/state")}
		for _, s := range []*cluster.Snapshot{read(t, files...), read(t, strings.Join(files, ""))} {
			if got := groupClaims(s.Group(test.group)).String(); got != test.want {
				t.Errorf("%s %s:\n got %s\nwant %s", test.version, test.group, got, test.want)
			}
		}
	}
}

func TestPositions(t *testing.T) {
	got := read(t, fixture(t, "4.4/offsets-verbose")).Group("billing").Positions["orders"]
	if got[0].Committed != 10 || got[0].End != cluster.Known[int64](12) || got[0].Start.Known || got[1].Committed != cluster.NoCommit {
		t.Errorf("got %+v", got)
	}
	for _, cells := range []string{"- - -", "-2 -1 -"} {
		g := read(t, offsets+strings.Replace(owned0, "5 7 2", cells, 1)).Group("g")
		if p := g.Positions["a"][0]; p.Committed != cluster.NoCommit || p.End.Known || g.WhyNoPositions == "" {
			t.Errorf("%s: got %+v", cells, g)
		}
	}
	moved := read(t, offsets+owned0, offsets+strings.Replace(owned0, "5 7 2", "7 7 0", 1)).Group("g")
	if len(moved.Positions) > 0 || !strings.Contains(moved.WhyNoPositions, "disagree") || !moved.Held("a")[0] {
		t.Errorf("got %+v", moved)
	}
}
