package colocate

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/berth/berth/baselines"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/tests/playtest"
)

// halfTaken is one server of 10 CPUs and 4 units of memory, of which online services take 5 and 0.5. Rounds are
// 100 s apart, and each task needs 2 CPUs and 0.5 memory for 150 s.
func halfTaken(tasks int) *episode {
	c := &Scenario{Servers: 1, Queue: 10, CPUs: 10, Memory: 4, Tick: 100, Longest: 200}
	batch := slices.Repeat([]task{{seconds: 150, cpus: 2, memory: 0.5}}, tasks)
	return c.episode(workload.NewRand(1, 0), batch, [][]float32{{0.5}})
}

func TestMetricsByHand(t *testing.T) {
	// Two tasks start at once. The third starts in the first round after they end.
	const makespan = 200 + 150.0
	// The tasks hold 3 × 2 CPUs for two rounds, and 5 are free: 2.4 rounds, of which the last may be all but unused.
	const bound = (2.4 - 1) * 100
	got := playtest.Play(t, halfTaken(3), playtest.Baseline(t, "colocate", "first-fit"))
	playtest.Expect(t, got.Result, playtest.Figures{
		MakespanSeconds:           makespan,
		LowerBoundMakespanSeconds: bound,
		CPUUtilisationPercent:     100 * (5*makespan + 3*2*150) / (10 * makespan),
		MemoryUtilisationPercent:  100 * (0.5*makespan + 3*0.5*150) / (4 * makespan),
		Kills:                     0,
		UnfinishedTasks:           0,
	})
	playtest.Near(t, "the cost", got.Cost, makespan/bound)
	playtest.Near(t, "the rewards", got.Rewards, -makespan/bound)
}

func TestASurgeKillsOnlyWhatIgnoredTheForecast(t *testing.T) {
	for policy, kills := range map[string]float64{"first-fit": 1, "critical-first": 0} {
		t.Run(policy, func(t *testing.T) {
			// From 100 s to 200 s there is room for one task. Either way, the other runs from 200 s.
			e := halfTaken(2)
			e.curves[0][1][cpu] = 8000
			got := playtest.Play(t, e, playtest.Baseline(t, "colocate", policy))
			playtest.Expect(t, got.Result, playtest.Figures{Kills: kills, MakespanSeconds: 200 + 150})
		})
	}
}

func TestPassingOverATaskFillsAServer(t *testing.T) {
	// Of 5 free CPUs, the first two tasks would take 4 and leave a gap that nothing fits. Passing over the second lets
	// tasks of 2 and 3 run together, twice.
	c := &Scenario{Servers: 1, Queue: 10, CPUs: 10, Memory: 4, Tick: 100, Longest: 200}
	batch := []task{{90, 2, 0.7}, {89, 2, 0.7}, {88, 3, 0.7}, {87, 3, 0.7}}
	e := c.episode(workload.NewRand(1, 0), batch, [][]float32{{0.5}})
	for policy, makespan := range map[string]float64{"first-fit": 200 + 87, "tight-fit": 100 + 89} {
		got := playtest.Play(t, e, playtest.Baseline(t, "colocate", policy))
		playtest.Expect(t, got.Result, playtest.Figures{MakespanSeconds: makespan})
	}
}

func TestMemoryIsScaledToBindAsCPUDoes(t *testing.T) {
	c := &Scenario{CPUs: 10, Memory: 4, Tick: 100, MemoryBinds: 1}
	tasks := c.scaleMemory([]task{{seconds: 100, cpus: 1, memory: 10}, {seconds: 100, cpus: 1, memory: 30}},
		[][]float32{{0.5}})
	// The tasks take 2 of the 5 free CPUs, so they are to take as much of the 3.5 free units of memory.
	playtest.Near(t, "the smaller task's memory", tasks[0].memory, 0.25*3.5*2/5)
	playtest.Near(t, "the larger task's memory", tasks[1].memory, 0.75*3.5*2/5)
}

func TestNoPolicyBeatsTheBound(t *testing.T) {
	c := New()
	c.Tasks = 200
	load, err := c.Load(scenario.Input{})
	if err != nil {
		t.Fatal(err)
	}
	for seed := range uint64(4) {
		episode := playtest.Draw(t, load.Source, seed)
		for _, name := range baselines.Names("colocate") {
			got := playtest.Play(t, episode, playtest.Baseline(t, "colocate", name))
			makespan, bound := got.Metric(MakespanSeconds.Name), got.Metric(LowerBoundMakespanSeconds.Name)
			if makespan.Value < bound.Value {
				t.Errorf("seed %d: %s took %v s, under the bound of %v", seed, name, makespan.Value, bound.Value)
			}
		}
	}
}

func TestAnUnsuitableTraceIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"id,arrival_seconds,duration_seconds,cpu\na,0,1,1\n":          "colocate needs cpu and memory",
		"id,arrival_seconds,duration_seconds,cpu,memory\na,0,1,1,1\n": "fewer than --colocate-tasks 2000",
	} {
		path := filepath.Join(t.TempDir(), "trace.csv")
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		_, err := New().Load(scenario.Input{Trace: path})
		playtest.Refused(t, err, want)
	}
}
