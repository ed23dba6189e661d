package reproduce

import (
	"context"
	"math"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/scenario/pack"
	"github.com/berth/berth/env/workload"
)

// The resources of Alibaba's files, in order.
const (
	cpu = iota
	gpu
)

// These index demands and allocated.
const (
	atFull = iota
	atEnd
)

// FGD measures the GPUs allocated when demand has reached these shares of capacity.
var (
	demands   = [2]float64{atFull: 1, atEnd: 1.3}
	allocated = [2]scenario.Measure{
		atFull: scenario.HigherIsBetter.Measure("allocated_at_100_percent"),
		atEnd:  scenario.HigherIsBetter.Measure("allocated_at_130_percent"),
	}
	idlePercent = scenario.LowerIsBetter.Measure("idle_percent")
)

func wantsGPU(job workload.Job) bool { return job.Request[gpu] > 0 }

// inflation is one run of FGD's protocol: pods arrive until GPU demand is 130% of capacity, and none leaves.
type inflation struct{ *pack.Episode }

// newInflation shuffles the first pods, and then draws from all. Policies are told the typical pods, as FGD is.
func newInflation(fleet *workload.Fleet, all, first *workload.Trace, r workload.Rand) inflation {
	trace := &workload.Trace{Resources: all.Resources}
	order := r.Perm(len(first.Jobs))
	left := demands[atEnd] * fleet.Capacity()[gpu]
	for left > 0 {
		job := all.Jobs[r.IntN(len(all.Jobs))]
		if n := len(trace.Jobs); n < len(order) {
			job = first.Jobs[order[n]]
		}
		job.Arrival = float64(len(trace.Jobs))
		job.Seconds = math.Inf(1)
		trace.Jobs = append(trace.Jobs, job)
		left -= float64(job.Request[gpu])
	}
	var census cluster.Census
	for _, job := range all.Jobs {
		census.Count(job.Request[cpu], job.Request[gpu], 1)
	}
	e := pack.NewEpisode(fleet, trace, pack.Knowledge{NoAges: true}, 0)
	e.Population = slices.Clone(census.Typical(len(all.Jobs)))
	return inflation{e}
}

// Play implements scenario.Episode.
func (e inflation) Play(
	ctx context.Context, policy decide.Policy, options scenario.Options,
) (*scenario.Result, error) {
	// Both are shares of the fleet's GPUs.
	var asked float64
	var given [len(demands)]float64
	capacity := e.Fleet.Capacity()[gpu]
	err := e.Watch(ctx, policy, func(_ *decide.Decision, o decide.Outcome) error {
		share := float64(o.Task.Request[gpu]) / capacity
		for i, demand := range demands {
			if asked < demand && o.Placed() {
				given[i] += share
			}
		}
		asked += share
		if o.Placed() {
			options.Pay(share)
		} else {
			options.Pay(0)
		}
		return nil
	})
	const idleWeight = 5 // what the idle share at each of the two demands adds to the cost
	return &scenario.Result{
		Cost:      1 + idleWeight*(2-given[atFull]-given[atEnd]),
		Decisions: len(e.Trace.Jobs),
		Finished:  true,
		// Only the end tells how good the choices were.
		Reach: scenario.Reach{Place: 2 * float64(len(e.Trace.Jobs))},
		Metrics: []scenario.Metric{
			idlePercent.Of(100 * (1 - given[atEnd])),
			allocated[atFull].Of(100 * given[atFull]),
			allocated[atEnd].Of(100 * given[atEnd]),
		},
	}, err
}

// theirBestFit is the BestFit of FGD's simulator: the least CPU and GPU left, as a whole number from 0 to 100.
type theirBestFit struct{}

func (theirBestFit) Name() string { return "their-best-fit" }

func (theirBestFit) Score(_ context.Context, d *decide.Decision, scores []float32) error {
	const largestCores, largestGPUs = 128, 8 // of any node
	for i, a := range d.Actions {
		free := d.State.Free(a.Host)
		cpuLeft := float64(free[cpu]-a.Task.Request[cpu]) / largestCores
		gpuLeft := float64(free[gpu]-a.Task.Request[gpu]) / largestGPUs
		left := (cpuLeft + gpuLeft) / 2
		scores[i] = float32(math.Floor(100 * (1 - left/cluster.Unit)))
	}
	return nil
}
