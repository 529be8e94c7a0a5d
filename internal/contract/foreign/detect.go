package foreign

import (
	"slices"
	"strings"
)

// A tool is whose format a document is in.
type tool string

const (
	own        tool = "topicguard"
	kubernetes tool = "Kubernetes"
	topicctl   tool = "topicctl"
	jikkou     tool = "Jikkou"
	gitops     tool = "kafka-gitops"
	julieOps   tool = "JulieOps"
)

func (r *reader) detect(doc node) tool {
	topics := doc.Get("topics")
	switch {
	case isJikkou(doc):
		return jikkou
	case has(doc, "apiVersion", "kind"), isKustomization(doc):
		return kubernetes
	case has(doc, "version", "profiles", "groups", "environments", "waivers", "migrations", "cluster", "declarations") && !has(doc, "context"):
		return own
	case has(doc, "meta") && has(doc, "spec"):
		return topicctl
	case has(doc, "context", "projects", "plans"):
		return julieOps
	case has(doc, "settings", "users", "customServiceAcls", "customUserAcls"), anyHas(doc.Get("services"), "type"):
		return gitops
	case anyHas(topics, "profile", "replicas", "config", "owner", "state", "description"):
		return own
	case anyHas(topics, "replication", "configs"), r.drafting && anyHas(topics, "partitions"):
		return gitops
	}
	return own
}

func has(n node, anyOf ...string) bool {
	return slices.ContainsFunc(anyOf, func(name string) bool { return n.Get(name).Exists() })
}

// anyHas reports whether some entry of a mapping has one of the fields.
func anyHas(entries node, anyOf ...string) bool {
	return slices.ContainsFunc(entries.Names(), func(name string) bool { return has(entries.Get(name), anyOf...) })
}

func apiGroup(doc node) string {
	group, _, _ := strings.Cut(doc.Get("apiVersion").Text(), "/")
	return group
}

func isJikkou(doc node) bool {
	return strings.HasSuffix(apiGroup(doc), ".jikkou.io") || isOldJikkou(doc)
}

func isOldJikkou(doc node) bool {
	return has(doc, "version") && slices.ContainsFunc(doc.Get("topics").Items(), func(t node) bool { return has(t, "replication_factor", "configs") })
}
