package clusters

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/metrics"
)

// adopt copies a task whose clock stands at zero now onto the cluster's clock, and into its resources and its memory.
// The Constraints are shared.
func (c *Cluster) adopt(renaming cluster.Renaming, from *cluster.Task) *task {
	now := c.state.Now
	t := &task{Task: *from, since: now}
	t.Request = renaming.Vector(from.Request)
	t.Assumed = renaming.Vector(from.Assumed)
	t.ID = strings.Clone(t.ID)
	t.Workload = strings.Clone(t.Workload)
	if t.Born.Known {
		t.Born.Value += now
	}
	if t.Usage != nil {
		history := cluster.NewHistory(slices.Clone(from.Samples()))
		t.Usage = &cluster.Usage{Now: renaming.Vector(from.Usage.Now), History: history}
	}
	if from.Work != nil {
		t.Work = &cluster.Work{Length: from.Work.Length, Type: strings.Clone(from.Work.Type)}
		if deadline := from.Work.Deadline; deadline.Known {
			t.Work.Deadline = cluster.Some(deadline.Value + now)
		}
	}
	return t
}

// run records that a task runs on its host, in place of any advice or earlier record of it. Zero cards leaves it the
// ones that it had, or else the choice to the State.
func (c *Cluster) run(t *task, cards cluster.Cards) error {
	if old := c.tasks[t.ID]; old != nil {
		if old.host == t.host && cards == 0 {
			cards = c.cardsOf(old)
		}
		c.supersede(old, t)
	}
	if err := c.checkSum(t); err != nil {
		return err
	}
	if !t.Lifetime.Known() && t.Born.Known {
		t.Lifetime = c.book.Guess(&t.Task, c.state.Now)
		t.since = t.Born.Value
	}
	c.saveHistory(t)
	c.book.Started(&t.Task)
	c.add(t, cards)
	return nil
}

// supersede forgets the old record of a task, once the new one has taken from it what it does not say itself.
func (c *Cluster) supersede(old, t *task) {
	if !t.Born.Known {
		t.Born = old.Born
	}
	if !t.Lifetime.Known() && old.Lifetime.Source == cluster.Learned {
		t.Lifetime = old.Lifetime
		t.since = old.since
	}
	if old.isAdvice() {
		c.settle(old, t.host)
		return
	}
	c.saveHistory(old)
	c.book.Withdrawn(&old.Task)
	c.vacate(old, t.host)
}

// vacate forgets the record of a running task that is about to get another. If that is on another host, any advice
// to move the task ends.
func (c *Cluster) vacate(old *task, newHost string) {
	c.remove(old)
	if move := c.adviceToMove(old.ID); move != nil && newHost != old.host {
		c.settle(move, newHost)
	}
}

// checkSum refuses a task that would take its host's use past what can be added up.
func (c *Cluster) checkSum(t *task) error {
	h := c.seat(t)
	if h == cluster.NoHost {
		return nil
	}
	for r, amount := range t.Request {
		if amount > 0 && c.state.Used(h, r) > cluster.MaxAmount-amount {
			return fmt.Errorf("with task %q, the %q used on host %q %w",
				t.ID, c.state.Resources[r], t.host, cluster.ErrTooLarge)
		}
	}
	return nil
}

// saveHistory lets the transaction take back a change to what the book has on a task's workload.
func (c *Cluster) saveHistory(t *task) {
	if !c.open || t.Workload == "" || !t.Born.Known || c.saved[t.Workload] {
		return
	}
	if c.saved == nil {
		c.saved = map[string]bool{}
	}
	c.saved[t.Workload] = true
	c.state.OnRewind(c.book.Saved(t.Workload))
}

// settle ends the advice for a task that has started on some host.
func (c *Cluster) settle(advice *task, host string) {
	if host == advice.host {
		c.conclude(advice, metrics.Followed)
	} else {
		c.conclude(advice, metrics.Ignored)
	}
}

// conclude ends advice, and notes how.
func (c *Cluster) conclude(advice *task, outcome string) {
	c.remove(advice)
	c.outcomes = append(c.outcomes, outcome)
}

// moveSuffix follows the ID of a running task in that of the advice to move it. Until it has moved, the task needs
// room on both hosts.
const moveSuffix = " (move)"

// adviceToMove returns the advice to move a running task, or nil.
func (c *Cluster) adviceToMove(id string) *task {
	if c.held == 0 {
		return nil
	}
	if t := c.tasks[id+moveSuffix]; t != nil && t.isAdvice() {
		return t
	}
	return nil
}

// adviceFor returns the advice to start a task or to move it, or nil.
func (c *Cluster) adviceFor(id string) *task {
	if t := c.tasks[id]; t != nil && t.isAdvice() {
		return t
	}
	return c.adviceToMove(id)
}

// confirm records that a task runs where it was advised to, if it was.
func (c *Cluster) confirm(id string) error {
	advice := c.adviceFor(id)
	if advice == nil {
		return nil
	}
	t := &task{Task: advice.Task, host: advice.host, since: advice.since}
	if running := c.tasks[id]; running != nil && !running.isAdvice() {
		t = &task{Task: running.Task, host: advice.host, since: running.since}
		t.Request = advice.Request // the move may be a change of size
		t.Assumed = advice.Assumed
	}
	cards := c.cardsOf(advice)
	c.settle(advice, advice.host)
	return c.run(t, cards)
}

// release ends the advice for a task, if there is any.
func (c *Cluster) release(id string) {
	if advice := c.adviceFor(id); advice != nil {
		c.conclude(advice, metrics.Released)
	}
}

// end records that a task is gone, whether it ran or was only advised.
func (c *Cluster) end(id string) {
	c.release(id)
	if t := c.tasks[id]; t != nil {
		c.saveHistory(t)
		c.book.Ended(&t.Task, c.state.Now)
		c.remove(t)
	}
}
