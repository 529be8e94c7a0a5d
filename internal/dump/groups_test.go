package dump_test

import (
	"strings"
	"testing"

	"github.com/topicguard/topicguard/internal/cluster"
)

const (
	askGroup  = "$ kafka-consumer-groups --bootstrap-server b:9092 --describe --group g"
	offsets   = "\nGROUP TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG CONSUMER-ID HOST CLIENT-ID\n"
	owned0    = "g a 0 5 7 2 m1 /10.0.0.1 app\n"
	owned1    = "g a 1 - 7 - m1 /10.0.0.1 app\n"
	unowned1  = "g a 1 5 5 0 - - -\n"
	members   = "\nGROUP CONSUMER-ID HOST CLIENT-ID #PARTITIONS ASSIGNMENT\n"
	state     = "\nGROUP COORDINATOR (ID) ASSIGNMENT-STRATEGY STATE #MEMBERS\n"
	stable1   = state + "g b:9092 (1) range Stable 1\n"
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
		{"stderr amid the rows", one(offsets + owned0 + "\nConsumer group 'h' has no active members.\n" + owned1), "exists held:a/0 held:a/1"},
		{"glued prompt", one(glued + "me@box:~$ "), "exists held:a/0 whole"},
		{"glued command", one(glued + askGroup + " --state" + stable1), "exists Stable members=1 held:a/0 whole"},
		{"glued output", one(glued + dynamic + setTo5), "exists held:a/0 whole"},
		{"a client id like a prompt", one(offsets + "g a 0 5 7 2 m1 /10.0.0.1 app #\n" + owned1), "exists held:a/0 held:a/1"},
		{"state alone counts no rows", []string{offsets + owned0, stable1}, "exists Stable members=1 held:a/0"},
		{"3.7 members", []string{members + "g m1 /10.0.0.1 app 3 a(0,1), b(2)\n", stable1}, "exists Stable members=1 held:a/0 held:a/1 held:b/2 whole"},
		{"3.8 members", []string{members + "g m1 /10.0.0.1 app 2 (0,1)\n", stable1}, "exists Stable members=1"},
		{"counts add up", []string{offsets + owned0 + owned1, members + "g m1 /10.0.0.1 app 2 (0,1)\n", stable1}, "exists Stable members=1 held:a/0 held:a/1 whole"},
		{"counts fall short", []string{offsets + owned0, members + "g m1 /10.0.0.1 app 2 (0,1)\n", stable1}, "exists Stable members=1 held:a/0"},
		{"no owners on stdout", one(offsets + unowned1 + "$\n"), "exists"},
		{"no owners in a terminal", one(askGroup + offsets + unowned1), "exists unheld:a/1"},
		{"no owners, stderr hidden", one(askGroup + " 2>/dev/null" + offsets + unowned1 + "$\n"), "exists"},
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
	moved := read(t, offsets+owned0, offsets+strings.Replace(owned0, "5 7 2", "7 7 0", 1)).Group("g")
	if len(moved.Positions) > 0 || !strings.Contains(moved.WhyNoPositions, "disagree") || !moved.Held("a")[0] {
		t.Errorf("got %+v", moved)
	}
}
