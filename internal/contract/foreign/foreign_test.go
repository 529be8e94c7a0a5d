package foreign

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/topicguard/topicguard/internal/contract"
)

const orders = `apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaTopic
metadata:
  name: orders
  labels:
    strimzi.io/cluster: main
    team: shop
spec:
  partitions: 3
  replicas: 2
  config:
    retention.ms: 6.048e+08
    flush.ms: 9223372036854775807
    cleanup.policy: [compact, delete]
`

const ordersOutline = "orders 3x2 @shop cleanup.policy=compact,delete flush.ms=9223372036854775807 retention.ms=604800000"

const clicks = `meta:
  name: clicks
  cluster: main
  environment: prod
  region: eu
  description: Costs $5 a $DAY
spec:
  partitions: 9
  replicationFactor: 3
  retentionMinutes: 90
  placement: {strategy: any}
  settings:
    min.cleanable.dirty.ratio: 0.001
    leader.replication.throttled.replicas:
`

const deployment = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: app, annotations: {summary: '{{ $labels.job }}'}}\n"

func files(texts ...string) (all []contract.File) {
	for i, text := range texts {
		all = append(all, contract.File{Name: fmt.Sprintf("%c.yaml", 'a'+i), Data: []byte(text)})
	}
	return all
}

func swap(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }

func item(doc string) string { return "- " + strings.ReplaceAll(doc, "\n", "\n  ") + "\n" }

// outline words a contract and its warnings, or the error.
func outline(c *contract.Contract, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	var lines []string
	for _, t := range c.Topics {
		line := strings.TrimSuffix(fmt.Sprintf("%s %dx%d @%s", t.Name, t.Partitions.Value, t.Replicas.Value, t.Owner), " @")
		for _, key := range t.Keys() {
			if line += " " + key + "=" + t.Config[key].Value; t.Config[key].Invalid != nil {
				line += "(invalid)"
			}
		}
		lines = append(lines, line)
	}
	for _, g := range c.Groups {
		lines = append(lines, fmt.Sprintf("group %s %v", g.Name, g.Topics))
	}
	return strings.Join(append(lines, c.Warnings...), "\n")
}

func load(texts ...string) string { return outline(Load(files(texts...), Options{})) }

// imported lets the files include each other.
func imported(texts ...string) string {
	return outline(Import(files(texts...), Options{}, func(path string) (contract.File, error) {
		for _, f := range files(texts...) {
			if f.Name == filepath.Clean(path) {
				return f, nil
			}
		}
		return contract.File{}, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	}))
}

