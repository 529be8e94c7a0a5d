package contract

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"
)

// A WaiverFile is a contract file that holds waivers and nothing else.
type WaiverFile struct {
	doc   yaml.Node
	read  *Node // the document as it was opened
	isNew bool
}

const newWaiverFile = "# Findings that are accepted for now. Remove each waiver as its cause is put right.\nversion: 1\n"

// OpenWaiverFile reads such a file, or starts one if it is empty. It refuses any other.
func OpenWaiverFile(f File) (*WaiverFile, error) {
	w := &WaiverFile{isNew: len(bytes.TrimSpace(f.Data)) == 0}
	if w.isNew {
		f.Data = []byte(newWaiverFile)
	}
	docs, err := parse(f)
	if err != nil || len(docs) != 1 || !onlyWaivers(docs[0]) {
		return nil, fmt.Errorf("%s holds something other than waivers; name a new file", f.Name)
	}
	w.read = docs[0]
	dec := yaml.NewDecoder(bytes.NewReader(f.Data))
	if err := errors.Join(check(docs[0]), dec.Decode(&w.doc)); err != nil {
		return nil, err
	}
	if !errors.Is(dec.Decode(&yaml.Node{}), io.EOF) || borrows(&w.doc) {
		return nil, fmt.Errorf("%s has YAML aliases, merges or several documents, so adding to it could change what it says; name a new file", f.Name)
	}
	return w, nil
}

func onlyWaivers(doc *Node) bool {
	only := func(n *Node, allowed ...string) bool {
		return n.is(mapping) && !slices.ContainsFunc(n.names(), func(name string) bool { return !slices.Contains(allowed, name) })
	}
	envs := doc.Get("environments")
	return only(doc, "version", "waivers", "environments") &&
		!slices.ContainsFunc(envs.names(), func(env string) bool { return !only(envs.Get(env), "waivers") })
}

func borrows(y *yaml.Node) bool {
	return y.Kind == yaml.AliasNode || y.Tag == "!!merge" || slices.ContainsFunc(y.Content, borrows)
}

// Add puts in waivers, under the last of the environments if there are any, and returns how many changed the file.
// One that is there already keeps its reason, and its date unless that is past.
func (w *WaiverFile) Add(waivers []Waiver, envs []string, now time.Time) (changed int) {
	if len(waivers) == 0 {
		return 0
	}
	parent, read := w.doc.Content[0], w.read
	if len(envs) > 0 {
		env := envs[len(envs)-1]
		parent, read = section(section(parent, "environments", yaml.MappingNode), env, yaml.MappingNode), read.Get("environments", env)
	}
	list, have := section(parent, "waivers", yaml.SequenceNode), map[string]*yaml.Node{}
	for i, n := range read.Get("waivers").Items() {
		have[buildWaiver(n).id()] = list.Content[i]
	}
	for _, waiver := range waivers {
		anyValue := waiver
		anyValue.Want, anyValue.Got, anyValue.Partitions = nil, nil, nil
		id, until := waiver.id(), waiver.Until.Format(time.DateOnly)
		if n := cmp.Or(have[id], have[anyValue.id()]); n == nil {
			have[id] = draftWaiver(waiver, until)
			list.Content = append(list.Content, have[id])
			changed++
		} else if last := field(n, "until"); last != nil && last.ShortTag() != "!!null" && last.Value < now.UTC().Format(time.DateOnly) {
			last.Value = until
			changed++
		}
	}
	return changed
}

// id is equal for waivers that cover the same findings.
func (w Waiver) id() string {
	text, _ := json.Marshal([]any{w.Rule, w.Topic, w.Group, w.Key, w.Owner, w.Cause, w.Copy, w.Want, w.Got, w.Partitions})
	return string(text)
}

func draftWaiver(w Waiver, until string) *yaml.Node {
	n := block()
	for _, f := range [][2]string{{"rule", w.Rule}, {"group", w.Group}, {"topic", w.Topic}, {"key", w.Key}, {"owner", w.Owner}, {"copy", w.Copy}, {"cause", w.Cause}} {
		putText(n, f[0], f[1])
	}
	putValue(n, "want", w.Want)
	putValue(n, "got", w.Got)
	if w.Partitions != nil {
		list := put(n, "partitions", &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle})
		for _, p := range w.Partitions {
			list.Content = append(list.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(p)})
		}
	}
	putText(n, "reason", w.Reason)
	put(n, "until", &yaml.Node{Kind: yaml.ScalarNode, Value: until})
	return n
}

// putValue writes an empty value too: the broker may have none.
func putValue(n *yaml.Node, name string, value *string) {
	if value != nil {
		put(n, name, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: *value})
	}
}

func field(n *yaml.Node, name string) *yaml.Node {
	for pair := range slices.Chunk(n.Content, 2) {
		if pair[0].Value == name {
			return pair[1]
		}
	}
	return nil
}

// section returns a field that holds a mapping or a list, and makes it if it is absent or blank.
func section(parent *yaml.Node, name string, kind yaml.Kind) *yaml.Node {
	n := field(parent, name)
	if n == nil {
		n = put(parent, name, &yaml.Node{})
	}
	n.Kind, n.Tag, n.Value, n.Style = kind, "", "", 0
	return n
}

// IsNew reports whether the file was empty.
func (w *WaiverFile) IsNew() bool { return w.isNew }

// Bytes returns the file's text, with the comments that it had.
func (w *WaiverFile) Bytes() ([]byte, error) {
	var out bytes.Buffer
	enc := yaml.NewEncoder(&out)
	enc.SetIndent(2)
	err := errors.Join(enc.Encode(&w.doc), enc.Close())
	return out.Bytes(), err
}
