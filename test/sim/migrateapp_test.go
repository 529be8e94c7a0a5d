package sim

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// A userApp is a service that moves from email keys to ids. Its own store is the truth.
type userApp struct {
	w        *world
	producer *kgo.Client
	from, to string
	users    []appUser // by id
	version  int

	writesOld, writesNew bool
}

type appUser struct {
	value   string // "" if deleted
	address int    // which of its two emails it has
}

func emailOf(id, address int) string { return fmt.Sprintf("u%d@%c", id, 'a'+address) }

// anchor starts each partition of a compacted topic, and is no user's key. kfake's cleaner moves the log start up to the
// first record that it keeps, and Kafka's does not. The header makes it a probe's record, which a migration passes over.
const anchor = "anchor"

func (w *world) createAnchored(topic string, configs ...string) {
	partitions := int32(1 + w.IntN(3))
	w.create(topic, partitions, configs...)
	for p := range partitions {
		w.must(w.produce(anchorRecord(topic, p, anchor)))
	}
}

func anchorRecord(topic string, partition int32, key string) *kgo.Record {
	mark := []kgo.RecordHeader{{Key: "topicguard", Value: []byte("probe")}}
	return &kgo.Record{Topic: topic, Partition: partition, Key: []byte(key), Value: []byte("0"), Headers: mark}
}

func newUserApp(w *world, from, to string) *userApp {
	a := &userApp{w: w, from: from, to: to, users: make([]appUser, 3+w.IntN(25)), writesOld: true}
	a.producer = w.client(kgo.RecordDeliveryTimeout(5 * time.Second))
	for id := range a.users {
		a.set(id, true)
	}
	return a
}

func (a *userApp) send(topic, key, value string) {
	r := &kgo.Record{Topic: topic, Key: []byte(key)}
	if value != "" {
		r.Value = []byte(value)
	}
	if err := a.producer.ProduceSync(context.Background(), r).FirstErr(); err != nil {
		a.w.Errorf("the app cannot write to %s: %v", topic, err)
	}
}

func (a *userApp) set(id int, live bool) {
	time.Sleep(2 * time.Millisecond) // keeps timestamps in order
	a.version++
	u := &a.users[id]
	u.value = ""
	if live {
		u.value = fmt.Sprintf(`{"n":%d}`, a.version)
	}
	if a.writesOld {
		a.send(a.from, emailOf(id, u.address), u.value)
	}
	if a.writesNew {
		a.send(a.to, fmt.Sprint(id), u.value)
	}
}

// work makes a few updates, deletes, signups and changes of address. The first user is never deleted.
func (a *userApp) work() {
	for range a.w.IntN(6) {
		id := a.w.IntN(len(a.users))
		u := &a.users[id]
		if a.writesOld && u.value != "" && a.w.oneIn(4) {
			a.send(a.from, emailOf(id, u.address), "")
			u.address = 1 - u.address
			a.set(id, true)
		} else {
			a.set(id, id == 0 || !a.w.oneIn(3))
		}
		a.w.note("the app sets %d (%s) to %q", id, emailOf(id, u.address), u.value)
	}
}

// store returns the live users' values by id.
func (a *userApp) store() map[string]string {
	state := map[string]string{}
	for id, u := range a.users {
		if u.value != "" {
			state[fmt.Sprint(id)] = u.value
		}
	}
	return state
}

// exportMapping writes a row for both emails of each user, or for the current one. Cell gives a user's id as it is exported, or "" for no row.
func (a *userApp) exportMapping(currentOnly bool, cell func(id int) string) {
	text := "email,id\n"
	for id, u := range a.users {
		for address := range 2 {
			if cell(id) != "" && (!currentOnly || address == u.address) {
				text += emailOf(id, address) + "," + cell(id) + "\n"
			}
		}
	}
	a.w.write("map.csv", text)
}

func plainID(id int) string { return fmt.Sprint(id) }

// A sides is what plain consumers make of the old keys and of the new ones, both by user id.
type sides struct {
	old, new map[string]string
	// oldSeen and newSeen have the users of whom there is any record.
	oldSeen, newSeen map[string]bool
}

func idOfKey(key string) (id string, isOld bool) {
	name, _, isOld := strings.Cut(key, "@")
	return strings.TrimPrefix(name, "u"), isOld
}

// consume reads both sides. It fails if the order of the partitions matters, or if a user has two live emails.
func (a *userApp) consume() sides {
	s := sides{map[string]string{}, map[string]string{}, map[string]bool{}, map[string]bool{}}
	for topic := range maps.Keys(map[string]bool{a.from: true, a.to: true}) {
		partitions := a.w.read(topic)
		states := rebuilds(partitions)
		if len(states) != 1 {
			a.w.Fatalf("the state of %s depends on the order of its partitions: %v", topic, states)
		}
		maps.DeleteFunc(states[0], func(key, _ string) bool { return strings.HasPrefix(key, anchor) })
		for key, value := range states[0] {
			id, isOld := idOfKey(key)
			switch {
			case !isOld:
				s.new[key] = value
			case s.old[id] != "":
				a.w.Fatalf("user %s is live under two emails", id)
			default:
				s.old[id] = value
			}
		}
		for _, records := range partitions {
			for _, r := range records {
				if id, isOld := idOfKey(string(r.Key)); isOld {
					s.oldSeen[id] = true
				} else {
					s.newSeen[id] = true
				}
			}
		}
	}
	return s
}
