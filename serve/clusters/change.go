package clusters

import (
	"net/http"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/fault"
	"github.com/berth/berth/serve/wire"
)

func (c *Cluster) errWatched() error {
	return fault.New(http.StatusConflict, "cluster %q follows a watch on Kubernetes, and cannot be changed by hand", c.name)
}

// Apply makes a change whole or not at all. With replace, hosts that it does not list are removed.
func (c *Cluster) Apply(change *wire.Change, replace bool) error {
	if c.watched {
		return c.errWatched()
	}
	defer c.enter()()
	given := change.State
	// gone has the hosts that leave, and listed the tasks on the hosts that are given.
	gone, listed := map[string]bool{}, map[string]bool{}
	for _, id := range change.RemoveHosts {
		gone[id] = true
	}
	for id := range c.hosts {
		if !replace {
			break
		} else if _, stays := given.Find(id); !stays {
			gone[id] = true
		}
	}
	for i := range given.Hosts {
		for _, t := range given.Hosts[i].Tasks {
			listed[t.ID] = true
		}
	}
	leaving := c.leaving(given, gone, listed)
	if err := c.check(change, gone, len(listed), leaving); err != nil {
		return err
	}
	if err := c.learn(given.Resources); err != nil {
		return err
	}
	for _, t := range leaving {
		c.end(t.ID)
	}
	for i := range given.Hosts {
		h := c.adoptHost(given, i)
		c.setHost(h)
		for _, t := range given.Hosts[i].Tasks {
			c.run(c.adoptTask(given.Resources, t, h.ID))
		}
	}
	for _, id := range change.Confirm {
		if t := c.tasks[id]; t != nil && t.expires > 0 {
			c.run(&task{Task: t.Task, host: t.host})
		}
	}
	for i, t := range change.Started {
		started := c.adoptTask(given.Resources, t, change.StartedOn[i])
		if old := c.tasks[t.ID]; !started.Born.Known && (old == nil || !old.Born.Known) {
			started.Born = cluster.Some(c.now)
		}
		c.run(started)
	}
	for _, id := range change.Release {
		if t := c.tasks[id]; t != nil && t.expires > 0 {
			c.end(id)
		}
	}
	for _, id := range change.Ended {
		c.end(id)
	}
	for id := range gone {
		c.removeHost(id)
	}
	if len(gone) > 0 { // what the change itself put on them goes too
		for _, t := range c.leaving(new(cluster.State), gone, nil) {
			c.end(t.ID)
		}
	}
	c.updated = c.now
	return nil
}

// leaving returns the tasks on hosts that are gone, and the running tasks of described hosts that are
// no longer listed anywhere.
func (c *Cluster) leaving(described *cluster.State, gone, listed map[string]bool) (leaving []*task) {
	consider := func(t *task) {
		if _, isDescribed := described.Find(t.host); !listed[t.ID] && (gone[t.host] || isDescribed && t.expires == 0) {
			leaving = append(leaving, t)
		}
	}
	if len(gone) > 0 || c.state == nil {
		for _, t := range c.tasks {
			consider(t)
		}
		return leaving
	}
	for i := range described.Hosts {
		if h := c.hosts[described.Hosts[i].ID]; h != nil {
			for _, t := range c.state.Hosts[h.index].Tasks {
				consider(c.tasks[t.ID])
			}
		}
	}
	return leaving
}

// check finds what would stop a change halfway, or take the cluster past a limit.
func (c *Cluster) check(change *wire.Change, gone map[string]bool, listed int, leaving []*task) error {
	given := change.State
	hosts, tasks := len(c.hosts), len(c.tasks)-len(leaving)+listed+len(change.Started)
	for id := range gone {
		if c.hosts[id] != nil {
			hosts--
		}
	}
	for i := range given.Hosts {
		h := &given.Hosts[i]
		if c.hosts[h.ID] == nil {
			hosts++
		}
		for _, t := range h.Tasks {
			if c.tasks[t.ID] != nil {
				tasks--
			}
			if h.Cards != nil && t.Request[given.GPU] > 0 && t.Cards == 0 {
				return fault.Invalid("hosts: cards is missing from task %q; a cluster must know which to free when it ends", t.ID)
			}
		}
	}
	if hosts > c.limits.Hosts || tasks > c.limits.RunningTasks {
		return fault.Unprocessable("cluster %q would have %d hosts and %d tasks, past the limits of %d (max-hosts) or %d (max-running-tasks)",
			c.name, hosts, tasks, c.limits.Hosts, c.limits.RunningTasks)
	}
	for i, id := range change.Confirm {
		if c.tasks[id] == nil {
			return fault.New(http.StatusConflict, "confirm[%d]: no advice is held for %q, so it may have expired; list the task under started", i, id)
		}
	}
	for i, id := range change.StartedOn {
		var h *cluster.Host
		if at, ok := given.Find(id); ok {
			h = &given.Hosts[at]
		} else if c.hosts[id] != nil {
			h = &c.hosts[id].Host
		}
		t := change.Started[i]
		switch {
		case h == nil:
			return fault.Invalid("started[%d].host: %q is not in the cluster", i, id)
		case t.Cards>>len(h.Cards) != 0:
			return fault.Invalid("started[%d].task.cards: %v are not among the %d of host %q", i, t.Cards.List(), len(h.Cards), id)
		case slices.ContainsFunc(t.Request, func(amount int64) bool { return amount > cluster.MaxAmount/1024 }):
			// A host's sum is not checked again, so no likely number of tasks may overflow it.
			return fault.Invalid("started[%d].task.request: an amount is above 4Ti; describe its whole host instead", i)
		}
	}
	return nil
}

// Editor changes a watched cluster. Amounts are named by the resources that each call is given.
type Editor struct{ c *Cluster }

// Edit calls edit with the cluster locked.
func (c *Cluster) Edit(edit func(Editor)) {
	defer c.enter()()
	edit(Editor{c})
}

// Touch records that the state is right at this moment.
func (e Editor) Touch() { e.c.updated = e.c.now }

// SetHost adds or replaces a host that has nothing in use but its tasks.
func (e Editor) SetHost(names []string, h cluster.Host) error {
	err := e.c.learn(names)
	h.Used = make(cluster.Vector, len(names))
	e.c.convertHost(names, &h)
	e.c.setHost(h)
	return err
}

// RemoveHost removes a host. Its tasks stay known, and count again if it returns.
func (e Editor) RemoveHost(id string) { e.c.removeHost(id) }

// Run records that a task runs on a host.
func (e Editor) Run(names []string, t *cluster.Task, host string) error {
	err := e.c.learn(names)
	e.c.run(e.c.adoptTask(names, t, host))
	return err
}

// End records that a task is gone, whether it ran or was only advised.
func (e Editor) End(id string) { e.c.end(id) }

// EndAllBut ends every task, running or advised, that exists does not know.
func (e Editor) EndAllBut(exists func(id string) bool) {
	for id := range e.c.tasks {
		if !exists(id) {
			e.c.end(id)
		}
	}
}
