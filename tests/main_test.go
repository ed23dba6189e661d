// Package tests holds the tests that run Berth from end to end.
package tests

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/tests/harness"
)

var berth harness.Binary

func TestMain(m *testing.M) {
	dir := must(os.MkdirTemp("", "berth"))
	defer os.RemoveAll(dir)
	berth = must(harness.Build(context.Background(), dir))
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func run(t testing.TB, args ...string) string {
	t.Helper()
	output, err := berth.Run(t.Context(), args...)
	if err != nil {
		t.Fatal(err)
	}
	return output
}

func runJSON[T any](t testing.TB, args ...string) (result T) {
	t.Helper()
	if err := json.Unmarshal([]byte(run(t, args...)), &result); err != nil {
		t.Fatal(err)
	}
	return result
}

// eval returns each policy's metrics, in order.
func eval(t testing.TB, args ...string) (metrics []map[string]float64) {
	t.Helper()
	args = append([]string{"eval", "--format", "json"}, args...)
	for _, r := range runJSON[evaluate.Comparison](t, args...).Results {
		metrics = append(metrics, r.Metrics)
	}
	return metrics
}

func start(t testing.TB, args ...string) *harness.Process {
	t.Helper()
	p, err := berth.Serve(t.Context(), args...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = p.Stop(syscall.SIGKILL) })
	return p
}

func write(t testing.TB, name, format string, args ...any) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, fmt.Appendf(nil, format, args...), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// realTrace returns a path in the folder of public traces.
func realTrace(t testing.TB, path string) string {
	t.Helper()
	dir := os.Getenv("BERTH_TRACES")
	if dir == "" {
		t.Skip("BERTH_TRACES is not set")
	}
	return filepath.Join(dir, path)
}
