package tests

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/env/mms"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/scenario/queue"
	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/internal/reproduce"
	"github.com/berth/berth/tests/playtest"
	"github.com/berth/berth/trainer/checkpoint"
)

func TestTheSimulatorAgreesWithQueueingTheory(t *testing.T) {
	fcfs := must(evaluate.Finder{}.Find(t.Context(), "queue", "fcfs"))
	for _, test := range []struct {
		servers, pooled int
		separate        bool
	}{{1, 1, false}, {5, 5, false}, {4, 1, true}} {
		q := queue.New(fcfs.New(0))
		q.VMs = test.servers
		q.Separate = test.separate
		q.Spread = 0
		q.Utilisation = 0.8
		q.Tasks = 100_000
		load := must(q.Load(scenario.Input{}))
		plan := evaluate.Plan{Load: load, Policies: []evaluate.Policy{fcfs}, Seeds: 30, FirstSeed: 1}
		got := must(evaluate.Compare(t.Context(), plan)).Results[0]
		oneQueue := mms.Question{ArrivalRate: 0.8 * float64(test.pooled), ServiceRate: 1, Servers: test.pooled}
		want := must(mms.Solve(oneQueue))
		queues := float64(test.servers / test.pooled)
		theory := playtest.Figures{
			queue.WaitedPercent:          100 * want.WaitProbability,
			scenario.MeanWaitSeconds:     want.MeanWaitSeconds,
			scenario.MeanResponseSeconds: want.MeanResponseSeconds,
			queue.MeanQueueLength:        queues * want.MeanQueueLength,
			// Little's law, between a time integral and a mean over tasks.
			queue.MeanTasksInSystem: 0.8 * float64(test.servers) * got.Mean(scenario.MeanResponseSeconds),
		}
		for metric, want := range theory {
			// At 30 seeds, this makes the 15 intervals of 95% hold together (Bonferroni).
			const together = 1.56
			half := together * evaluate.HalfWidth(got.Values(metric))
			if math.Abs(got.Mean(metric)-want) > half || half > 0.05*want {
				t.Errorf("%+v: %s is %v ± %v, and theory gives %v", test, metric.Name, got.Mean(metric), half, want)
			}
		}
	}
}

const response = "mean_response_seconds"

func TestDispatchTargets(t *testing.T) {
	m := eval(t, "--scenario", "dispatch", "--policy", "dispatch,earliest-finish,random", "--seeds", "4")
	model, earliest, random := m[0], m[1], m[2]
	if model[response] > earliest[response] ||
		model["energy_kwh"] > 1.01*earliest["energy_kwh"] ||
		model["refusals"] > earliest["refusals"] ||
		math.Abs(random[response]/1.66-1) > 0.03 {
		t.Errorf("at 16/s: %v", m)
	}
	m = eval(t, "--scenario", "dispatch", "--policy", "dispatch,earliest-finish", "--seeds", "4",
		"--dispatch-rate", "24", "--dispatch-compute-share", "0.9")
	model, earliest = m[0], m[1]
	if model[response] > 0.83*earliest[response] || model["refusals"] > earliest["refusals"] {
		t.Errorf("at 24/s: %v", m)
	}
}

func TestQueueTargets(t *testing.T) {
	m := eval(t, "--scenario", "queue", "--policy", "queue,fcfs,length-age")
	model, fcfs, lengthAge := m[0], m[1], m[2]
	if model[response] > min(0.7*fcfs[response], lengthAge[response]) ||
		model["missed_deadlines"] > fcfs["missed_deadlines"] ||
		model["longest_wait_seconds"] > 2*fcfs["longest_wait_seconds"] {
		t.Errorf("got %v", m)
	}
}

func TestColocateBeatsTheHeuristics(t *testing.T) {
	const policies = "colocate,longest-first,first-fit,random,shortest-first,least-cost-first,round-robin"
	check := func(t *testing.T, args ...string) {
		m := eval(t, append([]string{"--scenario", "colocate", "--policy", policies}, args...)...)
		model := m[0]
		for _, other := range m[1:] {
			if model["makespan_seconds"] >= other["makespan_seconds"] ||
				model["makespan_seconds"] < model["lower_bound_makespan_seconds"] ||
				model["kills"]+model["unfinished_tasks"] > 0 {
				t.Errorf("the model has %v, and a heuristic %v", model, other)
			}
		}
	}
	t.Run("generated", func(t *testing.T) { check(t) })
	t.Run("Alibaba", func(t *testing.T) {
		check(t, "--trace", realTrace(t, "alibaba-2017/jobs.csv.gz"),
			"--colocate-online", realTrace(t, "cluster-load-curves"))
	})
}

func TestModelsHoldOnFleetsTenTimesTheSize(t *testing.T) {
	for _, c := range []struct {
		args, metric, seeds string
		// most is the model's figure over any heuristic's.
		most float64
	}{
		{"dispatch --dispatch-vms 300 --dispatch-rate 240 --dispatch-tasks 20000", response, "2", 1.01},
		{"queue --queue-vms 60 --queue-tasks 30000", response, "2", 1.01},
		// One round is 2% of a makespan, so it takes many seeds to tell policies apart.
		{"colocate --colocate-servers 100 --colocate-tasks 20000 --colocate-queue 2000", "makespan_seconds", "20", 1},
	} {
		m := eval(t, strings.Fields("--seeds "+c.seeds+" --scenario "+c.args)...)
		for _, other := range m[1:] {
			if m[0][c.metric] > c.most*other[c.metric] {
				t.Errorf("%s: the model has %v, and a heuristic %v", c.args, m[0], other)
			}
		}
	}
}

