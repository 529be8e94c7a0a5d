package foreign

import (
	"cmp"
	"slices"
	"strings"
)

const strimziGroup = "kafka.strimzi.io"

func (r *reader) readResources() {
	for _, doc := range r.docs[kubernetes] {
		r.resource(doc, "", "")
	}
}

// resource reads one Kubernetes resource. The items of a typed list may leave their group and kind to it.
func (r *reader) resource(doc node, group, kind string) {
	r.text(doc, "apiVersion")
	group, kind = cmp.Or(apiGroup(doc), group), cmp.Or(r.text(doc, "kind"), kind)
	likeTopic := isLikeTopic(doc, kind)
	switch {
	case isKustomization(doc):
		r.kustomization(doc)
	case kind == "" && has(doc, "name") && has(doc, "version"):
		r.fail(doc, "this is an unrendered Helm chart; render it first, as in `helm template CHART | topicguard check -f -`")
	case kind == "" || group == "":
		r.fail(doc, "a Kubernetes resource needs both apiVersion and kind")
	case strings.HasSuffix(kind, "List") && has(doc, "items"):
		for _, item := range r.list(doc, "items") {
			r.resource(item, group, strings.TrimSuffix(kind, "List"))
		}
	case kind == "KafkaTopic" && group == strimziGroup:
		r.strimziTopic(doc)
	case strings.EqualFold(kind, "KafkaTopic"), group == strimziGroup && likeTopic:
		r.fail(doc, "a %s of %s is not read, only a KafkaTopic of %s; `topicguard init -b HOST:PORT` drafts a contract from the cluster", kind, group, strimziGroup)
	case likeTopic:
		r.warn(doc, "a %s of %s is not a Strimzi KafkaTopic, so it is left out", kind, group)
	case holdsTopic(doc):
		r.warn(doc, "the KafkaTopic inside this %s is left out; render it first", kind)
	}
}

// isLikeTopic keeps a slip in the kind from hiding a topic.
func isLikeTopic(doc node, kind string) bool {
	return strings.Contains(strings.ToLower(kind), "topic") || has(doc.Get("spec"), "partitions", "topicName")
}

// isOtherKind finds the resources of which nothing is read. Helm charts often repeat a label in them, and Helm installs those.
func isOtherKind(doc node) bool {
	kind := doc.Get("kind").Text()
	return kind != "" && has(doc, "apiVersion") && !has(doc, "items") && !isJikkou(doc) && !isKustomization(doc) && !isLikeTopic(doc, kind)
}

// holdsTopic finds a topic that is wrapped in another resource, such as an OpenShift template.
func holdsTopic(n node) bool {
	return n.Get("kind").Text() == "KafkaTopic" && has(n, "metadata") ||
		n.IsList() && slices.ContainsFunc(n.Items(), holdsTopic) ||
		slices.ContainsFunc(n.Names(), func(name string) bool { return holdsTopic(n.Get(name)) })
}

var objectMeta = []string{"name", "generateName", "namespace", "labels", "annotations", "finalizers", "ownerReferences", "managedFields",
	"uid", "resourceVersion", "generation", "selfLink", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"}

func (r *reader) strimziTopic(doc node) {
	meta, spec := r.mapping(doc, "metadata"), r.mapping(doc, "spec")
	labels, annotations := r.mapping(meta, "labels"), r.mapping(meta, "annotations")
	at := meta.Get("name")
	if r.text(spec, "topicName") != "" {
		at = spec.Get("topicName")
	} else if r.text(meta, "name") == "" {
		r.fail(doc, "the KafkaTopic has no metadata.name")
	}
	if isFalse(annotations.Get("strimzi.io/managed")) {
		r.warn(at, "%s has strimzi.io/managed: false, so it is left out", at.Text())
		return
	}
	if isTrue(annotations.Get("strimzi.io/pause-reconciliation")) {
		r.warn(at, "Strimzi has paused %s, which is taken as declared all the same", at.Text())
	}
	if !spec.HasValue() {
		r.warn(at, "the KafkaTopic has no spec, so only its existence is judged")
	}
	r.only(doc, "a KafkaTopic", "apiVersion", "kind", "metadata", "spec", "status")
	r.only(meta, "a KafkaTopic's metadata", objectMeta...)
	r.only(spec, "a KafkaTopic's spec", "topicName", "partitions", "replicas", "config")

	t := r.add(at.Text(), at, labels, annotations)
	t.in = home{r.text(meta, "namespace"), r.text(labels, "strimzi.io/cluster")}
	t.Partitions, t.Replicas = r.count(spec, "partitions"), r.count(spec, "replicas")
	r.configure(t, r.mapping(spec, "config"))
}
