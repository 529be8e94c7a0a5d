package decode

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"github.com/topicguard/topicguard/internal/model/logical"
)

// A path leads to a field. The empty path is the whole value.
type path []string

var unescape = strings.NewReplacer("~1", "/", "~0", "~")

// parsePath reads a field's name, or a JSON Pointer.
func parsePath(field string) path {
	if field == "" {
		return nil
	}
	if !strings.HasPrefix(field, "/") {
		return path{field}
	}
	p := strings.Split(field[1:], "/")
	for i := range p {
		p[i] = unescape.Replace(p[i])
	}
	return p
}

// typeIn returns the type at the path.
func (p path) typeIn(t *logical.Type) *logical.Type {
	for _, name := range p {
		t = cmp.Or(t.Item(), t.Field(name))
	}
	return t
}

// setType puts a type at the path, in a tree of hints that may not exist yet.
func (p path) setType(root, t *logical.Type) *logical.Type {
	if len(p) == 0 {
		return t
	}
	if root == nil || root.Fields == nil {
		root = &logical.Type{Fields: map[string]*logical.Type{}}
	}
	root.Fields[p[0]] = p[1:].setType(root.Fields[p[0]], t)
	return root
}

// find returns the JSON at a path, or nil. Of two fields with one name it takes the last, as readers do.
func (p path) find(d *jx.Decoder, json []byte) []byte {
	return p.findBy(d, json, func(key []byte, name string) bool { return string(key) == name })
}

func (p path) findBy(d *jx.Decoder, json []byte, same func(key []byte, name string) bool) []byte {
	if len(p) == 0 {
		d.ResetBytes(json)
		raw, _ := d.Raw() // nil if it is not JSON
		return trimSpace(raw)
	}
	for _, name := range p {
		if json = member(d, json, name, same); json == nil {
			return nil
		}
	}
	return trimSpace(json)
}

// member returns an object's field or an array's item, or nil.
func member(d *jx.Decoder, json []byte, name string, same func(key []byte, name string) bool) (found []byte) {
	var err error
	take := func(wanted bool) error {
		if !wanted {
			return d.Skip()
		}
		found, err = d.Raw()
		return err
	}
	switch d.ResetBytes(json); d.Next() {
	case jx.Object:
		err = d.ObjBytes(func(_ *jx.Decoder, key []byte) error { return take(same(key, name)) })
	case jx.Array:
		i := -1
		err = d.Arr(func(*jx.Decoder) error { i++; return take(strconv.Itoa(i) == name) })
	}
	if err != nil {
		return nil
	}
	return found
}

func trimSpace(json []byte) []byte {
	for len(json) > 0 && json[0] <= ' ' {
		json = json[1:]
	}
	for len(json) > 0 && json[len(json)-1] <= ' ' {
		json = json[:len(json)-1]
	}
	return json
}

// A tree holds paths, so that one walk over a value serves them all.
type tree struct {
	name     string
	children map[string]*tree
	ignored  bool
	fields   []int // the compared fields that are here
	below    []int // and those that are further down
	anyCase  bool  // a name that no child has may match one in another case
}

func (t *tree) child(name []byte) *tree {
	if t == nil || t.children == nil {
		return nil
	}
	return t.lookUp(name)
}

func (t *tree) lookUp(name []byte) *tree {
	if sub := t.children[string(name)]; sub != nil || !t.anyCase {
		return sub
	}
	for other, sub := range t.children {
		if sub.fields != nil && strings.EqualFold(other, string(name)) {
			return sub
		}
	}
	return nil
}

func (t *tree) item(i int) *tree {
	if t == nil || t.children == nil {
		return nil
	}
	return t.children[strconv.Itoa(i)]
}

// add returns the node at a path, and calls above for each node on the way.
func (t *tree) add(p path, above func(*tree)) *tree {
	for _, name := range p {
		above(t)
		if t.children == nil {
			t.children = map[string]*tree{}
		}
		if t.children[name] == nil {
			t.children[name] = &tree{name: name}
		}
		t = t.children[name]
	}
	return t
}