func TestConsolidationOnPlanetLab(t *testing.T) {
	m := eval(t, "--scenario", "consolidate", "--policy", "thr-mmt,mad-mmt,lr-mmt",
		"--trace", realTrace(t, "planetlab/20110303.tar.gz"))
	for i, cloudSim := range []float64{192.6, 185.8, 163.5} {
		if math.Abs(m[i]["energy_kwh"]/cloudSim-1) > 0.1 {
			t.Errorf("%v kWh, and CloudSim has %v", m[i]["energy_kwh"], cloudSim)
		}
	}
	const energy, overload = "energy_kwh", "overloaded_time_percent"
	m = eval(t, "--scenario", "consolidate", "--policy", "consolidate,lr-mmt,mean-headroom",
		"--trace", realTrace(t, "planetlab"), "--first-seed", "2", "--seeds", "6")
	model, lrMMT, headroom := m[0], m[1], m[2]
	if model[energy] > lrMMT[energy] ||
		3*model[overload] > lrMMT[overload] ||
		10*model["migrations"] > lrMMT["migrations"] ||
		headroom[energy] < model[energy] && headroom[overload] < model[overload] {
		t.Errorf("got %v", m)
	}
}

func TestConsolidationInTheFog(t *testing.T) {
	m := eval(t, "--scenario", "consolidate", "--policy", "consolidate,mad-mc",
		"--trace", realTrace(t, "bitbrains"), "--first-seed", "100", "--seeds", "30")
	if m[0]["energy_kwh"] > 1.03*m[0]["lower_bound_energy_kwh"] || m[0][response] > m[1][response] {
		t.Errorf("got %v", m)
	}
}

func TestReproduceGivesVerdictsAndAReport(t *testing.T) {
	for _, paper := range []string{"dr-ci", "ac-ts", "ddpg", "qtprl"} {
		page := filepath.Join(t.TempDir(), "report.html")
		outcome := runJSON[reproduce.Outcome](t, "reproduce", paper, "--size", "smoke",
			"--format", "json", "--report", page)
		html := string(must(os.ReadFile(page)))
		if len(outcome.Claims) < 5 || len(outcome.AgainstStrong) < 4 || len(outcome.Learning) == 0 ||
			strings.Count(html, "<img") < 4 ||
			!strings.Contains(fmt.Sprint(outcome.Notes), "Generated load") ||
			strings.Contains(fmt.Sprint(outcome.Claims), "NaN") {
			t.Errorf("%s: %+v, with %d charts", paper, outcome.Claims, strings.Count(html, "<img"))
		}
	}
}

// Each runs its shipped config, on generated load. The gains are well under those that berth reproduce measures.
func TestEachPapersLearnerBeatsItsUntrainedStart(t *testing.T) {
	for args, gain := range map[string]float64{
		"consolidate --algo a2c --steps 3000": 0.15,
		"colocate --algo a2c":                 0.5,
		"colocate --algo reinforce":           0.5,
		"dispatch --algo ddpg --steps 8000":   0.5,
		"dispatch --algo dqn --steps 8000":    0.5,
		"queue --algo q-learning":             0.02,
	} {
		t.Run(args, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			run(t, strings.Fields("train --out "+dir+" --scenario "+args)...)
			curve := must(checkpoint.Load(dir)).Curve
			start, late := curve[0].Validation, 0.0
			tail := curve[3*len(curve)/4:]
			for _, point := range tail {
				late += point.Validation / float64(len(tail))
			}
			if late > start-gain*math.Abs(start) {
				t.Errorf("the validation cost went from %v to %v", start, late)
			}
		})
	}
}

func TestReproduceFGD(t *testing.T) {
	outcome := runJSON[reproduce.Outcome](t, "reproduce", "fgd", "--size", "smoke", "--format", "json",
		"--traces", realTrace(t, ""))
	idle := func(policy string) float64 { return outcome.Experiments[0].Find(policy).Metrics["idle_percent"] }
	if max(idle("fgd"), idle("their-best-fit")) >= idle("random") ||
		strings.Contains(fmt.Sprint(outcome.Claims), "NaN") {
		t.Errorf("got %+v from %+v", outcome.Claims, outcome.Experiments[0].Results)
	}
}

func TestAPapersModelIsServedForItsFleetSizeOnly(t *testing.T) {
	dir, folder := t.TempDir(), t.TempDir()
	run(t, "train", "--scenario", "queue", "--algo", "q-learning", "--steps", "3000", "--out", dir)
	run(t, "export", dir, "--out", filepath.Join(folder, "table.onnx"))
	task := api.Task{
		ID: "t", Request: api.Resources{}, Length: new(1.0), AgeSeconds: new(0.0), DeadlineSeconds: new(9.0),
	}
	request := &api.PlacementRequest{Policy: "table", Tasks: []api.Task{task}}
	for i := range 5 { // the even hosts are idle
		request.Hosts = append(request.Hosts, api.Host{
			ID: fmt.Sprint(i), Capacity: api.Resources{}, Speed: new(1.0), BacklogSeconds: new(float64(i % 2)),
		})
	}
	server := start(t, "--models", folder)
	reply := must(server.Place(t.Context(), request))
	if reply.Policy.Kind != api.KindONNX || !slices.Contains([]string{"0", "2", "4"}, *reply.Placements[0].Host) {
		t.Errorf("got %+v", reply)
	}
	request.Hosts = request.Hosts[:2]
	var problem *api.Problem
	_, err := server.Place(t.Context(), request)
	if !errors.As(err, &problem) || problem.Status != 422 || !strings.Contains(problem.Detail, "exactly 5 hosts") {
		t.Errorf("got %v", err)
	}
}
