package baselines

import (
	"math"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
)

var packing = []Baseline{
	pure("pack", "best-fit", bestFit),
	pure("pack", "first-fit", firstFit),
	pure("pack", "align-by-end-time", alignByEndTime),
	pure("pack", "align-by-age", alignByAge),
	pure("pack", "cheapest-fit", cheapestFit),
	trader(ExpectedTime, leastExtension, outlastsMoves),
	pure("pack", "least-stranded", leastStranded),
	pure("pack", "fgd", fgd),
	pure("pack", "dot-product", dotProduct),
	pure("pack", "most-allocated", mostAllocated),
	pure("pack", "least-allocated", leastAllocated),
	stateful("pack", "round-robin", roundRobin),
	stateful("pack", "random", random),
}

// opening scores an empty host: below every host in use, and the largest first.
func opening(s *cluster.State, host cluster.HostIndex) float32 {
	return s.Shape(host).Size - float32(len(s.Resources)) - 32
}

// bestFit takes the host in use with the least capacity left, summed over its resources as shares
// of its own capacity; failing that, the largest empty host.
func bestFit(d *decide.Decision, scores []float32) {
	s := d.State
	for i, a := range d.Actions {
		if s.Empty(a.Host) {
			scores[i] = opening(s, a.Host)
			continue
		}
		var left float32
		free, perUnit := s.Free(a.Host), s.Shape(a.Host).PerUnit
		for r, request := range a.Task.Request {
			left += float32(max(free[r]-request, 0)) * perUnit[r]
		}
		scores[i] = -left
	}
}

// dotProduct takes the host in use whose free resources line up best with the request (Grandl et
// al., "Multi-Resource Packing for Cluster Schedulers", SIGCOMM 2014).
func dotProduct(d *decide.Decision, scores []float32) {
	for i, a := range d.Actions {
		if d.State.Empty(a.Host) {
			scores[i] = opening(d.State, a.Host)
		} else {
			scores[i] = feature.Alignment(d.State, a)
		}
	}
}

// leastStranded takes the host where the task strands least of the scarcest resource. Best-fit
// settles what that leaves open.
func leastStranded(d *decide.Decision, scores []float32) {
	bestFit(d, scores)
	var demand feature.Demand
	var fit feature.Fit
	demand.Reset(d.State, d.Actions[0].Task)
	for i, a := range d.Actions {
		demand.Measure(a.Host, &fit)
		scores[i] -= 1000 * fit.NewlyStranded
	}
}

// alignByEndTime avoids hosts that the task would keep on for longer, by the number of doublings
// of their time until empty. Best-fit settles the rest, and all of it when times are unknown.
func alignByEndTime(d *decide.Decision, scores []float32) {
	bestFit(d, scores)
	for i, a := range d.Actions {
		if end := d.State.LastEnd(a.Host); end.Known && a.Task.Lifetime.Known() {
			scores[i] -= max(0, feature.LogSeconds(a.Task.Lifetime.Seconds)-feature.LogSeconds(end.Value-d.State.Now))
		}
	}
}

// alignByAge is alignByEndTime with a leaning to hosts whose tasks are old, since what has run long will run on.
func alignByAge(d *decide.Decision, scores []float32) {
	alignByEndTime(d, scores)
	s := d.State
	for i, a := range d.Actions {
		if born := s.Oldest(a.Host); born.Known && !s.AllTimed(a.Host) {
			scores[i] += feature.LogSeconds(s.Now-born.Value) / 2
		}
	}
}

// cheapestFit is best-fit among the hosts in use. Failing those, it opens the host that would carry the fleet's present
// mix of demand at the lowest price.
func cheapestFit(d *decide.Decision, scores []float32) {
	bestFit(d, scores)
	s := d.State
	for i, a := range d.Actions {
		if !s.Empty(a.Host) {
			continue
		}
		var hostsNeeded float64
		for r, perUnit := range s.Shape(a.Host).PerUnit {
			hostsNeeded = max(hostsNeeded, (s.TotalUsed(r)+float64(a.Task.Request[r]))*float64(perUnit))
		}
		const belowHostsInUse = -2 * cluster.MaxResources
		bill := hostsNeeded * s.Host(a.Host).Price.Or(1)
		scores[i] = belowHostsInUse - float32(math.Log(max(bill, 1e-30)))
	}
}

// fgd is fragmentation gradient descent (Weng et al., USENIX ATC 2023): the least growth in idle GPU
// that typical tasks cannot use. Its rounding matters, since it leaves close calls to the first host.
func fgd(d *decide.Decision, scores []float32) {
	var fragments feature.Fragments
	fragments.Reset(&d.Input)
	for i, a := range d.Actions {
		before, after, _ := fragments.Measure(a)
		scores[i] = float32(math.Floor(100 / (1 + math.Exp(float64(after-before)/cluster.Unit))))
	}
}
