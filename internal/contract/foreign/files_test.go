package foreign

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/topicguard/topicguard/internal/contract"
)

const (
	whole    = "version: 1\ntopics: {t: {partitions: 1}}\n"
	addition = "version: 1\ntopics: {orders: {state: {}}}\n"
)

func TestAnEmptyPipeIsNoPassUnlessTheContractStandsAlone(t *testing.T) {
	for _, test := range []struct{ beside, empty, want string }{
		{addition, "stdin", "error: stdin is empty; if a command writes it, see whether that failed"},
		{"version: 1\ngroups: {g: {}}", "/dev/fd/63", "error: /dev/fd/63 is empty; if a command writes it, see whether that failed"},
		{whole + "declarations: {}", "stdin", "error: stdin is empty; if a command writes it, see whether that failed"},
		{orders, "stdin", "error: stdin is empty; if a command writes it, see whether that failed"},
		{addition, "out.yaml", "orders 0x0\nout.yaml:1: this is empty; if a command writes it, see whether that failed"},
		{whole, "stdin", "t 1x0\nstdin:1: this is empty; if a command writes it, see whether that failed"},
		{whole, "team.yaml", "t 1x0"},
		{addition, os.DevNull, "orders 0x0"},
	} {
		if got := outline(Load(append(files(test.beside), contract.File{Name: test.empty}), Options{})); got != test.want {
			t.Errorf("%+v: %s", test, got)
		}
	}
}

func TestWhatAFolderGives(t *testing.T) {
	const (
		asJSON   = `{"apiVersion": "kafka.strimzi.io/v1", "kind": "KafkaTopic", "metadata": {"name": "j"}, "spec": {"partitions": 4}}`
		template = "{% for t in topics %}\n" + orders + "{% endfor %}"
		overlay  = "error: k/prod/kustomization.yaml:1: this kustomization is unrendered, and "
	)
	// A want that ends in ... is the start of the outline.
	for _, test := range []struct {
		want  string
		files map[string]string
	}{
		{"t 1x0", map[string]string{"c.yaml": whole, "state.json": `{"resources": [` + asJSON + `]}`, "list.json": `[{"a": ` + asJSON + "}]", "report.json": `{"schema": 1}`, "bad.json": "{"}},
		{"t 1x0\nk/dump.json:1: Strimzi JSON in a contract's folder is left out...", map[string]string{"c.yaml": whole, "dump.json": asJSON}},
		{"j 4x0\n" + ordersOutline, map[string]string{"o.yaml": orders, "j.json": asJSON}},
		{"j 4x0 @me", map[string]string{"c.yaml": "version: 1\ntopics: {j: {owner: me}}", "j.json": asJSON}},
		{"j 4x0", map[string]string{"j.json": asJSON}},
		{"error: k/j.json...", map[string]string{"o.yaml": orders, "j.json": asJSON[:100]}},

		{"t 1x0\nk/more.yaml.j2:1: this is an unrendered template, so it is left out", map[string]string{"c.yaml": whole, "more.yaml.j2": template}},
		{ordersOutline, map[string]string{"o.yaml": orders, "o.yaml.j2": template}},
		{"error: k/more.yml.tpl is an unrendered template of topics...", map[string]string{"o.yaml": orders, "more.yml.tpl": template}},
		{"error: k/o.yaml.j2:1: {% for t in topics %} is an unrendered Jinja...", map[string]string{"o.yaml.j2": template}},

		{overlay + "its patches may change...", map[string]string{"prod/kustomization.yaml": "patches: [{path: p.yaml}]", "prod/p.yaml": orders}},
		{overlay + "its namePrefix may change...", map[string]string{"prod/kustomization.yaml": "namePrefix: prod-", "prod/o.yaml": orders}},
		{overlay + "takes resources from ../../base, which was not read...", map[string]string{"prod/kustomization.yaml": "resources: [o.yaml, ../../base]", "prod/o.yaml": orders}},
		{ordersOutline + "\nk/kustomization.yaml:1: this kustomization is not applied...", map[string]string{"kustomization.yaml": "resources: [topics]\npatches: []", "topics/o.yaml": orders}},
		{"t 1x0", map[string]string{"kustomization.yaml": whole}},
	} {
		fsys := fstest.MapFS{}
		for name, text := range test.files {
			fsys["k/"+name] = &fstest.MapFile{Data: []byte(text)}
		}
		found, err := contract.ReadFS(fsys, "k")
		if err != nil {
			t.Fatal(err)
		}
		start, isStart := strings.CutSuffix(test.want, "...")
		if got := outline(Load(found, Options{})); got != test.want && (!isStart || !strings.HasPrefix(got, start)) {
			t.Errorf("want %s, got %s", test.want, got)
		}
	}
}

func TestAdditionsGoWithAnotherClustersTopic(t *testing.T) {
	const beside = "version: 1\ntopics: {far: {state: {}}, both: {partitions: 1}}\nenvironments: {dev: {topics: {far: {replicas: 1}}}}"
	far := swap(orders, "name: orders", "name: far", "main", "mian")
	got := outline(Load(files(beside, orders, far, swap(far, "far", "both")), Options{Cluster: "main", Envs: []string{"dev"}}))
	if got != "both 1x0\n"+ordersOutline+`
c.yaml:4: a topic that only the cluster mian has is left out (and in 1 more place)
a.yaml:2: this adds to a topic that the chosen cluster does not have, so it is left out` {
		t.Error(got)
	}
}
