package writegate

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

// These are franz-go's ways to add records to a topic, or to take them away.
var (
	writingCalls    = []string{"Produce", "ProduceSync", "TryProduce", "NewProduceRequest", "NewPtrProduceRequest", "DeleteRecords", "NewPtrDeleteRecordsRequest"}
	writingRequests = []string{"ProduceRequest", "DeleteRecordsRequest"}
)

// mayWrite has the only places that do so without the gate.
var mayWrite = map[string]string{
	"internal/state/writegate": "it is the gate",
	"writer.go":                "the library's Writer sends its caller's own records, on its caller's client",
	"internal/cli/demo":        "it plays an app, on its own embedded broker",
}

func writes(n ast.Node) bool {
	var expr ast.Expr
	var names []string
	switch n := n.(type) {
	case *ast.SelectorExpr:
		if pkg, ok := n.X.(*ast.Ident); ok && pkg.Name == "kmsg" && !strings.HasPrefix(n.Sel.Name, "New") {
			return false // the key of a request
		}
		expr, names = n, writingCalls
	case *ast.CompositeLit:
		expr, names = n.Type, writingRequests
	}
	selector, ok := expr.(*ast.SelectorExpr)
	return ok && slices.Contains(names, selector.Sel.Name)
}

func TestNothingElseWritesRecords(t *testing.T) {
	module, files, writers := os.DirFS("../../.."), token.NewFileSet(), map[string]bool{}
	err := fs.WalkDir(module, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name == "test" || entry.Name() == "testdata" || entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(files, "../../../"+name, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for n := range ast.Preorder(file) {
			if !writes(n) {
				continue
			}
			writers[name], writers[path.Dir(name)] = true, true
			if mayWrite[name] == "" && mayWrite[path.Dir(name)] == "" {
				t.Errorf("%s writes records; use a writegate.Gate", files.Position(n.Pos()))
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for place := range mayWrite {
		if !writers[place] {
			t.Errorf("%s is not seen to write, so this test is blind or the exception is out of date", place)
		}
	}
}
