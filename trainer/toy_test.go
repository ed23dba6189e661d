package trainer

import (
	"context"
	"slices"
	"testing"

	"github.com/berth/berth/baselines"
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/workload"
)

// toy is a game in which a lamp shows one of three doors. That door is free, and the others cost 1.
// But door 0 is a trap: it pays 1.5 at once and costs 6 at the next step, so only a learner that
// looks ahead finds the optimum. That follows the lamp unless it shows door 0, for 1/3 a step.
type toy struct{ seed uint64 }

const (
	toySteps = 60
	trapDoor = 0
	trapBait = 1.5
	trapDebt = 6
)

func toyLamp(s *cluster.State) int { return int(s.Now) }

// toyRows shows one door at a time.
var toyRows = &feature.Schema{
	Name: "toy", Version: 1, Columns: []string{"lit", "first"},
	Fill: func(m *feature.Matrix, in *feature.Input) {
		clear(m.Data)
		m.Row(toyLamp(in.State))[0] = 1
		m.Row(trapDoor)[1] = 1
	},
}

// toyTable shows the lamp as the number of the state, to networks that see all three doors at once.
var toyTable = &feature.Schema{
	Name: "toy", Version: 1, Columns: []string{"lit", "lit_in_debt"}, Hosts: 3, Rows: 3,
	Fill: func(m *feature.Matrix, in *feature.Input) {
		clear(m.Data)
		if row := m.Row(toyLamp(in.State)); in.Foreseen {
			row[1] = 1
		} else {
			row[0] = 1
		}
		copy(m.Candidates, []int32{0, 1, 2})
	},
}

func (e toy) Play(ctx context.Context, policy decide.Policy, options scenario.Options) (*scenario.Result, error) {
	rng := workload.NewRand(e.seed, 0)
	d := new(decide.Decision)
	result := &scenario.Result{Decisions: toySteps}
	s, _ := cluster.NewState(nil, []cluster.Host{{ID: "a"}, {ID: "b"}, {ID: "c"}})
	owed := 0.0
	for step := range toySteps {
		s.Now = float64(rng.IntN(3))
		d.Foreseen = owed > 0 // the debt is part of the state
		d.Reset(s)
		d.Actions = s.Filter(&cluster.Task{}).Feasible(d.Actions, false)
		action, err := d.Choose(ctx, policy)
		if err != nil {
			return nil, err
		}
		cost := owed
		owed = 0
		if int(action.Host) != toyLamp(s) {
			cost++
		}
		if action.Host == trapDoor {
			cost -= trapBait
			owed = trapDebt
		}
		if step == toySteps-1 {
			cost += owed
		}
		result.Cost += cost / toySteps
		options.Pay(-cost)
	}
	return result, nil
}

// toyJob returns a job on the toy, with one learner's settings.
func toyJob(algo string, tune func(*Config)) *Job {
	job := &Job{
		Config:   DefaultConfig(),
		Rules:    rules.Pack,
		Schema:   toyRows,
		Training: func(seed uint64) (scenario.Episode, error) { return toy{seed}, nil },
		Teachers: func(name string) (func(uint64) decide.Policy, error) {
			baseline, _ := baselines.Find("pack", name)
			return baseline.New, nil
		},
	}
	job.Algo = algo
	job.Config.Validation = 20
	job.Checks = 5
	job.Discount = 0.8
	tune(&job.Config)
	if slices.Contains([]string{"a2c", "dqn", "ddpg", "q-learning"}, algo) {
		job.Schema = new(*toyTable)
		job.Schema.Table = algo == "q-learning"
	}
	return job
}

// optimum is the cost of the best policy on a job's validation episodes.
func optimum(t *testing.T, job *Job) (cost float64) {
	t.Helper()
	best := &agent{
		Policy: Greedy(toyRows, (&run{Job: job}).newNet(2, 1)),
		hook: func(_ context.Context, d *decide.Decision, scores []float32) error {
			clear(scores)
			scores[trapDoor] = -1
			scores[max(toyLamp(d.State), 1)] = 1
			return nil
		},
	}
	for i := range uint64(job.Config.Validation) {
		result, err := toy{validationSeeds + i}.Play(t.Context(), best, scenario.Options{})
		if err != nil {
			t.Fatal(err)
		}
		cost += result.Cost / float64(job.Config.Validation)
	}
	return cost
}
