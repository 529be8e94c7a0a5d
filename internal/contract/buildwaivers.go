package contract

import (
	"slices"
	"time"

	"github.com/topicguard/topicguard/internal/base/units"
)

func (c *Contract) addWaivers(waivers *Node) {
	for _, n := range waivers.Items() {
		c.Waivers = append(c.Waivers, buildWaiver(n))
	}
}

func buildWaiver(n *Node) Waiver {
	value := func(name string) *string {
		if v := n.Get(name); v.stated() {
			return &v.text
		}
		return nil
	}
	w := Waiver{
		Rule:   n.Get("rule").Text(),
		Topic:  n.Get("topic").Text(),
		Group:  n.Get("group").Text(),
		Key:    n.Get("key").Text(),
		Owner:  n.Get("owner").Text(),
		Cause:  n.Get("cause").Text(),
		Copy:   n.Get("copy").Text(),
		Want:   value("want"),
		Got:    value("got"),
		Reason: n.Get("reason").Text(),
		Pos:    n.pos,
	}
	w.Until, _ = time.Parse(time.DateOnly, n.Get("until").Text())
	if n.Get("partitions").stated() {
		w.Partitions = []int32{} // an empty list must not stand for any
	}
	for _, p := range n.Get("partitions").Items() {
		w.Partitions = append(w.Partitions, int32(stated(p, units.Int).Value))
	}
	slices.Sort(w.Partitions)
	return w
}
