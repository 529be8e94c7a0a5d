package rehearse

import (
	"cmp"
	"errors"
	"maps"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A topic is what the app has said of one.
type topic struct {
	created *spec // its first create; nil if it sent none
	now     spec  // with its later changes
	raced   bool
	fault   string
}

func (t *topic) whyNot() string { return cmp.Or(t.fault, t.now.illegal()) }

func (r *recorder) recordTopic(req kmsg.Request) func(kmsg.Response) {
	switch req := req.(type) {
	case *kmsg.CreateTopicsRequest:
		if !req.ValidateOnly {
			for _, t := range req.Topics {
				r.create(t.Topic, specOf(t))
			}
			return r.refusals
		}
		return r.validated
	case *kmsg.CreatePartitionsRequest:
		for _, t := range req.Topics {
			if s := r.changed(t.Topic, !req.ValidateOnly, t.Count); s != nil {
				s.partitions = max(s.partitions, int(t.Count))
			}
		}
	case *kmsg.IncrementalAlterConfigsRequest:
		r.alter(req)
	case *kmsg.AlterConfigsRequest:
		r.replace(req)
	case *kmsg.DeleteTopicsRequest:
		for _, name := range r.b.Deleted(req) {
			delete(r.topics, name)
			delete(r.standIns, name)
			r.deleted[name] = true
		}
	}
	return nil
}

func (r *recorder) create(name string, s spec) {
	r.note("create", name, s)
	if t := r.topics[name]; t != nil && t.created != nil {
		if !t.created.equal(s) {
			t.fault = "the app creates it twice, with different settings"
		}
		return
	}
	t := &topic{created: &s, now: spec{s.partitions, s.replicas, maps.Clone(s.config)}}
	// Kafka Streams lets no client of its own auto-create a topic.
	if r.Race && !r.isStreamsTopic(name) {
		t.raced = r.standIns[name] || r.b.CreateTopic(name, 1, nil) == nil
	} else if r.standIns[name] {
		_ = r.b.DeleteTopic(name) // if it is gone, so much the better
	}
	if t.raced {
		// No app can repair a replica count, so the broker's default is taken to be the right one.
		r.b.SetReplicas(name, s.replicas)
	}
	r.topics[name] = t
	delete(r.standIns, name)
}

func (r *recorder) refusals(resp kmsg.Response) {
	for _, answer := range resp.(*kmsg.CreateTopicsResponse).Topics {
		err := kerr.TypedErrorForCode(answer.ErrorCode)
		if t := r.topics[answer.Topic]; t != nil && err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
			t.fault = "the broker refused the app's create: " + err.Message
		}
	}
}

// validated keeps a dry run from giving a stand-in away.
func (r *recorder) validated(resp kmsg.Response) {
	answers := resp.(*kmsg.CreateTopicsResponse).Topics
	for i := range answers {
		if r.standIns[answers[i].Topic] {
			answers[i].ErrorCode = 0
		}
	}
}

// changed returns the settings that a change applies to, or nil if it has no effect.
func (r *recorder) changed(name string, forReal bool, change ...any) *spec {
	if !forReal || r.topics[name] == nil && r.b.TopicInfo(name) == nil {
		return nil
	}
	r.note("change", name, change)
	if r.topics[name] == nil {
		r.topics[name] = &topic{now: spec{config: map[string]string{}}}
	}
	return &r.topics[name].now
}

func (r *recorder) alter(req *kmsg.IncrementalAlterConfigsRequest) {
	for _, res := range req.Resources {
		forReal := !req.ValidateOnly && res.ResourceType == kmsg.ConfigResourceTypeTopic
		for _, c := range res.Configs {
			if s := r.changed(res.ResourceName, forReal, c.Op, c.Name, text(c.Value)); s != nil {
				s.alter(c.Op, c.Name, text(c.Value))
			}
		}
	}
}

// replace follows the older request, which removes the keys that it leaves out.
func (r *recorder) replace(req *kmsg.AlterConfigsRequest) {
	for _, res := range req.Resources {
		config := map[string]string{}
		for _, c := range res.Configs {
			config[c.Name] = text(c.Value)
		}
		if s := r.changed(res.ResourceName, !req.ValidateOnly && res.ResourceType == kmsg.ConfigResourceTypeTopic, config); s != nil {
			s.config = config
		}
	}
}
