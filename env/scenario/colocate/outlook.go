package colocate

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/sim"
)

const (
	// packed is the share of free capacity that the outlook expects to be used.
	packed = 0.95
	// doubtTicks is how close two limits on the makespan must be for both to count.
	doubtTicks = 2
)

// payOutlook pays for how much a round has changed the makespan that is to be expected. The makespan itself comes too
// late to tell good rounds from bad ones. These rewards add up to the same (Ng et al. 1999).
func (p *play) payOutlook() {
	p.pay(p.outlook()/p.bound - p.paid)
}

// outlook estimates the makespan after a round. It is a soft maximum of three times: when the CPU work could be done,
// when the memory work could, and when the last task could end. Unlike a policy, it sees into the backlog.
func (p *play) outlook() float64 {
	work, lastEnd := p.remaining()
	limits := []float64{
		float64(p.tick) + ticksToDo(work[cpu]/packed, cpu, p.left[p.tick:]),
		float64(p.tick) + ticksToDo(work[memory]/packed, memory, p.left[p.tick:]),
		lastEnd / p.Tick,
	}
	floats.Scale(1.0/doubtTicks, limits)
	return floats.LogSumExp(limits) * doubtTicks * p.Tick
}

// remaining returns the work that is left at the next round, and the earliest time at which the last task could end.
func (p *play) remaining() (work amounts, lastEnd float64) {
	next := float64(p.tick) * p.Tick
	for _, h := range p.sim.State.Hosts() {
		for _, running := range p.sim.State.Tasks(h) {
			r := p.running[running.Task]
			end := r.Started + r.Job.Seconds
			p.addWork(&work, r, max(end-next, 0))
			lastEnd = max(lastEnd, end)
		}
	}
	for _, r := range p.queue {
		p.addWork(&work, r, r.Job.Seconds)
		lastEnd = max(lastEnd, next+r.Job.Seconds)
	}
	// A task of the backlog comes into the queue once as much work has been done as lies before it.
	var before amounts
	capacity := p.left[p.tick]
	for i, r := range p.backlog {
		p.addWork(&work, r, r.Job.Seconds)
		if len(p.queue)+i >= p.Queue {
			p.addWork(&before, r, r.Job.Seconds)
		}
		ticks := max(before[cpu]/capacity[cpu], before[memory]/capacity[memory])
		lastEnd = max(lastEnd, next+ticks*p.Tick+r.Job.Seconds)
	}
	return work, lastEnd
}

// addWork adds what a job holds for some seconds, rounded up to whole ticks.
func (p *play) addWork(work *amounts, r *sim.Run, seconds float64) {
	ticks := math.Ceil(seconds / p.Tick)
	for resource, amount := range r.Job.Request {
		work[resource] += ticks * float64(amount) / cluster.Unit
	}
}
