package pack

import (
	"math"
	"math/bits"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
)

// Some harms come so long after their cause that a learner cannot trace them back through the noise. So generated
// training episodes charge for each at once. No comparison of policies counts these charges.
//
// Each price is in average hosts, for as long as the mean job runs.
const (
	// An opened host is taken to stay on for as long as openedJobs mean jobs run.
	openedJobs = 6
	// reservePrice is for opening the last of the largest hosts with GPUs.
	reservePrice = 14 * openedJobs
	// fragmentPrice is for leaving a whole host's GPUs in pieces of cards that are too small to use.
	fragmentPrice = 8
	// holePrice is for leaving a whole host's room in holes that no job fits. It is for each job that a host holds, up
	// to mostJobs, since the more there are the later the harm shows.
	holePrice, mostJobs = 0.3, 40
	// crowdingPrice is for filling a host whose GPUs are all idle with tasks that need none.
	crowdingPrice = 3
)

// foresight is what the charges need to know of an episode's jobs.
type foresight struct {
	// meanSeconds is the mean of their secondsInPlay.
	meanSeconds float64
	// jobsPerHost is how many mean jobs the mean host holds, by the scarcest resource.
	jobsPerHost float64
	// requests is a sample of theirs, in which each counts by what it asks of the scarcest resource.
	requests []cluster.Vector
}

// withForesight adds those charges to the episode's cost, and returns it.
func (e *Episode) withForesight() *Episode {
	const sampleSize = 24
	e.foresight = new(foresight)
	meanHost := e.Fleet.Capacity()[e.scarce] / float64(len(e.Fleet.Hosts))
	meanJob := e.requested() / float64(len(e.Trace.Jobs))
	e.foresight.jobsPerHost = min(meanHost/meanJob, mostJobs)
	step, asked := e.requested()/sampleSize, 0.0
	for i := range e.Trace.Jobs {
		job := &e.Trace.Jobs[i]
		e.foresight.meanSeconds += e.secondsInPlay(job) / float64(len(e.Trace.Jobs))
		asked += float64(job.Request[e.scarce])
		if asked > step*float64(len(e.foresight.requests)) {
			e.foresight.requests = append(e.foresight.requests, job.Request)
		}
	}
	return e
}

// foreseenSeconds is the charge for a placement that is about to be made, in seconds of an average host.
func (p *play) foreseenSeconds(t *cluster.Task, o decide.Outcome) float64 {
	hosts := holePrice*p.foresight.jobsPerHost*p.addsHoles(t, o.Host) + crowdingPrice*p.crowds(t, o.Host)
	if p.sim.State.Empty(o.Host) {
		hosts += openedJobs*p.overpaid(t, o.Host) + reservePrice*p.bill.rates[o.Host]*p.reserveSpent(t, o.Host)
	}
	if p.sim.State.HasCards() {
		hosts += fragmentPrice * p.fragmented(t, o)
	}
	return hosts * p.foresight.meanSeconds
}

// addsHoles is what a task adds to the room on a host that a job of the sample could not use. It is in the scarcest
// resource, as a share of the largest host's. Fleets of one resource, and those short of GPUs, do better without it.
func (p *play) addsHoles(t *cluster.Task, h cluster.HostIndex) float64 {
	s := p.sim.State
	if p.scarce == s.GPU || !slices.Contains(s.Resources, "memory") {
		return 0
	}
	before := s.Free(h)
	p.after = append(p.after[:0], before...)
	for r, amount := range t.Request {
		p.after[r] -= amount
	}
	added := p.foresight.keptOut(p.after) * float64(p.after[p.scarce])
	if !s.Empty(h) {
		added -= p.foresight.keptOut(before) * float64(before[p.scarce])
	}
	return added / float64(s.Largest(p.scarce))
}

// keptOut is the share of the sample that does not fit some room.
func (f *foresight) keptOut(room cluster.Vector) float64 {
	count := 0
	for _, request := range f.requests {
		if !request.Within(room) {
			count++
		}
	}
	return float64(count) / float64(len(f.requests))
}

// crowds is the share of a host's cores that a task without GPUs takes, times the share of its GPUs that are idle.
func (p *play) crowds(t *cluster.Task, h cluster.HostIndex) float64 {
	s := p.sim.State
	if s.GPU < 0 || t.Request[s.GPU] > 0 {
		return 0
	}
	perUnit := s.Shape(h).PerUnit
	taken := float32(t.Request[s.CPU]) * perUnit[s.CPU]
	idle := float32(s.Free(h)[s.GPU]) * perUnit[s.GPU]
	return float64(taken * idle)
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

// reserveSpent rises from 0 to 1 as hosts like this one become the last of those that are empty: steadily for those
// with as many GPUs, and at the very end for those that are as large in every way. Fleets with GPUs tend to fill, and
// the largest jobs will then find no room.
func (p *play) reserveSpent(t *cluster.Task, opened cluster.HostIndex) float64 {
	const steadily, atTheEnd = 2, 16
	s := p.sim.State
	if s.GPU < 0 || t.Request[s.GPU] == 0 {
		return 0
	}
	var all, withFewer, onSmaller float64 // idle GPUs
	for _, h := range s.Hosts() {
		if !s.Empty(h) {
			continue
		}
		gpus := s.Free(h)[s.GPU]
		all += float64(gpus)
		if gpus < s.Free(opened)[s.GPU] {
			withFewer += float64(gpus)
		}
		if !s.Free(opened).Within(s.Free(h)) {
			onSmaller += float64(gpus)
		}
	}
	return max(math.Pow(withFewer/all, steadily), math.Pow(onSmaller/all, atTheEnd))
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
