package foreign

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/topicguard/topicguard/internal/contract"
)

// isKustomization also goes by the file's name, since the kind is optional there.
func isKustomization(doc node) bool {
	name := strings.ToLower(filepath.Base(doc.Pos().File))
	return apiGroup(doc) == "kustomize.config.k8s.io" || (name == "kustomization.yaml" || name == "kustomization.yml") && !has(doc, "version", "topics", "groups")
}

// reshaping are the fields by which a kustomization can rename, change or add topics.
var reshaping = []string{"patches", "patchesStrategicMerge", "patchesJson6902", "replacements", "namePrefix", "nameSuffix",
	"components", "helmCharts", "generators", "transformers"}

// kustomization refuses one whose topics may not be those in the files: an overlay's patch reads as a whole topic.
func (r *reader) kustomization(doc node) {
	const remedy = "use `kustomize build DIR | topicguard check -f -`"
	for _, name := range reshaping {
		if n := doc.Get(name); n.Text() != "" || len(n.Items()) > 0 {
			r.fail(n, "this kustomization is unrendered, and its %s may change the topics; %s", name, remedy)
			return
		}
	}
	for _, n := range slices.Concat(doc.Get("resources").Items(), doc.Get("bases").Items()) {
		if !r.wasRead(filepath.Dir(doc.Pos().File), n.Text()) {
			r.fail(n, "this kustomization is unrendered, and takes resources from %s, which was not read; %s", n.Text(), remedy)
			return
		}
	}
	r.warn(doc, "this kustomization is not applied, and the files are taken as they stand; for its namespace and labels, %s", remedy)
}

// wasRead reports whether a resource is a file of the kustomization's own folder, or else among the files.
func (r *reader) wasRead(dir, resource string) bool {
	if filepath.IsLocal(resource) && !strings.Contains(resource, "://") && (contract.IsYAML(resource) || filepath.Ext(resource) == ".json") {
		return true
	}
	path := absolute(filepath.Join(dir, resource))
	return slices.ContainsFunc(r.docs[kubernetes], func(doc node) bool {
		file := absolute(doc.Pos().File)
		return file == path || filepath.Dir(file) == path
	})
}
