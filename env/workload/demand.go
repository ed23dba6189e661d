package workload

import (
	"cmp"
	"iter"
	"slices"
	"sort"

	"github.com/berth/berth/env/cluster"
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
	ends := t.endings()
	return func(yield func(float64, []float64) bool) {
		total := make([]float64, len(t.Resources))
		arrived, ended := 0, 0
		for arrived < len(t.Jobs) {
			now := t.Jobs[arrived].Arrival
			if ended < len(ends) {
				now = min(now, ends[ended].at)
			}
			for arrived < len(t.Jobs) && t.Jobs[arrived].Arrival == now {
				addTimes(total, t.Jobs[arrived].Request, 1)
				arrived++
			}
			for ended < len(ends) && ends[ended].at == now {
				addTimes(total, t.Jobs[ends[ended].job].Request, -1)
				ended++
			}
			if !yield(now, total) {
				return
			}
		}
	}
}

// ending is the time at which the job with some index ends.
type ending struct {
	at  float64
	job int
}

// endings lists, in order of time, the jobs that end no later than the last arrival.
func (t *Trace) endings() []ending {
	var ends []ending
	span := t.Span()
	for i := range t.Jobs {
		if at := t.Jobs[i].Arrival + t.Jobs[i].Seconds; at <= span {
			ends = append(ends, ending{at, i})
		}
	}
	slices.SortFunc(ends, func(a, b ending) int { return cmp.Compare(a.at, b.at) })
	return ends
}

// addTimes adds a multiple of some amounts to a total.
func addTimes(total []float64, amounts cluster.Vector, times float64) {
	for r, amount := range amounts {
		total[r] += times * float64(amount)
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

// Needs tells how many of a fleet's hosts a demand needs. Its entry [r][n] is the total of resource r
// on the n hosts that have the most of it.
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
