package baselines

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
)

var consolidating = []Baseline{
	steps{keep: meanPlus(2, 1), place: snugWithin(withHysteresis), evict: mostCPU, drain: leastWorth}.baseline("mean-headroom"),
	steps{keep: below(1), place: snugWithin(below(1)), evict: mostCPU, drain: leastWorth}.baseline("greedy-drain"),
	steps{keep: localRegression, place: leastAddedPower, evict: leastMemory, drain: leastLoaded}.baseline("lr-mmt"),
	steps{keep: below(0.8), place: leastAddedPower, evict: leastMemory, drain: leastLoaded}.baseline("thr-mmt"),
	steps{keep: medianDeviation, place: leastAddedPower, evict: leastMemory, drain: leastLoaded}.baseline("mad-mmt"),
	steps{keep: medianDeviation, place: leastAddedPower, evict: mostCorrelated, drain: leastLoaded}.baseline("mad-mc"),
	stateful("consolidate", "pond", pond),
	{"consolidate", "genetic", func(seed uint64) decide.Policy {
		return &heuristic{name: "genetic", score: genetic(seed), traits: decide.Traits{Assigns: true}}
	}},
}

// steps is a rule for each step of a plan. A negative score refuses a target or calls a host overloaded.
type steps struct{ keep, place, evict, drain rule }

func (st steps) score(d *decide.Decision, scores []float32) {
	[...]rule{cluster.Place: st.place, cluster.Drain: st.drain, cluster.Keep: st.keep, cluster.Evict: st.evict}[d.Actions[0].Kind].score(d, scores)
}

func (st steps) baseline(name string) Baseline { return pure("consolidate", name, st.score) }

// below calls a host overloaded above a fixed share of its CPU.
func below(threshold float32) rule {
	return func(s *cluster.State, a cluster.Action) float32 {
		return threshold - s.Outlook(int(a.Host), a.Task).Now
	}
}

// meanPlus calls a host overloaded when its mean use and so many deviations pass a share of its CPU.
func meanPlus(deviations, threshold float32) rule {
	return func(s *cluster.State, a cluster.Action) float32 {
		o := s.Outlook(int(a.Host), a.Task)
		return threshold - o.Mean - deviations*float32(math.Sqrt(float64(o.Variance)))
	}
}

// withHysteresis fills a target short of where it would be called overloaded, so that a small rise
// does not send a task on again. Where demand is foreseen there is no such rise.
func withHysteresis(s *cluster.State, a cluster.Action) float32 {
	if s.Foreseen {
		return meanPlus(2, 1)(s, a)
	}
	return meanPlus(2, 0.9)(s, a)
}

// shortHistory is the fixed threshold that stands in until there are enough samples, as in CloudSim.
const shortHistory = 0.7

// localRegression calls a host overloaded if 1.2 times its next sample, by regression, reaches 100%.
func localRegression(s *cluster.State, a cluster.Action) float32 {
	o := s.Outlook(int(a.Host), a.Task)
	if o.Samples < 10 {
		return shortHistory - o.Now
	}
	return 1 - 1.2*o.Trend
}

