package models

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/berth/berth/export"
	"github.com/berth/berth/trainer/checkpoint"
)

// FuzzStoredFiles reads any bytes as a model, a checkpoint and a model folder's index.
func FuzzStoredFiles(f *testing.F) {
	pack, _ := Shipped("pack")
	f.Add(pack)
	f.Add([]byte(`{"format":1,"models":{"pack":{"scenario":"pack","versions":["0123456789ab"],` +
		`"active":"0123456789ab","earlier":[""]}}}`))
	f.Add([]byte(`{"format":1,"model":{"scenario":"pack","schema":"pack","schema_version":1},"probe":[1],` +
		`"best":[{"in":1,"out":1,"params":[1,2]}],"current":[{"in":1,"out":1,"params":[1,2]}]}`))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, file []byte) {
		if m, err := Inspect("fuzzed", file); err == nil && m.Schema == nil {
			t.Error("a model has no schema")
		}
		if net, err := export.Network(file); err == nil && net.Check() != nil {
			t.Error("a malformed network was imported")
		}
		for _, name := range []string{"checkpoint.json", "index.json"} {
			if err := os.WriteFile(filepath.Join(dir, name), file, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if c, err := checkpoint.Load(dir); err == nil {
			_, _ = export.ONNX(c)
		}
		if catalog, err := NewCatalog(t.Context(), Config{Dir: dir}); err == nil && len(catalog.Names()) < 5 {
			t.Error("the index hid a shipped model")
		}
	})
}
