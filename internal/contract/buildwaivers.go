package contract

import (
	"slices"
	"time"

	"github.com/topicguard/topicguard/internal/base/units"
)

func (c *Contract) addWaivers(waivers *node) {
	for _, n := range waivers.list() {
		c.Waivers = append(c.Waivers, buildWaiver(n))
	}
}

func buildWaiver(n *node) Waiver {
	value := func(name string) *string {
		if v := n.get(name); v.stated() {
			return &v.text
		}
		return nil
	}
	w := Waiver{
		Rule:   n.get("rule").string(),
		Topic:  n.get("topic").string(),
		Group:  n.get("group").string(),
		Key:    n.get("key").string(),
		Owner:  n.get("owner").string(),
		Cause:  n.get("cause").string(),
		Want:   value("want"),
		Got:    value("got"),
		Reason: n.get("reason").string(),
		Pos:    n.pos,
	}
	w.Until, _ = time.Parse(time.DateOnly, n.get("until").string())
	if n.get("partitions").stated() {
		w.Partitions = []int32{} // an empty list must not stand for any
	}
	for _, p := range n.get("partitions").list() {
		w.Partitions = append(w.Partitions, int32(stated(p, units.Int).Value))
	}
	slices.Sort(w.Partitions)
	return w
}