// medianDeviation calls a host overloaded above 1 less 2.5 median absolute deviations of its use.
func medianDeviation(s *cluster.State, a cluster.Action) float32 {
	var buffer [cluster.HistoryLength]float64
	now, loads := s.Outlook(int(a.Host), a.Task).Now, hostHistory(s, a, buffer[:])
	if len(loads) < 12 {
		return shortHistory - now
	}
	centre := median(loads)
	for i, load := range loads {
		loads[i] = math.Abs(load - centre)
	}
	return 1 - 2.5*float32(median(loads)) - now
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// hostHistory sums the histories of a host's tasks, and of the action's if that is joining, as
// shares of the host's CPU. The latest samples are aligned.
func hostHistory(s *cluster.State, a cluster.Action, buffer []float64) []float64 {
	longest := 0
	add := func(t *cluster.Task) {
		longest = max(longest, len(t.History))
		for i, sum := 0, buffer[len(buffer)-len(t.History):]; i < len(t.History); i++ {
			sum[i] += float64(t.History[i])
		}
	}
	for _, t := range s.Hosts[a.Host].Tasks {
		add(t)
	}
	if a.Task != nil && a.Kind != cluster.Evict {
		add(a.Task)
	}
	loads := buffer[len(buffer)-longest:]
	for i := range loads {
		loads[i] *= float64(s.Shape(int(a.Host)).PerUnit[s.CPU])
	}
	return loads
}

// addedWatts is what the task would add to the host's draw, waking it included.
func addedWatts(s *cluster.State, a cluster.Action) float64 {
	h, load := &s.Hosts[a.Host], s.Load(int(a.Host))
	if len(s.Resources) == 0 {
		return 0
	}
	added := h.Power.Watts(load + float64(a.Task.Use()[s.CPU])*float64(s.Shape(int(a.Host)).PerUnit[s.CPU]))
	if !h.Empty() {
		added -= h.Power.Watts(load)
	}
	return added
}

func leastAddedPower(s *cluster.State, a cluster.Action) float32 {
	return float32(1 / (1 + math.Abs(addedWatts(s, a))))
}

// snugWithin takes the fullest host that a rule accepts, and wakes the most efficient.
func snugWithin(accept rule) rule {
	return func(s *cluster.State, a cluster.Action) float32 {
		if host := int(a.Host); s.Hosts[host].Empty() {
			return s.Shape(host).Efficiency
		} else if s.Measured() && (s.Hosts[host].Profiled() || len(a.Task.History) > 0) && accept(s, a) < 0 {
			return -1
		} else if !s.Measured() {
			return 1 / (1 + imbalance(s, a))
		}
		return feature.Fullest(s, int(a.Host), a.Task)
	}
}

// imbalance is how much the task widens the gap between the host's fullest and emptiest resources,
// with a little weight on the room left. It is not negative.
func imbalance(s *cluster.State, a cluster.Action) float32 {
	free, perUnit := s.Free(int(a.Host)), s.Shape(int(a.Host)).PerUnit
	var lowBefore, highBefore, low, high float32 = 1, 0, 1, 0
	for r, request := range a.Task.Request {
		if perUnit[r] > 0 {
			before, after := float32(free[r])*perUnit[r], float32(free[r]-request)*perUnit[r]
			lowBefore, highBefore, low, high = min(lowBefore, before), max(highBefore, before), min(low, after), max(high, after)
		}
	}
	return 1 + (high-low)*(high-low) - (highBefore-lowBefore)*(highBefore-lowBefore) + 0.01*high
}

func leastLoaded(s *cluster.State, a cluster.Action) float32 {
	return 1 / (1 + float32(s.Load(int(a.Host))))
}

// leastWorth empties first the hosts that do least for their watts: the inefficient, then the idle.
func leastWorth(s *cluster.State, a cluster.Action) float32 {
	return 1 / (1 + 4*s.Shape(int(a.Host)).Efficiency + feature.Fullest(s, int(a.Host), nil))
}

func mostCPU(s *cluster.State, a cluster.Action) float32 {
	return float32(a.Task.Use()[s.CPU]) * s.Shape(int(a.Host)).PerUnit[s.CPU]
}

// leastMemory is minimum migration time.
func leastMemory(s *cluster.State, a cluster.Action) float32 {
	if memory := slices.Index(s.Resources, "memory"); memory >= 0 {
		return -float32(max(a.Task.Use()[memory], a.Task.Request[memory]))
	}
	return 0
}

// mostCorrelated evicts the task whose use follows the rest of its host's most closely.
func mostCorrelated(s *cluster.State, a cluster.Action) float32 {
	var buffer [cluster.HistoryLength]float64
	rest, own := hostHistory(s, a, buffer[:]), make([]float64, len(a.Task.History))
	rest = rest[len(rest)-len(own):]
	for i, sample := range a.Task.History {
		own[i] = float64(sample) * float64(s.Shape(int(a.Host)).PerUnit[s.CPU])
		rest[i] -= own[i]
	}
	if len(own) > 2 {
		if correlation := stat.Correlation(own, rest, nil); math.Abs(correlation) <= 2 { // false for NaN
			return float32(correlation)
		}
	}
	return -1
}
