package pack

import (
	"math"
	"math/bits"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
	"github.com/berth/berth/env/sim"
)

// Three harms come so long after their cause that a learner cannot trace them back through the noise. So generated
// training episodes charge for each at once, in seconds of an average host. No comparison of policies counts these.
const (
	// An opened host is taken to stay on for as long as openedJobs mean jobs run.
	openedJobs = 4
	// reservePrice is for opening the last of the hosts with most GPUs, in hosts like it.
	reservePrice = 14
	// fragmentPrice is for leaving a whole host's GPUs in pieces too small to use, in hosts.
	fragmentPrice = 8
)

// withForesight adds those charges to the episode's cost, and returns it.
func (e *Episode) withForesight() *Episode {
	for i := range e.Trace.Jobs {
		e.meanSeconds += e.secondsInPlay(&e.Trace.Jobs[i]) / float64(len(e.Trace.Jobs))
	}
	return e
}

// foreseenSeconds is the charge for a placement that is about to be made.
func (p *play) foreseenSeconds(r *sim.Run, o decide.Outcome) (seconds float64) {
	if p.sim.State.Empty(o.Host) {
		hosts := p.overpaid(r.Task, o.Host) + reservePrice*p.bill.rates[o.Host]*p.reserveSpent(r.Task, o.Host)
		seconds += hosts * openedJobs * p.meanSeconds
	}
	if p.sim.State.HasCards() {
		seconds += fragmentPrice * p.fragmented(r.Task, o) * p.secondsInPlay(r.Job)
	}
	return seconds
}

// overpaid is how much of an empty host's cost would be saved by the one whose room is cheapest.
func (p *play) overpaid(t *cluster.Task, opened cluster.HostIndex) float64 {
	s := p.sim.State
	own := p.bill.rates[opened] * hostsNeeded(s, t, opened)
	least := own
	for _, h := range s.Hosts() {
		if s.Empty(h) && t.Request.Within(s.Free(h)) {
			least = min(least, p.bill.rates[h]*hostsNeeded(s, t, h))
		}
	}
	if least == own {
		return 0
	}
	return p.bill.rates[opened] * (1 - least/own)
}

// hostsNeeded is how many hosts like h the fleet's load would take, with a task added, and at least one. It is a soft
// maximum over the resources, since one that nearly runs out also costs some room.
func hostsNeeded(s *cluster.State, t *cluster.Task, h cluster.HostIndex) float64 {
	const sharpness = 4
	sum := 0.0
	for r, perUnit := range s.Shape(h).PerUnit {
		sum += math.Pow((s.TotalUsed(r)+float64(t.Request[r]))*float64(perUnit), sharpness)
	}
	return max(math.Pow(sum, 1.0/sharpness), 1)
}

// reserveSpent rises from 0 to 1 as the hosts with as many GPUs as this one become the last of those that are empty.
// Fleets with GPUs tend to fill, and jobs that need several will then find no room.
func (p *play) reserveSpent(t *cluster.Task, opened cluster.HostIndex) float64 {
	s := p.sim.State
	gpu := slices.Index(s.Resources, cluster.CardResource)
	if gpu < 0 || t.Request[gpu] == 0 {
		return 0
	}
	var all, onSmaller float64
	for _, h := range s.Hosts() {
		if !s.Empty(h) {
			continue
		}
		all += float64(s.Free(h)[gpu])
		if s.Free(h)[gpu] < s.Free(opened)[gpu] {
			onSmaller += float64(s.Free(h)[gpu])
		}
	}
	share := onSmaller / all
	return share * share
}

// fragmented is what a placement adds to FGD's fragments, as a share of the largest host's GPUs.
func (p *play) fragmented(t *cluster.Task, o decide.Outcome) float64 {
	s := p.sim.State
	action := cluster.Action{Verb: cluster.Place, Task: t, Host: o.Host}
	if t.Request[s.GPU] < cluster.Unit {
		action.Card = uint8(bits.Len64(uint64(o.Cards))) // the one that it shares, counted from 1
	}
	p.fragments.Reset(&feature.Input{State: s, Actions: []cluster.Action{action}})
	before, after, _ := p.fragments.Measure(action)
	return float64(after-before) / float64(s.Largest(s.GPU))
}
