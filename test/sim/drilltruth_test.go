package sim

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// A rebuildFault is how a consumer with one map can end up with one key, against the table.
type rebuildFault struct {
	key  string
	kind string // extra, absent or wrong
	// scattered says that the key's records are in several partitions or spellings.
	scattered bool
}

// decoded returns the records as a consumer sees them that parses keys, and keeps only the field v. It also counts each key's places.
func decoded(partitions [][]*kgo.Record) (out [][]*kgo.Record, places map[string]map[string]bool) {
	field := func(data []byte, name string) []byte {
		var fields map[string]any
		if json.Unmarshal(data, &fields) != nil {
			return nil // a tombstone
		}
		return fmt.Append(nil, fields[name])
	}
	out, places = make([][]*kgo.Record, len(partitions)), map[string]map[string]bool{}
	for i, records := range partitions {
		for _, r := range records {
			key := field(r.Key, "k")
			out[i] = append(out[i], &kgo.Record{Key: key, Value: field(r.Value, "v")})
			if places[string(key)] == nil {
				places[string(key)] = map[string]bool{}
			}
			places[string(key)][fmt.Sprint(i, string(r.Key))] = true
		}
	}
	return out, places
}

// rows returns each key's values in the table.
func (p *publisher) rows() map[string][]string {
	found, err := p.db.Query("select k, v from t")
	p.must(err)
	defer found.Close()
	rows := map[string][]string{}
	for found.Next() {
		var key, value string
		p.must(found.Scan(&key, &value))
		rows[key] = append(rows[key], value)
	}
	p.must(found.Err())
	return rows
}

// faults rebuilds the state in every order of the partitions, and compares each result with the table.
func (p *publisher) faults() (faults []rebuildFault) {
	rows := p.rows()
	partitions, places := decoded(p.read(drilledTopic))
	add := func(key, kind string) {
		if f := (rebuildFault{key, kind, len(places[key]) > 1}); !slices.Contains(faults, f) {
			faults = append(faults, f)
		}
	}
	for _, state := range rebuilds(partitions) {
		for key, value := range state {
			if rows[key] == nil {
				add(key, "extra")
			} else if slices.ContainsFunc(rows[key], func(v string) bool { return v != value }) {
				add(key, "wrong")
			}
		}
		for key := range rows {
			if _, has := state[key]; !has {
				add(key, "absent")
			}
		}
	}
	return faults
}

// isSound reports whether the consumers agree with the table: now, once the tombstones have expired, and once the service
// has deleted every key and those have expired too. That shows a second copy that does no harm yet. It uses the world up.
func (p *publisher) isSound() bool {
	doubled := slices.ContainsFunc(slices.Collect(maps.Values(p.rows())), func(values []string) bool { return len(values) > 1 })
	if doubled || p.faults() != nil {
		return false
	}
	// Retention must not remove the evidence.
	_, err := p.admin.AlterTopicConfigs(context.Background(), []kadm.AlterConfig{{Name: "retention.ms", Value: new("-1")}}, drilledTopic)
	p.must(err)
	if !p.agreesAfterExpiry() {
		return false
	}
	var deletes []rowChange
	for key := range p.keys {
		deletes = append(deletes, rowChange{key: key, deleted: true})
	}
	p.publish(deletes...)
	return p.agreesAfterExpiry()
}

func (p *publisher) agreesAfterExpiry() bool {
	// The cleaner leaves each partition's last batch alone.
	var fillers []*kgo.Record
	for i := range p.partitions(drilledTopic) {
		fillers = append(fillers, &kgo.Record{Topic: drilledTopic, Partition: int32(i), Key: []byte(`{"k":-1}`)})
	}
	p.send(fillers...)
	p.expireTombstones()
	return p.faults() == nil
}

// excusedBy reports whether whoever leaves a rule out has accepted the fault.
func (f rebuildFault) excusedBy(rule string) bool {
	switch rule {
	case "drill/stale":
		return f.kind == "extra"
	case "drill/missing":
		return f.kind == "absent"
	case "drill/different":
		return f.kind == "wrong"
	case "drill/split-key", "drill/key-spelling":
		return f.kind == "absent" && f.scattered
	}
	return false
}
