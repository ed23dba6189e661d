package clusters

import (
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/memory"
)

// These are the bytes that a cluster takes for a host, for a task and for some constraints, with their records and
// indexes, besides what they point to.
const hostBytes, taskBytes, constraintsBytes = 950, 340, 300

const amountBytes = 8

// weight is about how much memory a ledger holds.
type weight struct {
	hosts, tasks int
	// users counts the tasks that share each Constraints.
	users map[*cluster.Constraints]int
}

// countTask adds a task. With the sign -1 it takes the task out.
func (w *weight) countTask(t *task, sign int) {
	bytes := taskBytes + len(t.ID) + len(t.Workload) + len(t.Pin) + amountBytes*(len(t.Request)+len(t.Assumed))
	if t.Usage != nil || t.Work != nil {
		bytes += memory.Behind(t.Usage) + memory.Behind(t.Work)
	}
	if c := t.Constraints; c != nil {
		before := w.users[c]
		w.users[c] = before + sign
		if before+sign == 0 {
			delete(w.users, c)
		}
		if before == 0 || before+sign == 0 {
			bytes += constraintsBytes + memory.Behind(c)
		}
	}
	w.tasks += sign * bytes
}

// countHost adds a host. With the sign -1 it takes the host out.
func (w *weight) countHost(h *cluster.Host, sign int) {
	const vectors, labelBytes = 5, 48
	bytes := hostBytes + len(h.ID) + amountBytes*(vectors*len(h.Capacity)+len(h.Power)+2*h.Cards)
	for _, label := range h.Labels {
		bytes += labelBytes + len(label.Key) + len(label.Value)
	}
	if h.Restrictions != nil || h.Queue != nil || h.Online != nil {
		bytes += memory.Behind(h.Restrictions) + memory.Behind(h.Queue) + memory.Behind(h.Online)
	}
	w.hosts += sign * bytes
}

// bytes is about how much memory the cluster holds.
func (c *Cluster) bytes() int {
	// A watch has Kubernetes' objects too, and a round of repacking makes a copy of it all.
	const watchedTimes = 3
	bytes := c.weight.hosts + c.weight.tasks + c.book.Bytes()
	if c.watched {
		return watchedTimes * bytes
	}
	return bytes
}

// CopyBytes is about how much memory it takes to copy the cluster's state.
func (c *Cluster) CopyBytes() (bytes int) {
	const perHost, perTask, watchedPerTask = 1000, 100, 600
	c.read(func() {
		bytes = (perHost+2*amountBytes*len(c.state.Resources))*len(c.hosts) + perTask*len(c.tasks)
		if c.watched { // its tasks are made again, from Kubernetes' objects
			bytes += watchedPerTask * len(c.tasks)
		}
	})
	return bytes
}

// claim has the cluster hold so many bytes until its transaction ends. A watch cannot be refused.
func (c *Cluster) claim(bytes int) error {
	if c.watched {
		return nil
	}
	return c.holding.Resize(bytes)
}

// settleMemory ends a transaction. A State keeps the memory of the hosts that have left, so it is made again once
// they are many.
func (c *Cluster) settleMemory() {
	const tolerated = 1000
	if vacant := c.state.Slots() - len(c.hosts); vacant > len(c.hosts)/2+tolerated {
		c.ledger = c.renamed(c.state.Resources)
	}
	c.holding.Insist(c.bytes())
}

// close gives back the memory of a cluster that is no longer kept.
func (c *Cluster) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.holding.Close()
}
