// Package dispatch is the scenario of the DDPG paper: each task goes at once to the queue of one
// VM, and runs at half speed if their types differ.
package dispatch

import (
	"fmt"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/workload"
)

// Scenario implements scenario.Scenario. Settings describes the fields.
type Scenario struct {
	VMs, Tasks                           int
	Rate, ComputeShare                   float64
	Length, LengthDeviation              float64
	SlowestMIPS, FastestMIPS             float64
	DeadlineLow, DeadlineHigh            float64
	Window, Transfer                     float64
	StaticWatts, BusyWatts, Delta, Omega float64
}

// New returns the scenario with the paper's set-up.
func New() *Scenario {
	return &Scenario{
		VMs: 20, Tasks: 50_000, Rate: 16, ComputeShare: 0.5, Length: 150, LengthDeviation: 10,
		SlowestMIPS: 228, FastestMIPS: 372, DeadlineLow: 1, DeadlineHigh: 3,
		StaticWatts: 0.2, BusyWatts: 0.2, Delta: 0.5, Omega: rules.DefaultLengthWeight,
	}
}

// Rules implements scenario.Scenario.
func (d *Scenario) Rules() *rules.Set { return rules.Dispatch(d.Omega) }

// Settings implements scenario.Scenario.
func (d *Scenario) Settings(s scenario.Settings) {
	s.Count(&d.VMs, "vms", 100_000, "VMs, of five speeds and two types")
	s.Count(&d.Tasks, "tasks", 20_000_000, "tasks in an episode")
	s.Number(&d.Rate, "rate", 1e-3, 1e6, "tasks that arrive a second")
	s.Number(&d.ComputeShare, "compute-share", 0, 1, "share of tasks of the compute type")
	s.Number(&d.Length, "length", 1, 1e9, "mean length of a task")
	s.Number(&d.LengthDeviation, "length-deviation", 0, 1e9, "deviation of that")
	s.Number(&d.SlowestMIPS, "slowest", 1, 1e9, "MIPS of the slowest VMs")
	s.Number(&d.FastestMIPS, "fastest", 1, 1e9, "MIPS of the fastest VMs")
	s.Number(&d.DeadlineLow, "deadline-low", 0, 1e9, "least seconds from arrival to deadline")
	s.Number(&d.DeadlineHigh, "deadline-high", 0, 1e9, "most seconds from arrival to deadline")
	s.Number(&d.Window, "window", 0, 1e6, "seconds for which tasks are collected and then ordered")
	s.Number(&d.Transfer, "transfer", 0, 1e6, "seconds of transfer in each response")
	s.Number(&d.StaticWatts, "static-watts", 1e-6, 1e6, "watts for each MIPS, busy or not")
	s.Number(&d.BusyWatts, "busy-watts", 0, 1e6, "further watts for each MIPS while busy")
	s.Number(&d.Delta, "delta", 0, 1, "weight of response, against energy, in the paper's reward")
	s.Number(&d.Omega, "omega", 0, 1, "weight of length, against the deadline, in a window's order")
}

// Training implements scenario.Scenario. It varies the fleet, the mix of types and the load.
func (d *Scenario) Training() scenario.Source {
	return func(seed uint64) (scenario.Episode, error) {
		r, wide := workload.NewRand(seed, 1), *d
		wide.VMs = 2 * int(r.LogBetween(5, 25))
		wide.Tasks = 2500
		spread := r.Between(0.05, 0.5)
		wide.SlowestMIPS = 300 * (1 - spread)
		wide.FastestMIPS = 300 * (1 + spread)
		wide.LengthDeviation = workload.Pick(r, 10.0, 10, 10, 50)
		wide.ComputeShare = workload.Pick(r, 0.5, 0.5, 0.6, 0.75, 0.9, 0.9, 0.95)
		// The most that the fleet can finish. What half of it cannot do of the commoner type runs
		// at half speed on the other half: rate × (1 - share) + 2 × (rate × share - half) = half.
		half := float64(wide.VMs) / 2 * 300 / wide.Length
		most := 3 * half / (1 + wide.ComputeShare)
		wide.Rate = most * r.Between(0.3, 0.92)
		return wide.episode(seed), nil
	}
}

// Load implements scenario.Scenario.
func (d *Scenario) Load(in scenario.Input) (*scenario.Load, error) {
	what := fmt.Sprintf("%d tasks at %g a second, %.0f%% of them compute, on %d VMs",
		d.Tasks, d.Rate, 100*d.ComputeShare, d.VMs)
	source := func(seed uint64) (scenario.Episode, error) { return d.episode(seed), nil }
	return scenario.Generated(what, source), in.Only("dispatch")
}

// PaperTraining implements scenario.Paper. Its episodes are short, so that a learner is soon out of any backlog.
func (d *Scenario) PaperTraining(in scenario.Input) (scenario.Source, int, error) {
	return d.paper(500), d.VMs, in.Only("dispatch")
}

// PaperValidation implements scenario.PaperValidator. A policy that does well for a few hundred tasks may still let
// a backlog run away later.
func (d *Scenario) PaperValidation() scenario.Source { return d.paper(5000) }

func (d *Scenario) paper(mostTasks int) scenario.Source {
	short := *d
	short.Tasks = min(d.Tasks, mostTasks)
	return func(seed uint64) (scenario.Episode, error) {
		e := short.episode(seed)
		e.paper = true
		return e, nil
	}
}

// The types of tasks and VMs.
const computeType, ioType = "compute", "io"

// fleet has VMs of five speeds, each in both types.
func (d *Scenario) fleet() *workload.Fleet {
	const speeds = 5
	fleet := &workload.Fleet{Resources: []string{"cpu"}}
	fleet.Add(cluster.Host{ID: "vm", Offer: cluster.Offer{Capacity: workload.Amounts(1)}}, d.VMs)
	for i := range fleet.Hosts {
		mips := d.SlowestMIPS + (d.FastestMIPS-d.SlowestMIPS)*float64(i/2%speeds)/(speeds-1)
		queue := &cluster.Queue{Speed: cluster.Some(mips), Type: computeType, BusyUntil: cluster.Some(0)}
		if i%2 == 1 {
			queue.Type = ioType
		}
		fleet.Hosts[i].Queue = queue
		fleet.Hosts[i].Power = cluster.Power{d.StaticWatts * mips, (d.StaticWatts + d.BusyWatts) * mips}
	}
	return fleet
}

func (d *Scenario) episode(seed uint64) *episode {
	e := &episode{Scenario: *d, fleet: d.fleet(), jobs: make([]workload.Job, d.Tasks), facts: make([]facts, d.Tasks)}
	var specs [10]workload.Spec
	for i := range specs {
		specs[i].Request = workload.Amounts(float64(i+1) / float64(len(specs)))
	}
	r, now := workload.NewRand(seed, 0), 0.0
	for i := range e.jobs {
		now += r.ExpFloat64() / d.Rate
		e.jobs[i] = workload.Job{Arrival: now, Spec: &specs[r.IntN(len(specs))]}
		e.facts[i] = facts{
			length:   max(d.Length+d.LengthDeviation*r.NormFloat64(), d.Length/100),
			deadline: now + r.Between(d.DeadlineLow, d.DeadlineHigh),
			io:       !r.Chance(d.ComputeShare),
		}
	}
	return e
}
