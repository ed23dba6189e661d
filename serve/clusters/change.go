package clusters

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/fault"
	"github.com/berth/berth/serve/wire"
)

// Apply makes a change whole or not at all.
func (c *Cluster) Apply(ctx context.Context, change *wire.Change) error {
	return c.changeByHand(func() error { return c.apply(ctx, change, change.RemoveHosts) })
}

// replace is Apply for a change that lists all the hosts that there are.
func (c *Cluster) replace(ctx context.Context, change *wire.Change) error {
	return c.changeByHand(func() error {
		c.handClockOver(change.Now)
		return c.apply(ctx, change, c.hostsNotIn(change.Hosts))
	})
}

// fill gives a new cluster its hosts. That needs no transaction, since the cluster is thrown away if it fails.
func (c *Cluster) fill(ctx context.Context, change *wire.Change) error {
	resources, err := c.resourcesWith(change.Resources)
	if err != nil {
		return err
	}
	tasks := 0
	for i := range change.Hosts {
		tasks += len(change.Hosts[i].Tasks)
	}
	c.ledger = newLedger(resources, len(change.Hosts), tasks)
	c.handClockOver(change.Now)
	return c.apply(ctx, change, nil)
}

func (c *Cluster) changeByHand(work func() error) (err error) {
	if c.watched {
		return c.errWatched()
	}
	c.transact(func() bool {
		err = work()
		return err == nil
	})
	return err
}

func (c *Cluster) hostsNotIn(listings []cluster.Listing) (ids []string) {
	listed := cluster.NewHostSet(c.state)
	for i := range listings {
		if h, known := c.hosts[listings[i].ID]; known {
			listed.Add(h.index)
		}
	}
	for _, h := range c.state.Hosts() {
		if !listed.Has(h) {
			ids = append(ids, c.state.Host(h).ID)
		}
	}
	return ids
}

// apply makes a change in the order of api.ClusterChange's fields. gone is the hosts to remove.
func (c *Cluster) apply(ctx context.Context, change *wire.Change, gone []string) error {
	if err := c.advance(change.Now); err != nil {
		return err
	}
	if err := cmp.Or(c.checkConfirmed(change.Confirm), c.learn(change.Resources)); err != nil {
		return err
	}
	c.endUnlisted(change, gone)
	if err := c.applyArrivals(ctx, change); err != nil {
		return err
	}
	c.applyDepartures(change, gone)
	c.touch()
	return c.checkSize()
}

// applyArrivals makes the parts of a change that add hosts, or put tasks on them.
func (c *Cluster) applyArrivals(ctx context.Context, change *wire.Change) error {
	renaming := c.renaming(change.Resources)
	for i := range change.Hosts {
		if err := c.describeHost(renaming, &change.Hosts[i]); err != nil {
			return fault.Invalid("hosts: %v", err)
		}
		if err := cmp.Or(ctx.Err(), c.claim(c.bytes())); err != nil {
			return err
		}
	}
	for i, id := range change.Confirm {
		if err := c.confirm(id); err != nil {
			return fault.Invalid("confirm[%d]: %v", i, err)
		}
	}
	for i, started := range change.Started {
		if err := c.start(renaming, started); err != nil {
			return fault.Invalid("started[%d].%v", i, err)
		}
	}
	return c.moveAll(change.Moved)
}

// applyDepartures makes the parts of a change that take advice, tasks and hosts away.
func (c *Cluster) applyDepartures(change *wire.Change, gone []string) {
	for _, id := range change.Release {
		c.release(id)
	}
	for _, id := range change.Ended {
		c.end(id)
	}
	for _, id := range gone {
		for _, t := range c.tasksOn(nil, id) { // the change itself may have put some there
			c.end(t.ID)
		}
		c.removeHost(id)
	}
}

func (c *Cluster) checkConfirmed(ids []string) error {
	for i, id := range ids {
		if c.tasks[id] == nil {
			return fault.Conflict("confirm[%d]: no advice is held for %q, so it may have expired; "+
				"list the task under started", i, id)
		}
	}
	return nil
}

func (c *Cluster) checkSize() error {
	limits := &c.registry.limits
	if len(c.hosts) > limits.Hosts || len(c.tasks) > limits.RunningTasks {
		return fault.Unprocessable("cluster %q would have %d hosts and %d tasks, "+
			"past the limits of %d (max-hosts) or %d (max-running-tasks)",
			c.name, len(c.hosts), len(c.tasks), limits.Hosts, limits.RunningTasks)
	}
	return c.claim(c.bytes())
}

