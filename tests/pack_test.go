package tests

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/env/scenario/pack"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/serve/servetest"
	"github.com/berth/berth/serve/wire"
	"github.com/berth/berth/tests/harness"
	"github.com/berth/berth/trainer/checkpoint"
)

func TestTheReadmesRequestIsAnsweredByTheModel(t *testing.T) {
	body := regexp.MustCompile(`(?s)curl [^']*'([^']*)'`).FindSubmatch(must(os.ReadFile("../README.md")))[1]
	reply := runJSON[api.PlacementReply](t, "place", write(t, "request.json", "%s", body))
	if reply.Policy.Kind != api.KindONNX || *reply.Placements[0].Host != "b" {
		t.Errorf("got %+v", reply)
	}
}

// mirror sends each decision of the simulator to a server.
type mirror struct {
	server    *harness.Process
	decoder   wire.Decoder
	rng       workload.Rand
	known     pack.Knowledge
	decisions int
}

// request describes a decision as a caller would, with its hosts shuffled.
func (m *mirror) request(s *cluster.State, task *cluster.Task) *api.PlacementRequest {
	hosts := wire.Hosts(s)
	m.rng.Shuffle(len(hosts), func(i, j int) { hosts[i], hosts[j] = hosts[j], hosts[i] })
	if m.known.Unlisted {
		for i := range hosts {
			hosts[i].Tasks = nil
		}
	}
	return &api.PlacementRequest{Hosts: hosts, Tasks: []api.Task{wire.Task(s, task)}}
}

// compare fails unless the server chooses the same host, from features that are equal bit for bit.
func (m *mirror) compare(ctx context.Context, d *decide.Decision, o decide.Outcome) error {
	m.decisions++
	request := m.request(d.State, o.Task)
	got := must(m.server.Place(ctx, request)).Placements[0].Host
	if (got != nil) != o.Placed() || got != nil && *got != d.State.Host(o.Host).ID {
		return fmt.Errorf("task %s: the server chose %s, and the simulator %+v", o.Task.ID, servetest.JSON(got), o)
	}
	decoded := must(m.decoder.Placement([]byte(servetest.JSON(request))))
	input := &feature.Input{State: decoded.State, Hints: d.Hints}
	input.Actions = decoded.State.Filter(decoded.Tasks[0]).Candidates(nil, true)
	input.Actions = rules.Pack.Schema().Shortlist(input)
	for _, schema := range rules.Pack.Schemas {
		var served, simulated feature.Matrix
		schema.Encode(&served, input)
		schema.Encode(&simulated, &d.Input)
		if !slices.Equal(served.Data, simulated.Data) {
			return fmt.Errorf("task %s: served %v, simulated %v", o.Task.ID, served.Data, simulated.Data)
		}
	}
	return nil
}

func TestAnEpisodeOverHTTPEqualsTheSimulators(t *testing.T) {
	entry, _ := servetest.Catalog(t, "").Acquire("pack")
	model := must(entry.Model())
	m := &mirror{server: start(t), decoder: wire.Decoder{Limits: wire.DefaultLimits}}
	compare := func(d *decide.Decision, o decide.Outcome) error { return m.compare(t.Context(), d, o) }
	size := workload.Size{Hosts: 8, Spare: 1.1, Turnover: 6, MaxJobs: 400, Seconds: 1e5}
	for seed, known := range []pack.Knowledge{
		{}, {Timed: 1, Noise: 0.5}, {Timed: 0.5, NoAges: true}, {Timed: 1, Unlisted: true}, {Timed: 1}, {},
	} {
		m.rng = workload.NewRand(uint64(seed), 9)
		m.known = known
		fleet, trace := workload.Generate(uint64(seed), size)
		for i := range trace.Jobs {
			trace.Jobs[i].ID = fmt.Sprint(i)
		}
		if err := pack.NewEpisode(fleet, trace, known, 1).Watch(t.Context(), model, compare); err != nil {
			t.Fatalf("%+v: %v", known, err)
		}
	}
	if m.decisions < 1000 {
		t.Errorf("only %d decisions were compared", m.decisions)
	}
}

// killAfter starts a training run, kills it once it has saved so many steps, and returns its checkpoint.
func killAfter(t *testing.T, steps int64, dir string, args []string) *checkpoint.Checkpoint {
	training := berth.Command(t.Context(), args...)
	if err := training.Start(); err != nil {
		t.Fatal(err)
	}
	for {
		if saved, err := checkpoint.Load(dir); err == nil && saved.Steps >= steps {
			break
		}
		time.Sleep(5 * time.Millisecond)
	}
	_ = training.Process.Kill()
	_ = training.Wait() // its error says that it was killed
	return must(checkpoint.Load(dir))
}

func TestTrainingSurvivesKillAndItsModelIsServed(t *testing.T) {
	const steps = 1_500_000
	dir := t.TempDir()
	args := []string{
		"train", "--scenario", "pack", "--steps", fmt.Sprint(steps), "--validation-episodes", "8",
		"--pack-move-share", "0", "--episodes", "4", "--batch", "512",
		"--checkpoint-interval", "1ms", "--out", dir,
	}
	killed := killAfter(t, 100_000, dir, args)
	version := strings.Fields(run(t, args...))[2]
	last := must(checkpoint.Load(dir))
	resumed := killed.Steps < steps && last.Steps >= steps && slices.Equal(last.Curve[:len(killed.Curve)], killed.Curve)
	if !resumed || last.BestCost >= last.Curve[0].Validation {
		t.Errorf("killed at step %d with %+v, and ended at %d with %+v",
			killed.Steps, killed.Curve, last.Steps, last.Curve)
	}
	folder := t.TempDir()
	run(t, "export", dir, "--out", filepath.Join(folder, "mine.onnx"))
	request := &api.PlacementRequest{Policy: "mine", Hosts: []api.Host{}, Tasks: []api.Task{}}
	reply := must(start(t, "--models", folder).Place(t.Context(), request))
	if reply.Policy != (api.Policy{Name: "mine", Kind: api.KindONNX, Version: version}) {
		t.Errorf("answered by %+v, want version %s", reply.Policy, version)
	}
}

func TestPackBeatsBestFitOnAzure(t *testing.T) {
	trace := realTrace(t, "azure-2017/vms-b.csv.gz")
	for _, hosts := range []string{"../examples/hosts-equal.csv", "../examples/hosts-mixed.csv"} {
		for durations, most := range map[string]float64{"noisy": 0.995, "none": 1.005} {
			m := eval(t, "--policy", "pack,best-fit", "--trace", trace, "--hosts", hosts, "--durations", durations)
			if m[0]["tasks"] != 223769 || m[0]["host_hours"] > most*m[1]["host_hours"] ||
				m[0]["rejections"] > m[1]["rejections"] {
				t.Errorf("%s, %s: pack %v, best-fit %v", hosts, durations, m[0], m[1])
			}
		}
	}
}
