package foreign

import (
	"fmt"
	"os"
	"regexp"
	"slices"

	"github.com/topicguard/topicguard/internal/contract"
)

// sort parses the files, and files each document under its tool.
func (r *reader) sort(files []contract.File, o Options) error {
	for _, f := range files {
		if !f.Stray {
			if err := r.sortFile(f); err != nil {
				return err
			}
		}
	}
	// Beside such a contract a folder may hold anything else, such as a dump from kubectl.
	alone := r.standsAlone() && o.Cluster+o.OwnerLabel == ""
	for _, f := range files {
		switch {
		case !f.Stray:
		case contract.IsTemplate(f.Name) && !alone && namesTopic.Match(f.Data):
			return fmt.Errorf("%s is an unrendered template of topics; render it first, or name the other files one by one", f.Name)
		case contract.IsTemplate(f.Name):
			r.warn(top(f), "this is an unrendered template, so it is left out")
		case alone:
			r.warn(top(f), "Strimzi JSON in a contract's folder is left out; to have its topics, name it with -f too")
		default:
			if err := r.sortFile(f); err != nil {
				return err
			}
		}
	}
	return r.checkEmpty(alone)
}

// standsAlone reports whether the files so far are a whole contract, and not one that adds to other tools' topics.
func (r *reader) standsAlone() bool {
	return len(r.docs) == 1 &&
		slices.ContainsFunc(r.docs[own], func(doc node) bool { return anyHas(doc.Get("topics"), settingFields...) }) &&
		!slices.ContainsFunc(r.docs[own], func(doc node) bool { return has(doc, "declarations") })
}

// settingFields are those of a contract's topic that another tool's file would otherwise state.
var settingFields = []string{"partitions", "replicas", "config", "profile"}

var namesTopic = regexp.MustCompile(`kind["']?:\s*["']?KafkaTopic|replicationFactor`)

func top(f contract.File) node { return contract.Scalar("", contract.Pos{File: f.Name, Line: 1}) }

func (r *reader) sortFile(f contract.File) error {
	docs, err := documents(f)
	if err != nil {
		return err
	}
	// Some renderers print null for a document that came out empty.
	if docs = slices.DeleteFunc(unpack(docs), func(doc node) bool { return !doc.HasValue() }); len(docs) == 0 && f.Name != os.DevNull {
		r.empty = append(r.empty, f)
	}
	for _, doc := range docs {
		t := r.detect(doc)
		r.docs[t] = append(r.docs[t], doc)
	}
	return nil
}

// unpack replaces a bare list of resources, as `jq .items` prints one, with the resources.
func unpack(docs []node) (all []node) {
	for _, doc := range docs {
		if doc.IsList() && !slices.ContainsFunc(doc.Items(), func(item node) bool { return !has(item, "apiVersion", "kind") }) {
			all = append(all, doc.Items()...)
		} else {
			all = append(all, doc)
		}
	}
	return all
}

// checkEmpty keeps a failed `kustomize build |` from passing on the files beside it.
// To a contract that stands alone, a pipe may well add nothing.
func (r *reader) checkEmpty(alone bool) error {
	const message = "%s is empty; if a command writes it, see whether that failed"
	for _, f := range r.empty {
		switch isPipe := !contract.IsYAML(f.Name); {
		case isPipe && !alone:
			return fmt.Errorf(message, f.Name)
		case isPipe, !alone && len(r.docs) == 1 && r.docs[own] != nil:
			r.warn(top(f), message, "this")
		}
	}
	return nil
}
