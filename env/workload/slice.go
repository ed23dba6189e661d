package workload

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/env/cluster"
)

// with returns a trace of other jobs, with the clock started at the first.
func (t *Trace) with(jobs []Job) *Trace {
	if len(jobs) > 0 {
		first := jobs[0].Arrival
		for i := range jobs {
			jobs[i].Arrival -= first
		}
	}
	return &Trace{Resources: t.Resources, Jobs: jobs}
}

// Part returns the jobs from one share of the way through the trace to another.
func (t *Trace) Part(from, to float64) *Trace {
	n := float64(len(t.Jobs))
	jobs := t.Jobs[int(from*n):int(to*n)]
	part := t.with(slices.Clone(jobs))
	if !t.Began.IsZero() && len(jobs) > 0 {
		part.Began = t.Began.Add(time.Duration(jobs[0].Arrival) * time.Second)
	}
	return part
}

// Window returns the jobs that arrive from one time until another. Those that still run at its
// start arrive then, with the time that they have left.
func (t *Trace) Window(from, to float64) *Trace {
	var jobs []Job
	for _, job := range t.Jobs {
		if job.Arrival < from {
			job.Seconds = job.Arrival + job.Seconds - from
			job.Arrival = from
		}
		if job.Seconds >= 0 && job.Arrival <= to {
			jobs = append(jobs, job)
		}
	}
	return t.with(jobs)
}

// Scaled returns a trace with so many times the load. Below 1, jobs are dropped at random. Above,
// copies are added, each with its arrivals delayed by a random time and wrapped round the trace's span.
func (t *Trace) Scaled(r Rand, factor float64) *Trace {
	var jobs []Job
	span := t.Span()
	delay := 0.0
	for left := factor; left > 0; left-- {
		for _, job := range t.Jobs {
			if left >= 1 || r.Chance(left) {
				job.Arrival = delayed(job.Arrival, delay, span)
				jobs = append(jobs, job)
			}
		}
		delay = r.Float64() * span
	}
	if len(jobs) == 0 && len(t.Jobs) > 0 {
		jobs = append(jobs, t.Jobs[r.IntN(len(t.Jobs))])
	}
	slices.SortStableFunc(jobs, func(a, b Job) int { return cmp.Compare(a.Arrival, b.Arrival) })
	return t.with(jobs)
}

// delayed returns a later arrival, wrapped round to stay within a span.
func delayed(arrival, delay, span float64) float64 {
	switch {
	case arrival <= 0: // what ran at the start does so in every copy
		return arrival
	case arrival+delay > span:
		return arrival + (delay - span)
	}
	return arrival + delay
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
	gpu := slices.Index(f.Resources, cluster.CardResource)
	if gpu < 0 || !slices.ContainsFunc(t.Jobs, func(j Job) bool { return j.Request[gpu]%cluster.Unit != 0 }) {
		return f
	}
	carded := &Fleet{Resources: f.Resources, Hosts: slices.Clone(f.Hosts)}
	for i := range carded.Hosts {
		h := &carded.Hosts[i]
		amount := h.Capacity[gpu]
		if amount > 0 && amount%cluster.Unit == 0 && amount <= cluster.MaxCards*cluster.Unit {
			h.Cards = int(amount / cluster.Unit)
		}
	}
	return carded
}

// SizeFleet returns equal hosts for a trace: each holds the largest job and about 16 average ones,
// and there are half as many again as the peak needs.
func (t *Trace) SizeFleet() *Fleet {
	const headroom, spareHosts = 1.5, 2
	capacity := make(cluster.Vector, len(t.Resources))
	hostsAtPeak := 0.0
	for r, peak := range t.Peak() {
		capacity[r] = t.hostCapacity(r)
		if capacity[r] > 0 {
			hostsAtPeak = max(hostsAtPeak, peak/float64(capacity[r]))
		}
	}
	fleet := &Fleet{Resources: t.Resources}
	host := cluster.Host{ID: "host", Offer: cluster.Offer{Capacity: capacity}}
	fleet.Add(host, int(math.Ceil(headroom*hostsAtPeak))+spareHosts)
	return fleet
}

// hostCapacity is how much of a resource SizeFleet gives a host: a power of two in whole units, or
// zero if no job asks for it.
func (t *Trace) hostCapacity(resource int) int64 {
	const minAverageJobs = 12 // rounding up to a power of two makes it about 16
	var largest, mean float64
	for i := range t.Jobs {
		amount := float64(t.Jobs[i].Request[resource])
		largest = max(largest, amount)
		mean += amount / float64(len(t.Jobs))
	}
	if largest == 0 {
		return 0
	}
	units := max(largest, minAverageJobs*mean) / cluster.Unit
	if t.Resources[resource] == cluster.CardResource {
		units = max(units, 1) // jobs may share a card, but a host has whole ones
	}
	rounded := math.Exp2(math.Ceil(math.Log2(units)))
	return int64(min(math.Ceil(cluster.Unit*rounded), cluster.MaxAmount))
}

// Describe lists a vector's amounts by name.
func Describe(resources []string, amounts cluster.Vector) string {
	parts := make([]string, len(amounts))
	for r, amount := range amounts {
		parts[r] = cluster.FormatAmount(amount) + " " + resources[r]
	}
	return strings.Join(parts, ", ")
}
