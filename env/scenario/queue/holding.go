package queue

// What a learner pays besides time in the system, in the cost of one task being there for a mean run time.
const (
	// A task is overdue once it has waited overdueWait mean run times. Each further one costs overduePrice.
	overdueWait  = 15.5
	overduePrice = 10
	// missPrice is for a missed deadline.
	missPrice = 0.5
)

// holding is the reward that gradients learn from. Paying a task's response when it starts would make it cheap to
// put long tasks off. This pays for time as it passes, at each arrival, so steps are the same under any policy.
type holding struct {
	// overdue integrates the number of overdue tasks.
	overdue float64
	// charged is the cost up to the last payment.
	charged float64
}

// countOverdue brings overdue up to now, from the time counted.
func (p *play) countOverdue() {
	for _, r := range p.waiting { // the oldest first
		since := max(r.Job.Arrival+overdueWait, p.counted)
		if since >= p.sim.State.Now {
			return
		}
		p.overdue += p.sim.State.Now - since
	}
}

// payHolding pays for all that has happened since the last payment.
func (p *play) payHolding() {
	cost := p.inSystem + overduePrice*p.overdue + missPrice*float64(p.missed)
	p.options.Pay(p.charged - cost)
	p.charged = cost
}
