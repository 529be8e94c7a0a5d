package rules

import (
	"slices"
	"strings"
	"time"

	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/finding"
)

// A WaiverIndex finds a finding's waivers without trying them all: written ones come by the thousand.
type WaiverIndex struct {
	contract  *contract.Contract
	bySubject map[subject][]int
}

// A subject has a waiver's topic and group, each only if it is a plain name.
type subject struct{ topic, group string }

// IndexWaivers indexes a contract's waivers.
func IndexWaivers(c *contract.Contract) WaiverIndex {
	plain := func(glob string) string {
		if strings.ContainsAny(glob, "*?") {
			return ""
		}
		return glob
	}
	x := WaiverIndex{c, map[subject][]int{}}
	for i, w := range c.Waivers {
		s := subject{plain(w.Topic), plain(w.Group)}
		x.bySubject[s] = append(x.bySubject[s], i)
	}
	return x
}

// Covering returns the places, in order, of the waivers that cover a finding, whatever their dates.
func (x WaiverIndex) Covering(f finding.Finding) (places []int) {
	c := x.contract
	for _, topic := range slices.Compact([]string{"", c.BareTopic(f.Topic), f.Topic}) {
		for _, group := range slices.Compact([]string{"", c.BareGroup(f.Group), f.Group}) {
			for _, i := range x.bySubject[subject{topic, group}] {
				if excuses(c, c.Waivers[i], f) {
					places = append(places, i)
				}
			}
		}
	}
	slices.Sort(places)
	return places
}

// For returns the first waiver in date that covers a finding.
func (x WaiverIndex) For(f finding.Finding, now time.Time) (contract.Waiver, bool) {
	for _, i := range x.Covering(f) {
		if w := x.contract.Waivers[i]; !w.Expired(now) {
			return w, true
		}
	}
	return contract.Waiver{}, false
}
