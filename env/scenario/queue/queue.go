// Package queue is the scenario of the QTPRL paper: one central queue feeds the VMs of a few
// machines, and a task leaves it only for a VM that is free.
package queue

import (
	"context"
	"fmt"
	"sync"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/workload"
)

// Scenario implements scenario.Scenario. Settings describes the fields. The mean length is 1.
type Scenario struct {
	VMs, Tasks                int
	Utilisation, Spread       float64
	DeadlineLow, DeadlineHigh float64
	PeakWatts                 float64
	Weights                   rules.LevelWeights
	Separate, Shaped          bool

	firstCome decide.Policy
}

// New returns the scenario with its defaults. Training measures cost against firstCome, which takes the oldest task.
func New(firstCome decide.Policy) *Scenario {
	return &Scenario{
		VMs: 5, Tasks: 50_000, Utilisation: 0.9, Spread: 0.4, DeadlineLow: 3, DeadlineHigh: 10, PeakWatts: 50,
		Weights: rules.DefaultLevelWeights, firstCome: firstCome,
	}
}

// Rules implements scenario.Scenario.
func (q *Scenario) Rules() *rules.Set { return rules.Queue(q.Weights) }

// Settings implements scenario.Scenario.
func (q *Scenario) Settings(s scenario.Settings) {
	s.Count(&q.VMs, "vms", 100_000, "VMs, on machines of two and three in turn")
	s.Count(&q.Tasks, "tasks", 20_000_000, "tasks in an episode")
	s.Number(&q.Utilisation, "load", 0.001, 0.999, "arrival rate over the VMs' total speed")
	s.Number(&q.Spread, "spread", 0, 0.99, "speeds run from 1 less this to 1 plus this")
	s.Number(&q.DeadlineLow, "deadline-low", 0, 1e9, "least mean run times from arrival to deadline")
	s.Number(&q.DeadlineHigh, "deadline-high", 0, 1e9, "most mean run times from arrival to deadline")
	s.Number(&q.PeakWatts, "peak-watts", 0, 1e6, "a busy machine's watts for each of its VMs")
	for i, name := range []string{"length", "deadline", "age"} {
		s.Number(&q.Weights[i], name+"-weight", 0, 1e6, "weight of the "+name+" level in the paper's priority")
	}
	s.Switch(&q.Separate, "separate", "give each VM a queue of its own, fed at random, whatever the policy")
	s.Switch(&q.Shaped, "shaped-rewards", "charge a learner for time as it passes, and more for very long waits")
}

// Training implements scenario.Scenario. It varies the fleet and the load.
func (q *Scenario) Training() scenario.Source {
	return func(seed uint64) (scenario.Episode, error) {
		r, wide := workload.NewRand(seed, 1), *q
		wide.VMs = workload.Pick(r, 3, 4, 5, 5, 5, 5, 6, 8, 12, 20)
		wide.Tasks = 6000
		wide.Utilisation = r.Between(0.86, 0.95)
		wide.Spread = workload.Pick(r, 0.2, 0.4, 0.4, 0.6)
		e := wide.episode(seed)
		e.reference = sync.OnceValues(func() (*play, error) {
			return e.run(context.Background(), q.firstCome, scenario.Options{})
		})
		return e, nil
	}
}

// Load implements scenario.Scenario.
func (q *Scenario) Load(in scenario.Input) (*scenario.Load, error) {
	what := fmt.Sprintf("%d tasks with a mean run time of 1 s, on %d VMs at %.0f%% load",
		q.Tasks, q.VMs, 100*q.Utilisation)
	source := func(seed uint64) (scenario.Episode, error) { return q.episode(seed), nil }
	return scenario.Generated(what, source), in.Only("queue")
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
func (q *Scenario) machine(vm cluster.HostIndex) (first, end cluster.HostIndex) {
	const five, smaller = 5, 2
	first = vm - vm%five
	if vm%five < smaller {
		return first, min(first+smaller, cluster.HostIndex(q.VMs))
	}
	return first + smaller, min(first+five, cluster.HostIndex(q.VMs))
}

func (q *Scenario) episode(seed uint64) *episode {
	e := &episode{Scenario: *q, fleet: &workload.Fleet{}}
	e.fleet.Add(cluster.Host{ID: "vm"}, q.VMs)
	totalSpeed := 0.0
	for i := range e.fleet.Hosts {
		speed := 1 + steps[i%len(steps)]*q.Spread/2
		e.fleet.Hosts[i].Queue = &cluster.Queue{Speed: cluster.Some(speed), BusyUntil: cluster.Some(0)}
		totalSpeed += speed
	}
	e.jobs = make([]workload.Job, q.Tasks)
	e.facts = make([]facts, q.Tasks)
	r, now, spec := workload.NewRand(seed, 0), 0.0, &workload.Spec{Request: cluster.Vector{}}
	for i := range e.jobs {
		now += r.ExpFloat64() / (q.Utilisation * totalSpeed)
		e.jobs[i] = workload.Job{Arrival: now, Spec: spec}
		e.facts[i] = facts{
			length:   r.ExpFloat64() + 1e-9,
			deadline: now + r.Between(q.DeadlineLow, q.DeadlineHigh),
			vm:       cluster.HostIndex(r.IntN(q.VMs)),
		}
	}
	return e
}
