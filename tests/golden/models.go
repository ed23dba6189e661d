package golden

import (
	"embed"
	"os"
	"path/filepath"
	"testing"
)

//go:embed models/*.onnx
var models embed.FS

// ModelFolder returns a new model folder in which the first release's five models take the place of the shipped ones.
// The recordings were made with those.
func ModelFolder(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, models); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, "models")
}
