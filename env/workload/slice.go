package workload

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/berth/berth/env/cluster"
)

// with returns a trace of other jobs, with the clock started at the first.
func (t *Trace) with(jobs []Job) *Trace {
	for i := len(jobs) - 1; i >= 0; i-- {
		jobs[i].Arrival -= jobs[0].Arrival
	}
	return &Trace{Resources: t.Resources, Jobs: jobs}
}

// Part returns the jobs from one share of the way through the trace to another.
func (t *Trace) Part(from, to float64) *Trace {
	n := float64(len(t.Jobs))
	return t.with(slices.Clone(t.Jobs[int(from*n):int(to*n)]))
}

// Window returns the jobs that arrive from one time until another. Those that still run at its
// start arrive then, with the time that they have left.
func (t *Trace) Window(from, to float64) *Trace {
	var jobs []Job
	for _, job := range t.Jobs {
		if job.Arrival < from {
			job.Arrival, job.Seconds = from, job.Arrival+job.Seconds-from
		}
		if job.Seconds >= 0 && job.Arrival <= to {
			jobs = append(jobs, job)
		}
	}
	return t.with(jobs)
}

// Scaled returns a trace with so many times the load. Below 1, jobs are dropped at random. Above,
// copies are added, each with its arrivals turned through the trace's span by a random amount.
func (t *Trace) Scaled(r Rand, factor float64) *Trace {
	var jobs []Job
	for shift := 0.0; factor > 0; factor, shift = factor-1, r.Float64()*t.Span() {
		for _, job := range t.Jobs {
			if factor >= 1 || r.Chance(factor) {
				if job.Arrival > 0 && job.Arrival+shift > t.Span() {
					job.Arrival += shift - t.Span()
				} else if job.Arrival > 0 { // what ran at the start does so in every copy
					job.Arrival += shift
				}
				jobs = append(jobs, job)
			}
		}
	}
	if len(jobs) == 0 {
		jobs = append(jobs, t.Jobs[r.IntN(len(t.Jobs))])
	}
	slices.SortStableFunc(jobs, func(a, b Job) int { return cmp.Compare(a.Arrival, b.Arrival) })
	return t.with(jobs)
}

// Drawn returns n jobs drawn at random with replacement, a second apart.
func (t *Trace) Drawn(r Rand, n int) *Trace {
	jobs := make([]Job, n)
	for i := range jobs {
		jobs[i] = t.Jobs[r.IntN(len(t.Jobs))]
		jobs[i].Arrival = float64(i)
	}
	return t.with(jobs)
}

// Sample returns n of the fleet's hosts, drawn at random, or all if it has no more.
func (f *Fleet) Sample(r Rand, n int) *Fleet {
	if n >= len(f.Hosts) {
		return f
	}
	sample := &Fleet{Resources: f.Resources}
	for _, i := range r.Perm(len(f.Hosts))[:max(n, 1)] {
		sample.Hosts = append(sample.Hosts, f.Hosts[i])
	}
	return sample
}

// For returns the fleet with its GPUs listed as cards, if the trace asks for shares of one.
func (f *Fleet) For(t *Trace) *Fleet {
	gpu := slices.Index(f.Resources, "gpu")
	if gpu < 0 || !slices.ContainsFunc(t.Jobs, func(j Job) bool { return j.Request[gpu]%cluster.Unit != 0 }) {
		return f
	}
	carded := &Fleet{Resources: f.Resources, Hosts: slices.Clone(f.Hosts)}
	for i := range carded.Hosts {
		if h := &carded.Hosts[i]; h.Capacity[gpu] > 0 && h.Capacity[gpu]%cluster.Unit == 0 && h.Capacity[gpu] <= cluster.MaxCards*cluster.Unit {
			h.Cards = make([]int64, h.Capacity[gpu]/cluster.Unit)
		}
	}
	return carded
}

// SizeFleet returns equal hosts for a trace: each holds the largest job and about 16 average ones,
// and there are half as many again as the peak needs.
func (t *Trace) SizeFleet() *Fleet {
	capacity, hosts := make(cluster.Vector, len(t.Resources)), 0.0
	for r, peak := range t.Peak() {
		var largest, mean float64
		for i := range t.Jobs {
			amount := float64(t.Jobs[i].Request[r])
			largest, mean = max(largest, amount), mean+amount/float64(len(t.Jobs))
		}
		if largest > 0 {
			capacity[r] = int64(min(math.Ceil(cluster.Unit*math.Exp2(math.Ceil(math.Log2(max(largest, 12*mean)/cluster.Unit)))), cluster.MaxAmount))
			hosts = max(hosts, peak/float64(capacity[r]))
		}
	}
	fleet := &Fleet{Resources: t.Resources}
	fleet.Add(cluster.Host{ID: "host", Capacity: capacity}, int(math.Ceil(1.5*hosts))+2)
	return fleet
}

// Describe lists a vector's amounts by name.
func Describe(resources []string, amounts cluster.Vector) string {
	parts := make([]string, len(amounts))
	for r, amount := range amounts {
		parts[r] = cluster.FormatAmount(amount) + " " + resources[r]
	}
	return strings.Join(parts, ", ")
}
