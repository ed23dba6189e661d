package workload

import (
	"cmp"
	"iter"
	"slices"
	"sort"
)

// Span is the time of the last arrival.
func (t *Trace) Span() float64 {
	if len(t.Jobs) == 0 {
		return 0
	}
	return t.Jobs[len(t.Jobs)-1].Arrival
}

// Demand yields each instant, up to the last arrival, at which demand changes, and the total of
// each resource from then on. The slice is reused.
func (t *Trace) Demand() iter.Seq2[float64, []float64] {
	type end struct {
		at  float64
		job int
	}
	var ends []end
	for i, span := 0, t.Span(); i < len(t.Jobs); i++ {
		if at := t.Jobs[i].Arrival + t.Jobs[i].Seconds; at <= span {
			ends = append(ends, end{at, i})
		}
	}
	slices.SortFunc(ends, func(a, b end) int { return cmp.Compare(a.at, b.at) })
	return func(yield func(float64, []float64) bool) {
		total := make([]float64, len(t.Resources))
		add := func(job int, sign float64) {
			for r, amount := range t.Jobs[job].Request {
				total[r] += sign * float64(amount)
			}
		}
		for next, ended := 0, 0; next < len(t.Jobs); {
			now := t.Jobs[next].Arrival
			if ended < len(ends) {
				now = min(now, ends[ended].at)
			}
			for ; next < len(t.Jobs) && t.Jobs[next].Arrival == now; next++ {
				add(next, 1)
			}
			for ; ended < len(ends) && ends[ended].at == now; ended++ {
				add(ends[ended].job, -1)
			}
			if !yield(now, total) {
				return
			}
		}
	}
}

// Peak is the highest demand for each resource, in thousandths.
func (t *Trace) Peak() []float64 {
	peak := make([]float64, len(t.Resources))
	for _, total := range t.Demand() {
		for r := range peak {
			peak[r] = max(peak[r], total[r])
		}
	}
	return peak
}

// Needs is, for each resource, what a fleet's largest 0, 1, 2, ... hosts hold.
type Needs [][]float64

// Needs returns the fleet's Needs.
func (f *Fleet) Needs() Needs {
	held := make(Needs, len(f.Resources))
	for r := range held {
		held[r] = make([]float64, len(f.Hosts)+1)
		for i := range f.Hosts {
			held[r][i+1] = float64(f.Hosts[i].Capacity[r])
		}
		slices.Sort(held[r][1:])
		slices.Reverse(held[r][1:])
		for i := range f.Hosts {
			held[r][i+1] += held[r][i]
		}
	}
	return held
}

// Hosts is the fewest hosts that the scarcest resource needs for a demand, at most the whole fleet.
func (held Needs) Hosts(demand []float64) (hosts int) {
	for r, amount := range demand {
		if amount > held[r][hosts] {
			hosts = min(sort.SearchFloat64s(held[r], amount), len(held[r])-1)
		}
	}
	return hosts
}
