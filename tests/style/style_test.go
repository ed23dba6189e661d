// Package style holds the rules of the source that the linter cannot.
package style

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
)

// hidesEffect reports whether the initialiser of an if or a switch does more than declare.
func hidesEffect(initialiser ast.Stmt) bool {
	assignment, assigns := initialiser.(*ast.AssignStmt)
	return initialiser != nil && (!assigns || assignment.Tok != token.DEFINE)
}

func breach(node ast.Node) string {
	switch node := node.(type) {
	case *ast.IfStmt:
		if hidesEffect(node.Init) {
			return "the initialiser of an if may only declare"
		}
	case *ast.SwitchStmt:
		if hidesEffect(node.Init) {
			return "the initialiser of a switch may only declare"
		}
	case *ast.MapType:
		if key, named := node.Key.(*ast.Ident); named && key.Name == "bool" {
			return "a map stands in for a conditional"
		}
	}
	return ""
}

func TestNoLineHidesAnEffect(t *testing.T) {
	files := token.NewFileSet()
	err := filepath.WalkDir("../..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.ParseComments)
		if err != nil || ast.IsGenerated(file) {
			return err
		}
		for node := range ast.Preorder(file) {
			if why := breach(node); why != "" {
				t.Errorf("%s: %s", files.Position(node.Pos()), why)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
