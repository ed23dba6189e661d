package tests

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/tests/harness"
	"github.com/berth/berth/trainer/checkpoint"
)

// Each folder in testdata/released holds what a user of one release could have stored: a model folder and training
// runs. Beside them are requests, and that release's answers. None of it may ever be rewritten.

// eachRelease runs a test on a copy of each release's folder.
func eachRelease(t *testing.T, test func(t *testing.T, dir string)) {
	for _, release := range must(os.ReadDir("testdata/released")) {
		t.Run(release.Name(), func(t *testing.T) {
			dir := t.TempDir()
			if err := os.CopyFS(dir, os.DirFS(filepath.Join("testdata/released", release.Name()))); err != nil {
				t.Fatal(err)
			}
			test(t, dir)
		})
	}
}

func decode[T any](t *testing.T, text []byte) *T {
	t.Helper()
	value := new(T)
	if err := json.Unmarshal(text, value); err != nil {
		t.Fatal(err)
	}
	return value
}

type storedRequest struct {
	Path string
	Body json.RawMessage
}

// answer is what is recorded of a reply: who decided, and the hosts that were chosen or freed.
func (r storedRequest) answer(t *testing.T, server *harness.Process) []any {
	t.Helper()
	if r.Path == "/v1/plans" {
		reply := must(server.Plan(t.Context(), decode[api.PlanRequest](t, r.Body)))
		return []any{reply.Policy.Kind, reply.Policy.Version, reply.FreedHosts}
	}
	reply := must(server.Place(t.Context(), decode[api.PlacementRequest](t, r.Body)))
	var hosts []*string
	for _, placement := range reply.Placements {
		hosts = append(hosts, placement.Host)
	}
	return []any{reply.Policy.Kind, reply.Policy.Version, hosts}
}

func TestAStoredModelFolderGivesItsRecordedAnswers(t *testing.T) {
	eachRelease(t, func(t *testing.T, dir string) {
		server := start(t, "--models", filepath.Join(dir, "models"))
		file := must(os.Open(filepath.Join(dir, "requests.jsonl.gz")))
		defer file.Close()
		requests := json.NewDecoder(must(gzip.NewReader(file)))
		for i, recorded := range *decode[[]any](t, must(os.ReadFile(filepath.Join(dir, "answers.json")))) {
			var request storedRequest
			if err := requests.Decode(&request); err != nil {
				t.Fatal(err)
			}
			got, want := must(json.Marshal(request.answer(t, server))), must(json.Marshal(recorded))
			if string(got) != string(want) {
				t.Errorf("request %d: got %s, want %s", i, got, want)
			}
		}
	})
}

func TestStoredRunsExportModelsThatLoad(t *testing.T) {
	eachRelease(t, func(t *testing.T, dir string) {
		for _, entry := range must(os.ReadDir(filepath.Join(dir, "runs"))) {
			model := filepath.Join(dir, entry.Name()+".onnx")
			run(t, "export", filepath.Join(dir, "runs", entry.Name()), "--out", model)
			if version := run(t, "models", "add", model, "--name", entry.Name(), "--models", t.TempDir()); version == "" {
				t.Errorf("the run %s was stored under no version", entry.Name())
			}
		}
	})
}

func TestAStoredRunResumes(t *testing.T) {
	eachRelease(t, func(t *testing.T, dir string) {
		dir = filepath.Join(dir, "runs", "ppo")
		before := must(checkpoint.Load(dir))
		run(t, "train", "--scenario", "pack", "--algo", "imitation:1,ppo:1", "--hidden", "8",
			"--steps", fmt.Sprint(before.Steps+1), "--validation-episodes", "2", "--validations", "1", "--out", dir)
		after := must(checkpoint.Load(dir))
		if after.Steps <= before.Steps || !slices.Equal(after.Curve[:len(before.Curve)], before.Curve) {
			t.Errorf("the curve %+v became %+v", before.Curve, after.Curve)
		}
	})
}
