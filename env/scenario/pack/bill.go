package pack

import (
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cost"
)

// bill is what the hosts of a play cost, in seconds of an average host. A placement is charged at once for all the
// time that its task, by its true run time, will keep the host on. The total is the same as if each second were
// charged as it passed, and a learner sees what a choice costs when it makes it.
type bill struct {
	state *cluster.State
	goal  *cost.Objective
	// average is what the average host costs by the goal.
	average float64
	// rates and until are by host: its cost over the average, and the time up to which it has been charged.
	rates, until []float64
	// end is when the play stops.
	end   float64
	total float64
}

// newBill counts every host as one, unless hosts state their prices or their watts.
func newBill(s *cluster.State, end float64) bill {
	b := bill{state: s, goal: cost.Of(s), end: end}
	b.average = b.goal.Average(s, s.Hosts())
	b.rates = make([]float64, s.Slots())
	b.until = make([]float64, s.Slots())
	for _, h := range s.Hosts() {
		b.rates[h] = 1
		if b.goal.Basis != cost.Estimate && b.average > 0 {
			b.rates[h] = b.goal.Typical(s.Host(h)) / b.average
		}
	}
	return b
}

// ahead is how long a host has been charged for from now on.
func (b *bill) ahead(h cluster.HostIndex) float64 { return max(b.until[h]-b.state.Now, 0) }

// extend charges a host up to some time, unless it has been already.
func (b *bill) extend(h cluster.HostIndex, until float64) {
	until = min(until, b.end)
	if charged := b.state.Now + b.ahead(h); until > charged {
		b.total += b.rates[h] * (until - charged)
		b.until[h] = until
	}
}

// refund takes back all that a host has been charged from now on.
func (b *bill) refund(h cluster.HostIndex) {
	b.total -= b.rates[h] * b.ahead(h)
	b.until[h] = b.state.Now
}
