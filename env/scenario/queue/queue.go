// Package queue is the scenario of the QTPRL paper: one central queue feeds the VMs of a few
// machines, and a task leaves it only for a VM that is free.
package queue

import (
	"context"
	"fmt"
	"sync"

	"github.com/spf13/pflag"

	"github.com/berth/berth/baselines"
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/workload"
)

// Scenario implements scenario.Scenario. Flags describes the fields. The mean length is 1.
type Scenario struct {
	VMs, Tasks                int
	Utilisation, Spread       float64
	DeadlineLow, DeadlineHigh float64
	PeakWatts                 float64
	Weights                   [3]float64
	Separate                  bool
}

// New returns the scenario with its defaults.
func New() *Scenario {
	return &Scenario{VMs: 5, Tasks: 50_000, Utilisation: 0.9, Spread: 0.4, DeadlineLow: 3, DeadlineHigh: 10, PeakWatts: 50, Weights: [3]float64{1, 1, 1}}
}

// Rules implements scenario.Scenario.
func (q *Scenario) Rules() *decide.Rules { return rules.Queue(q.Weights) }

// Flags implements scenario.Scenario.
func (q *Scenario) Flags(flags *pflag.FlagSet) {
	f := scenario.Settings{FlagSet: flags, Prefix: "queue"}
	f.Count(&q.VMs, "vms", 100_000, "VMs, on machines of two and three in turn")
	f.Count(&q.Tasks, "tasks", 20_000_000, "tasks in an episode")
	f.Number(&q.Utilisation, "load", 0.001, 0.999, "arrival rate over the VMs' total speed")
	f.Number(&q.Spread, "spread", 0, 0.99, "speeds run from 1 less this to 1 plus this")
	f.Number(&q.DeadlineLow, "deadline-low", 0, 1e9, "least mean run times from arrival to deadline")
	f.Number(&q.DeadlineHigh, "deadline-high", 0, 1e9, "most mean run times from arrival to deadline")
	f.Number(&q.PeakWatts, "peak-watts", 0, 1e6, "a busy machine's watts for each of its VMs")
	for i, name := range []string{"length", "deadline", "age"} {
		f.Number(&q.Weights[i], name+"-weight", 0, 1e6, "weight of the "+name+" level in the paper's priority")
	}
	flags.BoolVar(&q.Separate, "queue-separate", q.Separate, "queue: give each VM a queue of its own, fed at random, whatever the policy")
}

// Training implements scenario.Scenario. It varies the fleet and the load.
func (q *Scenario) Training() scenario.Source {
	return func(seed uint64) (scenario.Episode, error) {
		r, wide := workload.NewRand(seed, 1), *q
		wide.VMs, wide.Tasks = workload.Pick(r, 3, 4, 5, 5, 5, 5, 6, 8, 12, 20), 6000
		wide.Utilisation, wide.Spread = r.Between(0.86, 0.95), workload.Pick(r, 0.2, 0.4, 0.4, 0.6)
		e := wide.episode(seed)
		e.reference = sync.OnceValues(func() (*play, error) {
			fcfs, _ := baselines.Find("queue", "fcfs")
			return e.run(context.Background(), fcfs.New(seed), nil)
		})
		return e, nil
	}
}

// Load implements scenario.Scenario.
func (q *Scenario) Load(in scenario.Input) (*scenario.Load, error) {
	what := fmt.Sprintf("%d tasks with a mean run time of 1 s, on %d VMs at %.0f%% load", q.Tasks, q.VMs, 100*q.Utilisation)
	return scenario.Generated(what, func(seed uint64) (scenario.Episode, error) { return q.episode(seed), nil }), in.Only("queue")
}

// PaperTraining implements scenario.Paper.
func (q *Scenario) PaperTraining(in scenario.Input) (scenario.Source, int, error) {
	short := *q
	short.Tasks = min(q.Tasks, 5000)
	return func(seed uint64) (scenario.Episode, error) {
		e := short.episode(seed)
		e.paper = true
		return e, nil
	}, q.VMs, in.Only("queue")
}

// Each five VMs are a machine of two and a machine of three. These are their speeds, as steps of Spread/2 from 1.
var steps = [5]float64{-2, 2, -1, 0, 1}

// machine returns the bounds of the VMs on a VM's machine.
func (q *Scenario) machine(vm int) (first, end int) {
	if first = vm - vm%5; vm%5 < 2 {
		return first, min(first+2, q.VMs)
	}
	return first + 2, min(first+5, q.VMs)
}

func (q *Scenario) episode(seed uint64) *episode {
	e := &episode{Scenario: *q, fleet: &workload.Fleet{}, jobs: make([]workload.Job, q.Tasks), facts: make([]facts, q.Tasks)}
	e.fleet.Add(cluster.Host{ID: "vm", BusyUntil: cluster.Some(0)}, q.VMs)
	total := 0.0
	for i := range e.fleet.Hosts {
		e.fleet.Hosts[i].Speed = cluster.Some(1 + steps[i%5]*q.Spread/2)
		total += e.fleet.Hosts[i].Speed.Value
	}
	r, now, spec := workload.NewRand(seed, 0), 0.0, &workload.Spec{Request: cluster.Vector{}}
	for i := range e.jobs {
		now += r.ExpFloat64() / (q.Utilisation * total)
		e.jobs[i] = workload.Job{Arrival: now, Spec: spec}
		e.facts[i] = facts{r.ExpFloat64() + 1e-9, now + r.Between(q.DeadlineLow, q.DeadlineHigh), r.IntN(q.VMs)}
	}
	return e
}
