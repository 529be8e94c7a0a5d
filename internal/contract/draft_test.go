package contract

import (
	"fmt"
	"testing"
)

func drafted(t *testing.T, text string) (*Contract, string) {
	t.Helper()
	c, err := Parse([]File{{Name: "in.yaml", Data: []byte(text)}})
	if err != nil {
		t.Fatal(err)
	}
	out, err := Draft(c.Topics, c.Groups, Surveyed{})
	if err != nil {
		t.Fatal(err)
	}
	return c, string(out)
}

func TestADraftIsWhatAPersonWouldWrite(t *testing.T) {
	const text = `version: 1

profiles:
  standard:
    partitions: 3
    replicas: 2
    config:
      retention.ms: 7d
      segment.bytes: 4MiB

topics:
  audit:
    profile: standard
    config:
      retention.ms: -1
  bare: {}
  fewer-keys:
    partitions: 3
    replicas: 2
    config:
      retention.ms: 7d
  orders: {profile: standard, owner: shop}
  orders.dlq: {profile: standard, partitions: 1}
  payments: {profile: standard}

groups:
  billing:
    topics: [orders, payments]
  flink:
    topics: [audit]
    expect: offsets
`
	if _, got := drafted(t, text); got != text {
		t.Fatal(got)
	}
}

func TestADraftKeepsAwkwardNamesAndValues(t *testing.T) {
	meaning := func(c *Contract) (text string) {
		for _, t := range c.Topics {
			text += fmt.Sprintf("%q", t.Name)
			for _, key := range t.Keys() {
				text += fmt.Sprintf(" %s=%q", key, t.Config[key].Value)
			}
		}
		for _, g := range c.Groups {
			text += fmt.Sprintf("%q%q", g.Name, g.Topics)
		}
		return text
	}
	before, text := drafted(t, `version: 1
topics:
  "null": {config: {flush.ms: 9223372036854775807, segment.ms: 1234567, min.cleanable.dirty.ratio: 0.0001, cleanup.policy: "compact,delete"}}
  "007": {config: {leader.replication.throttled.replicas: "", follower.replication.throttled.replicas: "*", vendor.key: "null", preallocate: true}}
groups: {"a: b #c": {topics: ["007", "null"]}, "<<": {}, "two\nlines": {}}`)
	if after, _ := drafted(t, text); meaning(after) != meaning(before) {
		t.Fatalf("%s\n%s\n%s", meaning(before), meaning(after), text)
	}
}
