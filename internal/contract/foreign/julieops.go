package foreign

import (
	"slices"
	"strings"

	"github.com/topicguard/topicguard/internal/base/phrase"
	"github.com/topicguard/topicguard/internal/contract"
)

func (r *reader) readJulieOps() {
	plans := map[string]node{}
	for _, doc := range r.docs[julieOps] {
		all := r.mapping(doc, "plans")
		for _, name := range all.Names() {
			if earlier, twice := plans[name]; twice {
				r.fail(all.Get(name), "the plan %s is declared twice, here and at %s", name, earlier.Pos())
			}
			plans[name] = r.mapping(all, name)
			r.only(plans[name], "a JulieOps plan", "alias", "config")
		}
	}
	for _, doc := range r.docs[julieOps] {
		if has(doc, "context", "projects", "special_topics") {
			r.topology(doc, plans)
		}
	}
}

func (r *reader) topology(doc node, plans map[string]node) {
	prefix := []string{r.required(doc, "context", "the topology")}
	for _, name := range doc.Names() {
		if !slices.Contains([]string{"context", "projects", "platform", "special_topics", "plans"}, name) {
			prefix = append(prefix, r.required(doc, name, "the topology"))
		}
	}
	var derived []string
	for _, project := range r.list(doc, "projects") {
		owner := r.required(project, "name", "the project")
		r.only(project, "a JulieOps project", "name", "topics", "consumers", "producers", "streams", "connectors", "schemas", "ksql", "rbac", "zookeepers")
		for _, n := range r.list(project, "topics") {
			parts := append(slices.Clone(prefix), owner, r.required(n, "name", "the topic"))
			if dataType := r.text(n, "dataType"); dataType != "" {
				parts = append(parts, dataType)
			}
			t := r.julieTopic(strings.Join(parts, "."), n, plans)
			t.Owner, derived = contract.Scalar(owner, project.Pos()), append(derived, t.Name)
		}
	}
	for _, n := range r.list(doc, "special_topics") {
		r.julieTopic(r.required(n, "name", "the topic"), n, plans)
	}
	if derived != nil {
		r.warn(doc, "%s: these names assume JulieOps' default topology.*.prefix settings, and no topology.dlq.topics.generate", phrase.List(derived, 5))
	}
}

func (r *reader) julieTopic(name string, n node, plans map[string]node) *topic {
	r.only(n, "a JulieOps topic", "name", "dataType", "config", "plan", "metadata", "consumers", "producers", "schemas", "subject.name.strategy")
	t := r.add(name, n, n.Get("metadata"))
	plan := r.text(n, "plan")
	if plan != "" && !plans[plan].Exists() {
		r.fail(n.Get("plan"), "there is no plan %s; give the file of plans with -f too", plan)
	}
	r.configure(t, r.mapping(plans[plan], "config"))
	r.configure(t, r.mapping(n, "config"))
	t.Partitions, t.Replicas = orDefault(t.Config["num.partitions"]), orDefault(t.Config["replication.factor"])
	delete(t.Config, "num.partitions")
	delete(t.Config, "replication.factor")
	return t
}
