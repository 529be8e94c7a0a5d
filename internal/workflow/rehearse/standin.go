package rehearse

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A viewer is what one connection is shown.
//
// A client that needs an absent topic gets a stand-in, which others do not see.
// If its owner saw it, it would send only what differs, or nothing, in place of
// its whole declaration.
type viewer struct {
	*recorder
	waits map[string]*wait
}

// A wait is one connection's asking for a topic.
type wait struct {
	since time.Time
	asks  int
	over  bool
}

// An owner creates what it finds absent. A client that asks so often, for so long, waits for someone else to.
const (
	waitAsks = 3
	waitTime = time.Second
)

func (v *viewer) look(req kmsg.Request) func(kmsg.Response) {
	switch req := req.(type) {
	case *kmsg.MetadataRequest:
		for _, t := range req.Topics {
			v.ask(v.b.Name(t.Topic, t.TopicID), req.AllowAutoTopicCreation || req.Version < 4)
		}
		req.AllowAutoTopicCreation = false
	case *kmsg.DescribeTopicPartitionsRequest, *kmsg.DescribeConfigsRequest:
	default:
		return nil
	}
	listing := isListing(req)
	return func(resp kmsg.Response) { v.hide(resp, listing) }
}

func isListing(req kmsg.Request) bool {
	switch req := req.(type) {
	case *kmsg.MetadataRequest:
		return len(req.Topics) == 0
	case *kmsg.DescribeTopicPartitionsRequest:
		return len(req.Topics) == 0
	}
	return false
}

func (v *viewer) ask(name string, autoCreate bool) {
	if name == "" || v.topics[name] != nil && !v.standIns[name] {
		return
	}
	w := v.waits[name]
	if w == nil {
		w = &wait{since: time.Now()}
		v.waits[name] = w
	}
	w.asks++
	w.over = w.over || autoCreate || w.asks >= waitAsks && time.Since(w.since) >= waitTime
	if !w.over {
		v.missed[name] = true
		if v.isRerun { // the app has started, and without the topic it may never declare anything
			v.note("miss", name)
		}
	} else if v.b.CreateTopic(name, 1, nil) == nil {
		v.standIns[name] = true
	}
}

func (v *viewer) hides(name string) bool {
	return v.standIns[name] && (v.waits[name] == nil || !v.waits[name].over)
}

func (v *viewer) hide(resp kmsg.Response, listing bool) {
	absent := kerr.UnknownTopicOrPartition.Code
	switch resp := resp.(type) {
	case *kmsg.MetadataResponse:
		resp.Topics = slices.DeleteFunc(resp.Topics, func(t kmsg.MetadataResponseTopic) bool { return listing && v.hides(text(t.Topic)) })
		for i := range resp.Topics {
			if t := &resp.Topics[i]; v.hides(text(t.Topic)) {
				t.ErrorCode, t.TopicID, t.Partitions = absent, [16]byte{}, nil
			}
		}
	case *kmsg.DescribeTopicPartitionsResponse:
		resp.Topics = slices.DeleteFunc(resp.Topics, func(t kmsg.DescribeTopicPartitionsResponseTopic) bool { return listing && v.hides(text(t.Topic)) })
		for i := range resp.Topics {
			if t := &resp.Topics[i]; v.hides(text(t.Topic)) {
				t.ErrorCode, t.TopicID, t.Partitions = absent, [16]byte{}, nil
			}
		}
	case *kmsg.DescribeConfigsResponse:
		for i := range resp.Resources {
			if res := &resp.Resources[i]; res.ResourceType == kmsg.ConfigResourceTypeTopic && v.hides(res.ResourceName) {
				res.ErrorCode, res.Configs = absent, nil
			}
		}
	}
}
