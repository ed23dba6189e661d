package trainer

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/trainer/checkpoint"
)

// The toy: a lamp shows one of three doors, and that door is the cheapest. The other doors cost 1.
// But door 0 is a trap: it pays 1.5 at once and costs 6 at the next step, so only a learner that
// looks ahead finds the optimum. That follows the lamp unless it shows door 0, for 1/3 a step.
type toy struct{ seed uint64 }

const toySteps = 60

func toyLamp(s *cluster.State) int { return int(s.Now) }

var toyRows = &feature.Schema{Name: "toy", Version: 1, Columns: []string{"lit", "first"}, Fill: func(m *feature.Matrix, s *cluster.State, _ []cluster.Action) {
	clear(m.Data)
	m.Row(toyLamp(s))[0], m.Row(0)[1] = 1, 1
}}

// toyTable shows the lamp as the number of the state, to networks that see all three doors at once.
var toyTable = &feature.Schema{Name: "toy", Version: 1, Columns: []string{"lit", "lit_in_debt"}, Hosts: 3, Rows: 3, Fill: func(m *feature.Matrix, s *cluster.State, _ []cluster.Action) {
	clear(m.Data)
	if row := m.Row(toyLamp(s)); s.Foreseen {
		row[1] = 1
	} else {
		row[0] = 1
	}
	copy(m.Candidates, []int32{0, 1, 2})
}}

func (e toy) Play(ctx context.Context, policy decide.Policy, options scenario.Options) (*scenario.Result, error) {
	r, d, result := workload.NewRand(e.seed, 0), new(decide.Decision), &scenario.Result{Decisions: toySteps}
	s, _ := cluster.NewState([]string{"cpu"}, []cluster.Host{{ID: "a"}, {ID: "b"}, {ID: "c"}})
	owed := 0.0
	for step := range toySteps {
		s.Now, s.Foreseen = float64(r.IntN(3)), owed > 0 // the debt is part of the state
		d.Reset(s)
		d.Actions = s.Feasible(d.Actions, &cluster.Task{Request: cluster.Vector{0}}, false)
		action, err := d.Choose(ctx, policy)
		if err != nil {
			return nil, err
		}
		cost := owed
		if owed = 0; int(action.Host) != toyLamp(s) {
			cost++
		}
		if action.Host == 0 {
			cost, owed = cost-1.5, 6
			if step == toySteps-1 {
				cost += owed
			}
		}
		if result.Cost += cost / toySteps; options.Reward != nil {
			options.Reward(-cost)
		}
	}
	return result, nil
}

func toyJob(t *testing.T, settings string) *Job {
	t.Helper()
	job := &Job{Rules: rules.Pack, Schema: toyRows, Training: func(seed uint64) (scenario.Episode, error) { return toy{seed}, nil }}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	job.Flags(flags)
	if err := flags.Parse(strings.Fields("--validation-episodes 20 --validations 5 --discount 0.8 " + settings)); err != nil {
		t.Fatal(err)
	}
	if slices.Contains([]string{"a2c", "dqn", "ddpg", "q-learning"}, job.Algo) {
		job.Schema = new(*toyTable)
		job.Schema.Table = job.Algo == "q-learning"
	}
	return job
}

// optimum is the cost of the best policy on a job's validation episodes.
func optimum(t *testing.T, job *Job) (cost float64) {
	t.Helper()
	best := &agent{Greedy(toyRows, (&run{Job: job}).newNet(2, 1)), func(_ context.Context, d *decide.Decision, scores []float32) error {
		clear(scores)
		scores[0], scores[max(toyLamp(d.State), 1)] = -1, 1
		return nil
	}}
	for i := range uint64(job.Config.Validation) {
		result, err := toy{validationSeeds + i}.Play(t.Context(), best, scenario.Options{})
		if err != nil {
			t.Fatal(err)
		}
		cost += result.Cost / float64(job.Config.Validation)
	}
	return cost
}

func TestLearnersFindTheKnownOptimum(t *testing.T) {
	for _, settings := range []string{
		"--algo ppo --steps 30000 --rate 0.003 --batch 256",
		"--algo reinforce --steps 60000 --rate 0.003 --siblings 1 --episodes 4 --temperature 0.5 --entropy 0.05",
		"--algo a2c --steps 40000 --rate 0.003 --batch 32 --temperature 1 --entropy 0.05",
		"--algo dqn --steps 10000 --rate 0.003 --batch 32 --replay 1000 --update-every 4 --tau 0.05",
		"--algo ddpg --steps 12000 --rate 0.0003 --batch 32 --replay 1000 --update-every 4 --tau 0.05 --entropy 0.6 --hidden 32,32",
		"--algo q-learning --steps 20000 --rate 0.03 --batch 1",
		"--algo es --steps 100000 --pairs 16 --sigma 0.1 --es-rate 0.03",
	} {
		for _, seed := range []string{"1", "2", "3"} {
			t.Run(settings+" --seed "+seed, func(t *testing.T) {
				t.Parallel()
				job := toyJob(t, settings+" --seed "+seed)
				c, err := Train(t.Context(), job)
				if err != nil {
					t.Fatal(err)
				}
				first, last, want := c.Curve[0].Validation, c.Curve[len(c.Curve)-1].Validation, optimum(t, job)
				if last > want+1e-9 {
					t.Errorf("the cost went from %v to %v, and the optimum is %v", first, last, want)
				}
			})
		}
	}
}

func TestImitationCopiesItsTeacher(t *testing.T) {
	// First-fit always takes door 0, which is wrong two times in three and springs the trap.
	c, err := Train(t.Context(), toyJob(t, "--algo imitation --teacher first-fit --steps 10000 --batch 64"))
	if err != nil {
		t.Fatal(err)
	}
	last := c.Curve[len(c.Curve)-1]
	if want := 2.0/3 + 4.5; last.Validation < want-0.05 || last.Validation > want+0.05 || last.Loss > 0.01 {
		t.Errorf("cost %v and loss %v, want about %v and 0", last.Validation, last.Loss, want)
	}
}

func TestAnInterruptedRunResumes(t *testing.T) {
	job := toyJob(t, "--algo imitation:1,es:9 --steps 50000 --pairs 16")
	job.Dir, job.Settings = t.TempDir(), map[string]string{"seed": "1"}
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var reached int64
	job.Progress = func(c *checkpoint.Checkpoint) {
		if reached = c.Steps; reached > 20000 {
			interrupt()
		}
	}
	if _, err := Train(ctx, job); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	job.Progress = func(c *checkpoint.Checkpoint) {
		if c.Steps <= reached {
			t.Errorf("went back to step %d from %d", c.Steps, reached)
		}
	}
	if c, err := Train(t.Context(), job); err != nil || c.Steps < 50000 {
		t.Fatalf("got %+v, %v", c, err)
	}
	job.Settings["seed"] = "2"
	if _, err := Train(t.Context(), job); err == nil || !strings.Contains(err.Error(), `seed is "1", not "2"`) {
		t.Errorf("another run in the same folder gave %v", err)
	}
}
