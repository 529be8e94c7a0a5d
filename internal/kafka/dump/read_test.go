package dump_test

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/topicguard/topicguard/internal/kafka/dump"
	"github.com/topicguard/topicguard/internal/model/cluster"
)

func TestRefusals(t *testing.T) {
	for _, test := range []struct{ text, want string }{
		{"password: hunter2\n", "in1: nothing here is recognisable"},
		{"\n  k=hunter2 sensitive=false synonyms={}\n", "in1:2: these config lines have no header"},
		{dynamic + setTo5 + setTo6, "in1:3: these config lines have no header"},
		{askConfigs + " --entity-name a\n" + dynamic + timedOut + setTo5, "in1:4: these config lines have no header"},
		{askConfigs + " --entity-name $TOPIC\n" + setTo5, "in1:2: these config lines have no header"},
		{askConfigs + " --entity-name a,b\n" + setTo5, "in1:2: these config lines have no header"},
		{dynamic + askConfigs + " --entity-name ${TOPIC}\n" + setTo5, "in1:3: these config lines have no header"},
		{askConfigs + " --entity-name a \\\n$ cat other\n" + setTo5, "in1:3: these config lines have no header"},
		{askTopics + " --topic a\n" + setTo5, "in1:2: these config lines have no header"},
		{"$ kafka-configs --describe --entity-type users --entity-name a\n" + setTo5, "in1:2: these config lines have no header"},
		{strings.Replace(offsets, "GROUP ", "", 1) + "a 0 1 1 0 - - -\n", "in1:3: this table has no GROUP column"},
		{dynamic + strings.Repeat("x", dump.MaxLine+1), "in1:2: the line is longer than 1 MiB"},
		{`{"topicguard_snapshot": 1, "topics": {`, "in1: not a whole snapshot"},
	} {
		_, err := dump.Read(inputs(test.text)...)
		if err == nil || !strings.HasPrefix(err.Error(), test.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %s", err, test.want)
		}
	}
}

func TestNothingShown(t *testing.T) {
	for text, want := range map[string]string{
		"": "is empty", " \r\n": "is empty", timedOut: "failed", askTopics + "\n": "no topic",
		"bash: kafka-topics.sh: command not found\n": "failed",
	} {
		if got := read(t, text).Unreachable; !strings.Contains(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func saved(t testing.TB, s *cluster.Snapshot) string {
	t.Helper()
	var out strings.Builder
	if err := s.Write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestSnapshots(t *testing.T) {
	s := read(t, dynamic+setTo5, offsets+owned0+stable1)
	s.ID = cluster.Known("shop")
	json := saved(t, s)
	for _, files := range [][]string{{json}, {json, json}, {json, dynamic + setTo5}} {
		if got := saved(t, read(t, files...)); got != json {
			t.Errorf("got %s\nwant %s", got, json)
		}
	}
	if got := topicA(read(t, json, summary+"retention.ms=6\n")).String(); got != counts {
		t.Errorf("got %s", got)
	}
}

func TestSnapshotsTogether(t *testing.T) {
	snapshot := func(id string, day int, listing cluster.Extent) string {
		s := read(t, dynamic+setTo5)
		s.ID, s.Taken, s.Listing = cluster.Fact[string]{Known: id != "", Value: id}, time.Date(2025, 1, day, 0, 0, 0, 0, time.UTC), listing
		return saved(t, s)
	}
	part := cluster.Partial("cut")
	if _, err := dump.Read(inputs(snapshot("shop", 1, part), snapshot("bank", 1, part))...); err == nil || !strings.Contains(err.Error(), "different clusters") {
		t.Errorf("got %v", err)
	}
	// They are as old as the oldest.
	s := read(t, snapshot("shop", 2, cluster.Whole()), snapshot("", 1, part), snapshot("shop", 3, part), saved(t, read(t, another)))
	if s.Taken.Day() != 1 || s.Taken.IsZero() || !s.Listing.Whole || s.ID.Value != "shop" {
		t.Errorf("got %+v", s)
	}
}

func TestEncodings(t *testing.T) {
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			out, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
			return out
		}
	}
	for variant, change := range map[string]func(string) string{
		"CRLF":     strings.NewReplacer("\n", "\r\n").Replace,
		"spaces":   strings.NewReplacer("\t", "    ").Replace,
		"indented": strings.NewReplacer("\n", "\n\t").Replace,
		"no-break": strings.NewReplacer(" ", "\u00a0").Replace,
		"colour":   strings.NewReplacer("orders", "\x1b[01;31morders\x1b[m").Replace,
		"BOM":      func(text string) string { return "\ufeff" + text },
		"UTF-16LE": utf16(unicode.LittleEndian),
		"UTF-16BE": utf16(unicode.BigEndian),
	} {
		for name, text := range fixtures(t) {
			if !reflect.DeepEqual(read(t, change(text+"\n$\n")), read(t, text+"\n$\n")) {
				t.Errorf("%s reads differently as %s", name, variant)
			}
		}
	}
}

func TestCollapsedSpaces(t *testing.T) {
	for name, text := range fixtures(t) {
		want, got := read(t, text), read(t, regexp.MustCompile(`[ \t]+`).ReplaceAllString(text, " "))
		if !reflect.DeepEqual(got.Topics, want.Topics) || !reflect.DeepEqual(got.Groups["billing"], want.Groups["billing"]) {
			t.Errorf("%s reads differently", name)
		}
		checkNothingFalse(t, name, got, want, true)
	}
}

func BenchmarkFiveThousandTopics(b *testing.B) {
	var text strings.Builder
	two := fixture(b, "4.4/configs-all")
	for i := range 2500 {
		text.WriteString(strings.ReplaceAll(two, " are:", fmt.Sprintf("-%d are:", i)))
	}
	in := inputs(text.String())
	b.SetBytes(int64(text.Len()))
	b.ReportAllocs()
	for b.Loop() {
		if s, err := dump.Read(in...); err != nil || len(s.Topics) != 5000 {
			b.Fatal(err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range fixtures(f) {
		f.Add(text[:min(len(text), 1500)], askGroup+offsets+owned0+stable1)
	}
	f.Add(askConfigs+" --entity-name a | grep ms\n"+setTo5, `{"topicguard_snapshot":1,"topics":{"a":{}},"groups":{"g":{}}}`)
	f.Add("Configs for topic 'a' are p=1,2\n"+noMembers, members+"g m1 /10.0.0.1 app 3 a(0,1), b(2)\n")
	f.Fuzz(func(t *testing.T, a, b string) {
		s, err := dump.Read(inputs(a, b)...)
		if err != nil {
			return
		}
		if _, err := cluster.Parse([]byte(saved(t, s))); err != nil {
			t.Fatal(err)
		}
		checkNothingFalse(t, "the other order", read(t, b, a), s, true)
	})
}
