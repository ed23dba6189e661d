package colocate

import (
	"math"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/sim"
)

// unmasked offers every server, as AC-TS does in training. A task that does not fit the one chosen stays in the queue.
type unmasked struct{ decide.Rules }

func (u unmasked) Candidates(d *decide.Decision, t *cluster.Task) {
	u.Rules.Candidates(d, t)
	if len(d.Actions) == 1 { // it fits nowhere, so every choice would come to waiting
		return
	}
	d.Actions = d.Actions[:0]
	for _, h := range d.State.Hosts() {
		d.Offer(cluster.Place, t, h)
	}
	d.Offer(cluster.Wait, t, 0)
}

// paperReward is AC-TS's equation 12, for a task that starts now: CPU × memory × log(1 + run time / wait). The wait
// counts from when the task was submitted, which for all is the start, to the end of the present round.
func (p *play) paperReward(r *sim.Run) float64 {
	size := float64(r.Job.Request[cpu]) * float64(r.Job.Request[memory]) / (cluster.Unit * cluster.Unit)
	return size * math.Log1p(r.Job.Seconds/(p.sim.State.Now+p.Tick))
}
