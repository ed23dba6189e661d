package baselines

import (
	"math"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
)

var consolidating = []Baseline{
	snug("mean-headroom", meanPlus(2, 1), withHysteresis),
	snug("greedy-drain", below(1), below(1)),
	beloglazov("lr-mmt", localRegression, leastMemory),
	beloglazov("thr-mmt", below(0.8), leastMemory),
	beloglazov("mad-mmt", medianDeviation, leastMemory),
	beloglazov("mad-mc", medianDeviation, mostCorrelated),
	stateful("consolidate", "pond", pond),
	{"consolidate", "genetic", genetic},
}

// steps is a rule for each step of a plan. A negative score calls the step risky: a target that should not take the
// task, or a host that is overloaded.
type steps struct{ keep, place, evict, drain rule }

func (st steps) score(d *decide.Decision, scores []float32) {
	switch d.Actions[0].Verb {
	case cluster.Keep:
		each(st.keep)(d, scores)
	case cluster.Evict:
		each(st.evict)(d, scores)
	case cluster.Drain:
		each(st.drain)(d, scores)
	default:
		each(st.place)(d, scores)
	}
}

// snug fills hosts as far as accept allows.
func snug(name string, keep, accept rule) Baseline {
	rules := steps{keep: keep, place: snugWithin(accept), evict: mostCPU, drain: leastWorth}
	return pure("consolidate", name, rules.score)
}

// beloglazov is a policy of Beloglazov and Buyya (2012): one rule finds overloads, and another picks what to evict.
func beloglazov(name string, keep, evict rule) Baseline {
	rules := steps{keep: keep, place: leastAddedPower, evict: evict, drain: leastLoaded}
	return pure("consolidate", name, rules.score)
}

// perCPU turns an amount of CPU into a share of a host's.
func perCPU(s *cluster.State, h cluster.HostIndex) float32 { return s.Shape(h).PerUnit[s.CPU] }

// addedWatts is what the task would add to the host's draw, waking it included.
func addedWatts(s *cluster.State, a cluster.Action) float64 {
	if len(s.Resources) == 0 {
		return 0
	}
	power, load := s.Host(a.Host).Power, s.Load(a.Host)
	added := power.Watts(load + float64(a.Task.Use()[s.CPU])*float64(perCPU(s, a.Host)))
	if !s.Empty(a.Host) {
		added -= power.Watts(load)
	}
	return added
}

func leastAddedPower(d *decide.Decision, a cluster.Action) float32 {
	return float32(1 / (1 + math.Abs(addedWatts(d.State, a))))
}

// snugWithin takes the fullest host that a rule accepts, and wakes the most efficient.
func snugWithin(accept rule) rule {
	return func(d *decide.Decision, a cluster.Action) float32 {
		s := d.State
		switch {
		case s.Empty(a.Host):
			return s.Shape(a.Host).Efficiency
		case !s.Measured():
			return 1 / (1 + imbalance(s, a))
		case feature.HasHistory(s, a.Host, a.Task) && accept(d, a) < 0:
			return -1
		}
		return feature.Fullest(s, a.Host, a.Task)
	}
}

// imbalance is how much the task widens the gap between the host's fullest and emptiest resources, with a little
// weight on the room left. It is not negative.
func imbalance(s *cluster.State, a cluster.Action) float32 {
	free, perUnit := s.Free(a.Host), s.Shape(a.Host).PerUnit
	var lowBefore, highBefore, low, high float32 = 1, 0, 1, 0
	for r, request := range a.Task.Request {
		if perUnit[r] == 0 {
			continue
		}
		before, after := float32(max(free[r], 0))*perUnit[r], float32(max(free[r]-request, 0))*perUnit[r]
		lowBefore = min(lowBefore, before)
		highBefore = max(highBefore, before)
		low = min(low, after)
		high = max(high, after)
	}
	gapBefore, gap := highBefore-lowBefore, high-low
	return 1 + gap*gap - gapBefore*gapBefore + 0.01*high
}

func leastLoaded(d *decide.Decision, a cluster.Action) float32 {
	return 1 / (1 + float32(d.State.Load(a.Host)))
}

// leastWorth empties first the hosts that do least for their watts: the inefficient, then the idle.
func leastWorth(d *decide.Decision, a cluster.Action) float32 {
	return 1 / (1 + 4*d.State.Shape(a.Host).Efficiency + feature.Fullest(d.State, a.Host, nil))
}

func mostCPU(d *decide.Decision, a cluster.Action) float32 {
	return float32(a.Task.Use()[d.State.CPU]) * perCPU(d.State, a.Host)
}

// leastMemory is minimum migration time.
func leastMemory(d *decide.Decision, a cluster.Action) float32 {
	if memory := slices.Index(d.State.Resources, "memory"); memory >= 0 {
		return -float32(max(a.Task.Use()[memory], a.Task.Request[memory]))
	}
	return 0
}
