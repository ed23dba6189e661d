package serve_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/berth/berth/models"
	"github.com/berth/berth/serve/servetest"
)

func sample(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name+".json"))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func brokenCatalog(t *testing.T) *models.Catalog {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "pack.onnx"), []byte("not a model"), 0o644); err != nil {
		t.Fatal(err)
	}
	return servetest.Catalog(t, dir)
}
