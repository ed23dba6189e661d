package clusters

import (
	"fmt"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/fault"
	"github.com/berth/berth/serve/wire"
)

// moveAll records a change's moves, in order.
func (c *Cluster) moveAll(moves []wire.Moved) error {
	for i, moved := range moves {
		t := c.tasks[moved.Task]
		switch {
		case t == nil:
			return fault.Conflict("moved[%d].task: %q is not in the cluster; list it under started", i, moved.Task)
		case t.isAdvice():
			return fault.Conflict("moved[%d].task: %q has been advised and has not started; "+
				"confirm it, or list it under started", i, moved.Task)
		}
		if err := c.move(t, moved); err != nil {
			return fault.Invalid("moved[%d].%v", i, err)
		}
	}
	return nil
}

// move takes a running task to a host, whether or not it fits there. Its times and its workload's history stay as they
// are. Its errors begin with the field at fault.
func (c *Cluster) move(old *task, moved wire.Moved) error {
	from := c.seat(old)
	to, known := c.hosts[moved.To]
	if !known {
		return fmt.Errorf("to: %q is not in the cluster", moved.To)
	}
	if err := c.checkCards(cluster.Running{Task: &old.Task, Cards: moved.Cards}, to.index); err != nil {
		return fmt.Errorf("cards: %w", err)
	}
	cards := moved.Cards
	if to.index != from {
		c.carryUse(&old.Task, from, to.index)
	} else if cards == 0 {
		cards = c.cardsOf(old)
	}
	t := &task{Task: old.Task, host: c.state.Host(to.index).ID, since: old.since}
	c.vacate(old, t.host)
	if err := c.checkSum(t); err != nil {
		return fmt.Errorf("to: %w", err)
	}
	c.add(t, cards)
	return nil
}

// carryUse takes a moving task's use out of its host's own measurement, and adds it to its target's. Otherwise the
// next plan would relieve a host that has been relieved already.
func (c *Cluster) carryUse(t *cluster.Task, from, to cluster.HostIndex) {
	use := t.Use()
	if c.state.Host(from).Usage != nil && (t.Usage == nil || t.Usage.Now == nil) {
		use = c.state.ShareOfUse(t, from)
	}
	c.addUse(from, use, -1)
	c.addUse(to, use, 1)
}

// addUse adds to a host's own measurement, if it has one. With the sign -1 it takes away.
func (c *Cluster) addUse(at cluster.HostIndex, use cluster.Vector, sign int64) {
	h := *c.state.Host(at)
	if h.Usage == nil {
		return
	}
	h.Usage = slices.Clone(h.Usage)
	for r, amount := range use {
		h.Usage[r] = min(max(h.Usage[r]+sign*amount, 0), cluster.MaxAmount)
	}
	c.state.Apply(cluster.SetHost{At: at, Host: h})
}
