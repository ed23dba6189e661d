package colocate

import (
	"math"
	"os"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/sim"
)

func env(k string, d float64) float64 {
	if v, err := strconv.ParseFloat(os.Getenv(k), 64); err == nil {
		return v
	}
	return d
}

var (
	// packed is the share of free capacity that the outlook expects to be used.
	packed = env("CP", 0.95)
	// doubtTicks is how close two limits on the makespan must be for both to count.
	soft       = env("CS", 0.01)
	late       = env("CL", 0)
	doubtTicks = env("CD", 2)
)

// payOutlook pays for how much a round has changed the makespan that is to be expected. The makespan itself comes too
// late to tell good rounds from bad ones. These rewards add up to the same (Ng et al. 1999).
func (p *play) payOutlook() {
	p.pay(p.outlook()/p.bound - p.paid)
}

// outlook estimates the makespan after a round. It is a soft maximum of three times: when the CPU work could be done,
// when the memory work could, and when the last task could end. Unlike a policy, it sees into the backlog.
func (p *play) outlook() float64 {
	next := float64(p.tick) * p.Tick // when the next round is
	var work amounts
	ends := []float64{0}
	for _, h := range p.sim.State.Hosts() {
		for _, running := range p.sim.State.Tasks(h) {
			r := p.running[running.Task]
			end := running.Since + r.Job.Seconds
			p.addWork(&work, r, max(end-next, 0))
			ends = append(ends, end)
		}
	}
	for _, r := range p.queue {
		p.addWork(&work, r, r.Job.Seconds)
		ends = append(ends, next+r.Job.Seconds+late)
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
		if r.Job.Seconds > 4*p.Tick {
			ends = append(ends, next+ticks*p.Tick+r.Job.Seconds+late)
		}
	}
	floats.Scale(1/p.Tick/soft, ends)
	lastEnd := floats.LogSumExp(ends) * p.Tick * soft
	limits := []float64{
		float64(p.tick) + ticksToDo(work[cpu]/packed, cpu, p.left[p.tick:]),
		float64(p.tick) + ticksToDo(work[memory]/packed, memory, p.left[p.tick:]),
		lastEnd / p.Tick,
	}
	floats.Scale(1/doubtTicks, limits)
	return floats.LogSumExp(limits) * doubtTicks * p.Tick
}

// addWork adds what a job holds for some seconds, rounded up to whole ticks.
func (p *play) addWork(work *amounts, r *sim.Run, seconds float64) {
	ticks := math.Ceil(seconds / p.Tick)
	for resource, amount := range r.Job.Request {
		work[resource] += ticks * float64(amount) / cluster.Unit
	}
}
