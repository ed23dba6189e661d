package serve_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/berth/berth/models"
	"github.com/berth/berth/serve"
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

func TestNova(t *testing.T) {
	const hosts = `{"id":"host-1","capacity":{"cpu":8,"memory":"32Gi"},"used":{"memory":"29Gi"}},{"id":"host-3","capacity":{"cpu":8,"memory":"32Gi"}}`
	const given, advised = `{"hosts":["host-1","host-2","host-3"]}`, `{"hosts":["host-3","host-1","host-2"]}`
	order := func(s *servetest.Server) string {
		_, reply := s.Do("POST", "/v1/nova/hosts", sample(t, "nova-sapcc-external-minimal"))
		return reply
	}
	s, broken := servetest.Start(t, serve.Config{}), servetest.Start(t, serve.Config{Catalog: brokenCatalog(t)})
	expect(t, "with no cluster", order(s), given)
	register(s, "nova", hosts)
	register(broken, "nova", hosts)
	expect(t, "with a cluster", order(s), advised)
	expect(t, "with a broken model", order(broken), given)
	s.Refused("POST", "/v1/nova/hosts", `{"hosts":[]}`, 400, "it offers 0")
}
