package foreign

import (
	"math"
	"strconv"
	"strings"

	"github.com/topicguard/topicguard/internal/base/units"
	"github.com/topicguard/topicguard/internal/contract"
	"github.com/topicguard/topicguard/internal/model/topicconfig"
)

// readTopicctl reads topic files, and of a cluster file its id. ACL files have the same outline.
func (r *reader) readTopicctl() {
	for _, doc := range r.docs[topicctl] {
		meta, spec := r.mapping(doc, "meta"), r.mapping(doc, "spec")
		switch isTopic := has(spec, "partitions", "replicationFactor", "settings"); {
		case !isTopic && has(spec, "bootstrapAddrs"):
			if r.text(spec, "clusterID") != "" {
				r.pins = append(r.pins, pin{r.topicctlHome(meta, "name"), spec.Get("clusterID")})
			}
		case isTopic || !has(spec, "acls"):
			r.topicctlTopic(doc, meta, spec)
		}
	}
	if docs := r.docs[topicctl]; docs != nil && r.topics == nil {
		r.fail(docs[0], "there are topicctl files here, and no topic among them")
	}
}

func (r *reader) topicctlHome(meta node, nameField string) home {
	return home{strings.Trim(r.text(meta, "environment")+"/"+r.text(meta, "region"), "/"), r.text(meta, nameField)}
}

func (r *reader) topicctlTopic(doc, meta, spec node) {
	r.only(doc, "a topicctl topic", "meta", "spec")
	r.only(meta, "a topicctl topic's meta", "name", "cluster", "region", "environment", "description", "labels", "consumers")
	r.only(spec, "a topicctl topic's spec", "partitions", "replicationFactor", "retentionMinutes", "settings", "placement", "migration")
	placement := r.mapping(spec, "placement")
	r.only(placement, "a topicctl topic's placement", "strategy", "picker", "staticAssignments", "staticRackAssignments")
	if strategy := placement.Get("strategy"); strategy.HasValue() && strategy.Text() != "any" {
		r.warn(strategy, "the placement of replicas is neither judged nor applied")
	}

	t := r.add(r.required(meta, "name", "the topic's meta"), meta.Get("name"), r.mapping(meta, "labels"))
	t.in = r.topicctlHome(meta, "cluster")
	if text := meta.Get("description"); text.IsScalar() {
		t.Description = contract.Scalar(strings.TrimSpace(text.Text()), text.Pos())
	}
	t.Partitions, t.Replicas = r.count(spec, "partitions"), r.count(spec, "replicationFactor")
	if !has(spec, "partitions") || !has(spec, "replicationFactor") {
		r.fail(spec, "a topicctl topic needs both partitions and replicationFactor in its spec")
	}
	r.configureWith(t, r.mapping(spec, "settings"), true)
	r.retentionMinutes(t, spec)
}

func (r *reader) retentionMinutes(t *topic, spec node) {
	const minute = 60_000
	n := r.count(spec, "retentionMinutes")
	if !n.Exists() || unrendered(n.Text()) != "" {
		return
	}
	switch minutes, err := units.Int(n.Text()); {
	case err != nil:
		r.fail(n, "retentionMinutes: %v", err)
	case minutes < 0 || minutes > math.MaxInt64/minute:
		r.fail(n, "retentionMinutes is out of range; for no limit, set retention.ms to -1 under settings")
	case minutes == 0: // unset
	case t.Config[topicconfig.Retention].Exists():
		r.fail(n, "retention is stated twice, here and at %s", t.Config[topicconfig.Retention].Pos())
	default:
		t.Config[topicconfig.Retention] = contract.Scalar(strconv.FormatInt(minutes*minute, 10), n.Pos())
	}
}