func TestAKafkaTopicReadsTheSameHoweverItComes(t *testing.T) {
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(orders)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, text := range map[string]string{
		"alone": orders, "crlf": swap(orders, "\n", "\r\n"), "bom": "\ufeff" + orders, "utf-16": string(wide),
		"amid other kinds":        "---\n" + deployment + "---\n# nothing\n---\nnull\n---\n" + orders + "---\n" + deployment,
		"beside a repeated label": "apiVersion: v1\nkind: Service\nmetadata: {labels: {app: a, app: a}}\n---\n" + orders,
		"list":                    "apiVersion: v1\nkind: List\nitems:\n" + item(deployment) + item(orders+"status: {topicName: orders}"),
		"typed list":              "apiVersion: kafka.strimzi.io/v1\nkind: KafkaTopicList\nitems:\n" + item(orders[strings.Index(orders, "metadata"):]),
		"topicName":               swap(orders, "name: orders", "name: other", "spec:\n", "spec:\n  topicName: orders\n"),
		"json": `{"apiVersion": "kafka.strimzi.io/v1", "kind": "KafkaTopic", "metadata": {"name": "orders", "annotations": {"owner": "shop"}},
	"spec": {"partitions": 3, "replicas": 2, "config": {"retention.ms": "604800000", "flush.ms": 9223372036854775807, "cleanup.policy": "compact,delete"}}}`,
	} {
		if got := load(text); got != ordersOutline {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestAContractAddsToDeclaredTopics(t *testing.T) {
	const beside = `version: 1
topics:
  orders: {owner: billing, state: {tombstones: {downtime: 1h}}}
groups:
  mailer: {topics: [orders]}
environments:
  dev: {topics: {orders: {replicas: 1}}}
`
	c, err := Load(files(beside, orders), Options{Envs: []string{"dev"}})
	if got := outline(c, err); got != swap(ordersOutline, "3x2 @shop", "3x1 @billing")+"\ngroup mailer [orders]" {
		t.Fatal(got)
	}
	topic := c.Topic("orders")
	if got := fmt.Sprint(topic.Pos, topic.Partitions.Pos, topic.PosOf("flush.ms"), topic.Replicas.Pos, topic.State.Pos); got != "b.yaml:4 b.yaml:9 b.yaml:13 a.yaml:7 a.yaml:3" {
		t.Error(got)
	}
}

func TestTopicctl(t *testing.T) {
	const cluster = "meta: {name: main, environment: prod, region: eu}\nspec: {bootstrapAddrs: ['${BROKER}'], clusterID: abc}\n"
	c, err := Load(files(clicks, cluster, swap(cluster, "prod", "dev", "abc", "xyz"), "meta: {name: acl}\nspec: {acls: []}"), Options{})
	if got := outline(c, err); got != "clicks 9x3 leader.replication.throttled.replicas= min.cleanable.dirty.ratio=0.001 retention.ms=5400000" {
		t.Fatal(got)
	}
	if at := c.Topics[0].PosOf("retention.ms"); at.Line != 10 || c.Cluster.ID.Value != "abc" {
		t.Error(at, c.Cluster.ID)
	}
}

func TestOneClusterAtATime(t *testing.T) {
	in := func(namespace, cluster, name string) string {
		return fmt.Sprintf("apiVersion: kafka.strimzi.io/v1\nkind: KafkaTopic\nmetadata: {name: %s, namespace: %q, labels: {strimzi.io/cluster: %q, squad: s}}\nspec: {}", name, namespace, cluster)
	}
	mixed := []string{in("dev", "main", "a"), in("prod", "main", "a"), in("prod", "main", "b"), in("", "main", "c"), in("", "edge", "d")}
	const chooses = "version: 1\ndeclarations: {cluster: edge, owner_label: squad}\nenvironments: {dev: {declarations: {cluster: dev/main}}}"
	for _, test := range []struct {
		o          Options
		more, want string
	}{
		{Options{}, "", "error: the files declare topics for 3 clusters: dev/main, edge and prod/main; choose"},
		{Options{Cluster: "main"}, "", "error: the files declare topics for 2 clusters"},
		{Options{Cluster: "mian"}, "", `error: no topic is declared for the cluster "mian"`},
		{Options{Cluster: "prod/main"}, "", "a 0x0\nb 0x0\nc 0x0"},
		{Options{Cluster: "edge"}, in("", "", "e"), "d 0x0\nf.yaml:3: e names no cluster"},
		{Options{Cluster: "edge", OwnerLabel: "sqad"}, "", "d 0x0\ne.yaml:3: no topic has the label sqad"},
		{Options{}, chooses, "d 0x0 @s"},
		{Options{Envs: []string{"dev"}}, chooses, "a 0x0 @s\nc 0x0 @s"},
		{Options{Cluster: "prod/main"}, chooses, "a 0x0 @s\nb 0x0 @s\nc 0x0 @s"},
	} {
		got := outline(Load(files(append(mixed, test.more)...), test.o))
		if got = regexp.MustCompile(`\n.*that only the cluster.*`).ReplaceAllString(got, ""); !strings.HasPrefix(got, test.want) || strings.Count(got, "\n") != strings.Count(test.want, "\n") {
			t.Errorf("%+v: %s", test.o, got)
		}
	}
}

func TestNothingDeclaredIsDroppedInSilence(t *testing.T) {
	other := swap(orders, "name: orders", "name: other")
	for want, texts := range map[string][]string{
		`a.yaml:11: configs is not a field of a KafkaTopic's spec, so what it says is left out; did you mean "config"?`: {swap(orders, "config:", "configs:")},
		"a.yaml:11: config is not a field of a KafkaTopic,":                                                             {swap(orders, "  config:", "config:")},
		"a.yaml:13: flush.ms has no value":                                                                              {swap(orders, "9223372036854775807", "null")},
		"retention.ms=7d(invalid)":                                                                                      {swap(orders, "6.048e+08", "7d")},
		"b.yaml:4: other has strimzi.io/managed: false, so it is left out":                                              {orders, swap(other, "  labels:", "  annotations: {strimzi.io/managed: 'false'}\n  labels:")},
		"b.yaml:1: a Topic of cluster.redpanda.com is not":                                                              {orders, "apiVersion: cluster.redpanda.com/v1alpha2\nkind: Topic"},
		"the KafkaTopic inside this Template":                                                                           {orders, "apiVersion: template.openshift.io/v1\nkind: Template\nobjects:\n" + item(other)},
		"this kustomization is not applied":                                                                             {orders, "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization"},
		"a.yaml:11: the placement of replicas is neither":                                                               {swap(clicks, "any", "in-rack")},

		"error: b.yaml:1: a KafkaTopic of platform.confluent.io is not read":        {orders, swap(other, "kafka.strimzi.io", "platform.confluent.io")},
		"error: b.yaml:1: a Kafkatopic of kafka.strimzi.io is not read":             {orders, swap(other, "KafkaTopic", "Kafkatopic")},
		"error: b.yaml:1: a KafkaTpoic of kafka.strimzi.io is not read":             {orders, swap(other, "KafkaTopic", "KafkaTpoic")},
		"error: a.yaml:15: flush.ms is stated twice":                                {orders + "    flush.ms: 1"},
		"a.yaml:4: apiVersion is stated twice":                                      {deployment + orders},
		"error: b.yaml:2: a Kubernetes resource needs both":                         {orders, swap(other, "apiVersion:", "#")},
		"error: b.yaml:4: the topic orders is declared twice, here and at a.yaml:4": {orders, orders},
		"partitions is stated twice, here and at a.yaml:2":                          {"version: 1\ntopics: {orders: {partitions: 3}}", orders},
		"error: b.yaml:1: there are Kubernetes resources here, and no Strimzi":      {"version: 1\ntopics: {t: {}}", deployment},
		"error: a.yaml:1: the KafkaTopic has no metadata.name":                      {swap(orders, "name: orders", "generateName: o-")},
		"error: a.yaml:9: partitions has no value":                                  {swap(orders, "partitions: 3", "partitions:")},
		"error: a.yaml:9: partitions: 0 is not from 1":                              {swap(orders, "partitions: 3", "partitions: 0")},
		"error: a.yaml:9: partitions: -1 is not from 1":                             {swap(orders, "partitions: 3", "partitions: -1")},
		"error: a.yaml:14: cleanup.policy must be a single value or a list":         {swap(orders, "[compact, delete]", "{a: b}")},
		"error: a.yaml:10: retention is stated twice, here and at a.yaml:15":        {clicks + "    retention.ms: 1"},
		"error: a.yaml:10: retentionMinutes is out of range":                        {swap(clicks, "90", "153722867280913")},
		"error: a.yaml:7: a topicctl topic needs both":                              {swap(clicks, "replicationFactor", "replicas")},
		`error: b.yaml: a contract starts with "version: 1"`:                        {orders, "groups: {g: {}}"},

		"error: a.yaml:9: {{ .Values.n }} is an unrendered Helm":   {swap(orders, "partitions: 3", "partitions: {{ .Values.n }}")},
		"error: a.yaml:4: {{ .Release.Name }} is an unrendered":    {swap(orders, "name: orders", `name: "{{ .Release.Name }}-orders"`)},
		"error: a.yaml:1: {% for t in topics %} is an unrendered":  {"{% for t in topics %}\n" + orders + "{% endfor %}"},
		"error: a.yaml:1: %{ if on } is an unrendered Terraform":   {"%{ if on }\n" + orders + "%{ endif }"},
		"error: a.yaml:6: ${cluster} is an unrendered variable":    {swap(orders, "main", "${cluster}")},
		"error: a.yaml:12: $(RETENTION) is an unrendered variable": {swap(orders, "6.048e+08", "$(RETENTION)")},
		"error: a.yaml:2: $ENV is an unrendered variable":          {swap(clicks, "name: clicks", "name: $ENV.clicks")},
		"error: b.yaml:1: this is an unrendered Helm chart":        {orders, "apiVersion: v2\nname: topics\nversion: 1.0.0"},

		"a Jikkou file, which only init reads: `topicguard init -f a.yaml": {jikkouTopics},
		"a kafka-gitops file, which only init reads":                       {"topics: {t: {partitions: 1, replication: 1}}"},
		"a JulieOps file, which only init reads":                           {topology},
	} {
		if got := load(texts...); !strings.Contains(got, want) {
			t.Errorf("want %q, got %s", want, got)
		}
	}
}

func FuzzLoad(f *testing.F) {
	for _, seed := range []string{orders, clicks, deployment + "---\n" + orders, "apiVersion: v1\nkind: List\nitems:\n" + item(orders), "{{- if .x }}", "kind: &a [*a]"} {
		f.Add(seed, "version: 1\ntopics: {orders: {state: }}")
	}
	f.Fuzz(func(t *testing.T, text, beside string) {
		if c, err := Load(files(text, beside), Options{}); err == nil {
			if len(c.Topics)+len(c.Groups)+len(c.Migrations) == 0 {
				t.Error("an empty contract was accepted")
			}
			for _, topic := range c.Topics {
				if topic.Pos.Line == 0 {
					t.Errorf("%s has no place", topic.Name)
				}
			}
		}
	})
}
