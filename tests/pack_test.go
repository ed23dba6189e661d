package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
	"github.com/berth/berth/env/scenario/pack"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/serve/servetest"
	"github.com/berth/berth/serve/wire"
	"github.com/berth/berth/trainer/checkpoint"
)

func TestTheReadmesRequestIsAnsweredByTheModel(t *testing.T) {
	body := regexp.MustCompile(`(?s)curl [^']*'([^']*)'`).FindSubmatch(must(os.ReadFile("../README.md")))[1]
	reply := runJSON[api.PlacementReply](t, "place", write(t, "request.json", "%s", body))
	if reply.Policy.Kind != api.KindONNX || *reply.Placements[0].Host != "b" {
		t.Errorf("got %+v", reply)
	}
}

// Each decision of the simulator is sent over HTTP with its hosts shuffled. The features must be
// equal bit for bit, and so must the choice.
func TestAnEpisodeOverHTTPEqualsTheSimulators(t *testing.T) {
	entry, _ := servetest.Catalog(t, "").Acquire("pack")
	server, model := start(t), must(entry.Model())
	decoder, decisions := wire.Decoder{Limits: wire.DefaultLimits}, 0
	for seed, known := range []pack.Knowledge{{}, {Timed: 1, Noise: 0.5}, {Timed: 0.5, NoAges: true}, {Timed: 1, Unlisted: true}, {Timed: 1}, {}} {
		r := workload.NewRand(uint64(seed), 9)
		fleet, trace := workload.Generate(uint64(seed), workload.Size{Hosts: 8, Spare: 1.1, Turnover: 6, MaxJobs: 400, Seconds: 1e5})
		for i := range trace.Jobs {
			trace.Jobs[i].ID = fmt.Sprint(i)
		}
		err := pack.NewEpisode(fleet, trace, known, 1).Watch(t.Context(), model, func(d *decide.Decision, o decide.Outcome) error {
			request := &api.PlacementRequest{Hosts: wire.Hosts(d.State), Tasks: []api.Task{wire.Task(d.State, o.Task)}}
			r.Shuffle(len(request.Hosts), func(i, j int) { request.Hosts[i], request.Hosts[j] = request.Hosts[j], request.Hosts[i] })
			for i := range request.Hosts {
				if known.Unlisted {
					request.Hosts[i].Tasks = nil
				}
			}
			got := must(server.Place(t.Context(), request)).Placements[0].Host
			if (got != nil) != (o.Status == decide.Placed) || got != nil && *got != d.State.Hosts[o.Host].ID {
				return fmt.Errorf("task %s: the server chose %s, and the simulator %+v", o.Task.ID, servetest.JSON(got), o)
			}
			var served, simulated feature.Matrix
			decoded := must(decoder.Placement([]byte(servetest.JSON(request))))
			model.Schema.Encode(&served, decoded.State, decoded.State.Feasible(nil, decoded.Tasks[0], true))
			model.Schema.Encode(&simulated, d.State, d.Actions)
			if decisions++; !slices.Equal(served.Data, simulated.Data) {
				return fmt.Errorf("task %s: served %v, simulated %v", o.Task.ID, served.Data, simulated.Data)
			}
			return nil
		})
		if err != nil {
			t.Fatalf("%+v: %v", known, err)
		}
	}
	if decisions < 1000 {
		t.Errorf("only %d decisions were compared", decisions)
	}
}

func TestTrainingSurvivesKillAndItsModelIsServed(t *testing.T) {
	dir := t.TempDir()
	args := []string{"train", "--scenario", "pack", "--steps", "1500000", "--validation-episodes", "8", "--checkpoint-interval", "1ms", "--out", dir}
	first := berth.Command(t.Context(), args...)
	if err := first.Start(); err != nil {
		t.Fatal(err)
	}
	for c := new(checkpoint.Checkpoint); c == nil || c.Steps < 100000; time.Sleep(5 * time.Millisecond) {
		c, _ = checkpoint.Load(dir)
	}
	_, _ = first.Process.Signal(syscall.SIGKILL), first.Wait()
	killed := must(checkpoint.Load(dir))
	version := strings.Fields(run(t, args...))[2]
	last := must(checkpoint.Load(dir))
	if killed.Steps >= 1500000 || last.Steps < 1500000 || !slices.Equal(last.Curve[:len(killed.Curve)], killed.Curve) || last.BestCost >= last.Curve[0].Validation {
		t.Errorf("killed at step %d with %+v, and ended at %d with %+v", killed.Steps, killed.Curve, last.Steps, last.Curve)
	}
	folder := t.TempDir()
	run(t, "export", dir, "--out", filepath.Join(folder, "mine.onnx"))
	reply := must(start(t, "--models", folder).Place(t.Context(), &api.PlacementRequest{Policy: "mine", Hosts: []api.Host{}, Tasks: []api.Task{}}))
	if reply.Policy != (api.Policy{Name: "mine", Kind: api.KindONNX, Version: version}) {
		t.Errorf("answered by %+v, want version %s", reply.Policy, version)
	}
}

func TestPackBeatsBestFitOnAzure(t *testing.T) {
	trace := realTrace(t, "azure-2017/vms-b.csv.gz")
	for _, hosts := range []string{"../examples/hosts-equal.csv", "../examples/hosts-mixed.csv"} {
		for durations, most := range map[string]float64{"noisy": 0.995, "none": 1.005} {
			m := eval(t, "--policy", "pack,best-fit", "--trace", trace, "--hosts", hosts, "--durations", durations)
			if m[0]["tasks"] != 223769 || m[0]["host_hours"] > most*m[1]["host_hours"] || m[0]["rejections"] > m[1]["rejections"] {
				t.Errorf("%s, %s: pack %v, best-fit %v", hosts, durations, m[0], m[1])
			}
		}
	}
}
