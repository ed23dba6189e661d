package ort

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestFetchChecksTheHashAndRunsOnce(t *testing.T) {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	members := tar.NewWriter(zipped)
	for _, name := range []string{"./release/README", "./release/lib/library.so", "./release/z"} {
		_ = members.WriteHeader(&tar.Header{Name: name, Size: int64(len(name))})
		_, _ = members.Write([]byte(name))
	}
	_ = members.Close()
	_ = zipped.Close()
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		calls.Add(1)
		_, _ = w.Write(archive.Bytes())
	}))
	defer server.Close()
	target := filepath.Join(t.TempDir(), "cache", "library")

	err := fetch(t.Context(), target, []source{release(server.URL, "library.so", "00")})
	if err == nil || !strings.Contains(err.Error(), "not the pinned") || exists(target) {
		t.Fatalf("a wrong hash gave %v, and the library is there: %v", err, exists(target))
	}
	digest := fmt.Sprintf("%x", sha256.Sum256(archive.Bytes()))
	var racers sync.WaitGroup
	for range 8 {
		racers.Go(func() {
			err := fetch(t.Context(), target, []source{release(server.URL, "library.so", digest)})
			if got, _ := os.ReadFile(target); err != nil || string(got) != "./release/lib/library.so" {
				t.Errorf("installed %q, %v", got, err)
			}
		})
	}
	racers.Wait()
	if calls.Load() != 2 {
		t.Errorf("the archive was asked for %d times, want 2", calls.Load())
	}
}

func TestOfflineNeverFetches(t *testing.T) {
	_, err := Library{CacheDir: t.TempDir(), Offline: true}.Cached(t.Context())
	if err == nil || !strings.Contains(err.Error(), "--offline") {
		t.Errorf("got %v", err)
	}
}

func TestTooOldALibraryNamesTheVersionNeeded(t *testing.T) {
	path := filepath.Join(t.TempDir(), "old.so")
	compile := exec.CommandContext(t.Context(), "cc", "-shared", "-fPIC", "-x", "c", "-o", path, "-")
	// An old library has no table for the API version that the binding asks for.
	compile.Stdin = strings.NewReader(`
		static void *none(unsigned v) { return 0; }
		static const char *version(void) { return "1.16.0"; }
		static void *base[] = {none, version};
		void *OrtGetApiBase(void) { return base; }`)
	if output, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	if err := (Library{Path: path}).Start(t.Context()); err == nil || !strings.Contains(err.Error(), "1.31 or newer") {
		t.Errorf("got %v", err)
	}
}
