package serve_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/env/feature"
	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/internal/scenarios"
	"github.com/berth/berth/models"
	"github.com/berth/berth/models/format"
	"github.com/berth/berth/models/modeltest"
	"github.com/berth/berth/serve"
	"github.com/berth/berth/serve/guard"
	"github.com/berth/berth/serve/servetest"
)

var admin = []string{"Authorization", "Bearer admin"}

func managed(t *testing.T, dir string) *servetest.Server {
	return servetest.Start(t, serve.Config{
		Catalog: servetest.Catalog(t, dir),
		Access:  guard.Access{AdminToken: "admin"},
		Bounds:  guard.Bounds{WorkTimeout: time.Hour}, // the gate is slow under the race detector
		Gate:    evaluate.Gate{Scenarios: scenarios.New(), Log: io.Discard}.Judge,
	})
}

func add(s *servetest.Server, file []byte) string {
	return servetest.Call[api.ModelChange](s, "POST", "/v1/models/pack/versions", string(file), admin...).Version
}

func change(s *servetest.Server, verb, version string) {
	servetest.Call[api.Models](s, "POST", "/v1/models/pack/"+verb, `{"version":"`+version+`"}`, admin...)
}

// answer is the host and the version of a request with one good choice.
func answer(s *servetest.Server) string {
	reply := place(s, `{"hosts":[{"id":"a","capacity":{"cpu":8},"used":{"cpu":6}},
		{"id":"b","capacity":{"cpu":8},"used":{"cpu":1}}], "tasks":[{"id":"t","request":{"cpu":2}}]}`)
	return hostsOf(reply) + reply.Policy.Version
}

func TestAModelsLife(t *testing.T) {
	dir := t.TempDir()
	s := managed(t, dir)
	shipped, same, contrary := answer(s), add(s, modeltest.Numbered(1)), add(s, modeltest.Contrary())
	expect(t, "once added", answer(s), shipped)
	change(s, "shadow", contrary)
	expect(t, "with a shadow", answer(s), shipped)
	change(s, "shadow", same)
	answer(s)
	hasMetric(t, s, `berth_shadow_decisions_total{outcome="differed",policy="pack"} 1`,
		`berth_shadow_decisions_total{outcome="agreed",policy="pack"} 1`)

	const activate = "/v1/models/pack/activate"
	s.Refused("POST", activate, `{"gate":true,"version":"`+contrary+`"}`, 422, "the gate allows", admin...)
	servetest.Call[api.Models](s, "POST", activate, `{"gate":true,"version":"`+same+`"}`, admin...)
	change(s, "activate", contrary)
	expect(t, "once active", answer(s), "b"+contrary)
	s = managed(t, dir)
	expect(t, "after a restart", answer(s), "b"+contrary)
	for _, want := range []string{"a" + same, shipped} {
		change(s, "rollback", "")
		expect(t, "after a rollback", answer(s), want)
	}
	s.Refused("POST", "/v1/models/pack/rollback", "", 422, "no earlier version", admin...)
	s.Refused("POST", activate, `{"version":"../index"}`, 404, "not in the model folder", admin...)

	path := filepath.Join(dir, "versions", same+".onnx")
	expect(t, "removing the file", os.Remove(path), nil)
	expect(t, "writing another", os.WriteFile(path, modeltest.Contrary(), 0o644), nil)
	s.Refused("POST", activate, `{"version":"`+same+`"}`, 422, "has been changed", admin...)
}

func TestBrokenModelsAreRefused(t *testing.T) {
	s, broken := managed(t, t.TempDir()), modeltest.Broken()
	broken["too large"] = make([]byte, models.MaxBytes+1)
	broken["too slow"] = modeltest.Wasteful(7000)
	queue, _ := models.Shipped("queue")
	broken["this file is for queue"] = queue
	for why, file := range broken {
		s.Refused("POST", "/v1/models/pack/versions", string(file), 422, why, admin...)
	}
	s.Refused("POST", "/v1/models/best-fit/versions", string(modeltest.Numbered(1)), 422, "no baseline's", admin...)
	for _, m := range servetest.Call[api.Models](s, "GET", "/v1/models", "").Models {
		expect(t, m.Name, fmt.Sprint(m.Shipped, m.Stored), "true []")
	}
}

func TestACallInFlightEndsOnTheOldModel(t *testing.T) {
	catalog := servetest.Catalog(t, t.TempDir())
	s := servetest.Start(t, serve.Config{Catalog: catalog, Access: guard.Access{AdminToken: "admin"}})
	change(s, "activate", add(s, modeltest.Numbered(1)))
	entry, _ := catalog.Acquire("pack")
	old, _ := entry.Model()
	change(s, "activate", add(s, modeltest.Contrary()))
	check, score := old.Metadata.Check, make([]float32, 1)
	run := func() error {
		row := check.Features[0]
		return old.Network.Run(&feature.Matrix{Data: row, Rows: 1, Width: len(row)}, score)
	}
	if err := run(); err != nil || !(&format.Check{Scores: check.Scores[:1]}).Matches(score) {
		t.Errorf("the old model gave %v, %v", score, err)
	}
	entry.Release()
	for run() == nil { // until it is freed
		time.Sleep(time.Millisecond)
	}
}
