package tests

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/models/modeltest"
	"github.com/berth/berth/models/store"
	"github.com/berth/berth/serve/servetest"
	"github.com/berth/berth/tests/controlplane"
	"github.com/berth/berth/tests/harness"
	"github.com/berth/berth/tests/stress"
)

// addNumberedModel stores a test model in a folder, and returns its version.
func addNumberedModel(t *testing.T, dir string, number int) string {
	t.Helper()
	file := write(t, "m.onnx", "%s", modeltest.Numbered(number))
	return strings.TrimSpace(run(t, "models", "add", "--models", dir, file))
}

func TestTheModelFolderSurvivesKillAtAnyPoint(t *testing.T) {
	// The commands after those that are killed show that the folder still takes changes.
	const commands, killed = 45, 42
	dir := t.TempDir()
	began := time.Now()
	version := addNumberedModel(t, dir, -1)
	whole := time.Since(began)
	finished := 0
	for i := range commands {
		var args []string
		switch i % 3 {
		case 0:
			args = []string{"add", write(t, "m.onnx", "%s", modeltest.Numbered(i))}
		case 1:
			args = []string{"activate", version}
		default:
			args = []string{"rollback"}
		}
		cmd := berth.Command(t.Context(), append([]string{"models", "--models", dir}, args...)...)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		if i < killed { // each a little later in its run than the last
			time.AfterFunc(whole*time.Duration(i)/30, func() { _ = cmd.Process.Kill() })
		}
		if cmd.Wait() == nil {
			finished++
		} else if i >= killed {
			t.Errorf("%q failed", args)
		}
		if err := servetest.Catalog(t, dir).LoadAll(); err != nil {
			t.Fatalf("after %q was killed: %v", args, err)
		}
	}
	for _, stored := range must(store.Dir(dir).Index()).Models["pack"].Versions {
		must(store.Dir(dir).File(stored))
	}
	if finished == commands {
		t.Error("no command was killed")
	}
}

func TestAServerFollowsTheFolderAndOutlivesAModelThatTakesAllMemory(t *testing.T) {
	dir := t.TempDir()
	server := start(t, "--models", dir, "--admin-token", "admin")
	server.Token = "admin"
	conn := must(server.Dial(t.Context()))
	upload := harness.Request{Route: "POST /v1/models/pack/versions", Body: modeltest.Wasteful(20000)}
	reply := new(strings.Builder)
	status := must(conn.Do(upload, reply))
	if status != 422 || !strings.Contains(reply.String(), "too large") {
		t.Errorf("got %d %s", status, reply)
	}
	version := addNumberedModel(t, dir, 1)
	run(t, "models", "activate", "--models", dir, version)
	controlplane.Await(t, "the new version", func() bool {
		empty := &api.PlacementRequest{Hosts: []api.Host{}, Tasks: []api.Task{}}
		return must(server.Place(t.Context(), empty)).Policy.Version == version
	})
	if log, err := server.Stop(syscall.SIGTERM); err != nil || !strings.Contains(log, "draining") {
		t.Errorf("it ended with %v: %s", err, log)
	}
}

func TestStress(t *testing.T) {
	var report strings.Builder
	err := stress.Run(t.Context(), berth, stress.Size{Requests: 100_000, Swaps: 50, Siege: 3 * time.Second}, &report)
	t.Log(&report)
	if err != nil {
		t.Fatal(err)
	}
}

// BenchmarkStress is the full stress run.
func BenchmarkStress(b *testing.B) {
	size := stress.Size{Requests: 1_000_000, Swaps: 500, Siege: 30 * time.Second}
	if err := stress.Run(b.Context(), berth, size, os.Stdout); err != nil {
		b.Fatal(err)
	}
}

func TestTheWeigherSteersNovaAndFailsOpen(t *testing.T) {
	packages := os.Getenv("BERTH_NOVA")
	if packages == "" {
		t.Skip("BERTH_NOVA is not set")
	}
	server := start(t, "--token", "caller")
	for token, want := range map[string]string{"caller": "busy", "wrong": "empty"} { // by itself, Nova spreads
		cmd := exec.CommandContext(t.Context(), "/usr/bin/python3", "-B", "nova_driver.py")
		cmd.Env = []string{
			"PYTHONPATH=" + packages + ":" + must(filepath.Abs("../deploy/nova")),
			"BERTH_URL=" + server.URL,
			"BERTH_TOKEN=" + token,
			"BERTH_TIMEOUT_SECONDS=60",
		}
		if output, err := cmd.CombinedOutput(); err != nil || !strings.HasSuffix(string(output), fmt.Sprintln(want)) {
			t.Errorf("with the token %s: %v: %s", token, err, output)
		}
	}
}