// endUnlisted ends the tasks that a change no longer lists anywhere: those that ran on a host that it describes, and
// those that ran or were advised on a host that is gone. A task that the change moves counts as listed.
func (c *Cluster) endUnlisted(change *wire.Change, gone []string) {
	if len(c.tasks) == 0 {
		return
	}
	c.changes++
	for _, moved := range change.Moved {
		if t := c.tasks[moved.Task]; t != nil {
			t.listedIn = c.changes
		}
	}
	var tasks []*task
	for i := range change.Hosts {
		if described := &change.Hosts[i]; !c.noteListed(described) {
			tasks = c.tasksOn(tasks, described.ID)
		}
	}
	tasks = slices.DeleteFunc(tasks, (*task).isAdvice)
	for _, id := range gone {
		tasks = c.tasksOn(tasks, id)
	}
	for _, t := range tasks {
		if t.listedIn != c.changes {
			c.end(t.ID)
		}
	}
}

// noteListed marks the known tasks that a host lists. It reports whether they include all that take room on it.
func (c *Cluster) noteListed(listing *cluster.Listing) bool {
	staying := 0
	for _, listed := range listing.Tasks {
		t := c.tasks[listed.ID]
		if t == nil {
			continue
		}
		t.listedIn = c.changes
		if t.host == listing.ID && !t.shadow {
			staying++
		}
	}
	h, known := c.hosts[listing.ID]
	return !known || staying == len(c.state.Tasks(h.index))
}

// describeHost adds or replaces a host, and runs the tasks that it lists.
func (c *Cluster) describeHost(renaming cluster.Renaming, listing *cluster.Listing) error {
	h := c.adoptHost(renaming, &listing.Host)
	c.setHost(&h)
	index := c.hosts[h.ID].index
	for _, listed := range listing.Tasks {
		t := c.adopt(renaming, listed.Task)
		t.host = h.ID
		if !c.suits(listed.Cards, &t.Task, index) {
			return errCards(listed)
		}
		if err := c.run(t, listed.Cards); err != nil {
			return err
		}
	}
	return nil
}

// checkCards refuses cards that a host lacks, or that are too few for a task. To give none is no fault.
func (c *Cluster) checkCards(t cluster.Running, at cluster.HostIndex) error {
	if h := c.state.Host(at); !t.Cards.Among(h.Cards) {
		return fmt.Errorf("%v are not among the %d of host %q", t.Cards.List(), h.Cards, h.ID)
	}
	if t.Cards != 0 && !c.suits(t.Cards, t.Task, at) {
		return errCards(t)
	}
	return nil
}

func errCards(t cluster.Running) error {
	const why = "a cluster must know which to free when it ends"
	if t.Cards == 0 {
		return fmt.Errorf("cards is missing from task %q; %s", t.ID, why)
	}
	return fmt.Errorf("the cards %v are too few for task %q; %s", t.Cards.List(), t.ID, why)
}

// adoptHost copies a host out of a request's memory, onto the cluster's clock and into its resources.
func (c *Cluster) adoptHost(renaming cluster.Renaming, from *cluster.Host) cluster.Host {
	h := renaming.Host(*from)
	h.ID = strings.Clone(h.ID)
	h.Labels = wire.OwnLabels(h.Labels)
	h.Power = slices.Clone(h.Power)
	if from.Queue != nil {
		h.Queue = new(*from.Queue)
		h.Queue.Type = strings.Clone(h.Queue.Type)
		h.Queue.BusyUntil.Value += c.state.Now
	}
	h.UnlistedCards = nil
	if h.Cards == 0 {
		return h
	}
	// The cards alone say what is used of the GPUs, so that the two agree as tasks come and go.
	if h.Unlisted == nil {
		h.Unlisted = make(cluster.Vector, len(h.Capacity))
	}
	var onCards int64
	for _, use := range from.UnlistedCards {
		h.UnlistedCards = append(h.UnlistedCards, max(use, 0))
		onCards += max(use, 0)
	}
	if h.Online != nil {
		onCards = max(onCards-h.Online.Steps[0][c.state.GPU], 0)
	}
	h.Unlisted[c.state.GPU] = onCards
	return h
}

// start runs a task that a change says has started. Its errors begin with the field at fault.
func (c *Cluster) start(renaming cluster.Renaming, started wire.Started) error {
	at, known := c.hosts[started.Host]
	if !known {
		return fmt.Errorf("host: %q is not in the cluster", started.Host)
	}
	h, t := c.state.Host(at.index), c.adopt(renaming, started.Task)
	t.host = h.ID
	if err := c.checkCards(cluster.Running{Task: &t.Task, Cards: started.Cards}, at.index); err != nil {
		return fmt.Errorf("task.cards: %w", err)
	}
	if old := c.tasks[t.ID]; !t.Born.Known && (old == nil || !old.Born.Known) {
		t.Born = cluster.Some(c.state.Now)
	}
	if err := c.run(t, started.Cards); err != nil {
		return fmt.Errorf("task.request: %w", err)
	}
	return nil
}
