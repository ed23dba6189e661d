package clusters

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/lifetime"
	"github.com/berth/berth/serve/fault"
	"github.com/berth/berth/serve/memory"
	"github.com/berth/berth/serve/metrics"
)

// Cluster is one cluster's state. It is safe for concurrent use.
type Cluster struct {
	registry *Registry
	name     string
	watched  bool

	mu sync.Mutex
	*ledger
	book    lifetime.Book
	clock   clock
	holding memory.Holding
	// updated is when the state was last known to be right, and heard is that moment by the server's clock.
	updated float64
	heard   time.Time
	// changes numbers the calls of Apply.
	changes uint64
	// outcomes has how each piece of advice ended in the open transaction. They are counted if it commits.
	outcomes []string
	// saved has the workloads whose history the open transaction can put back.
	saved map[string]bool
	// offered is the memory of a request's Offered.
	offered []cluster.HostIndex
}

func (r *Registry) newCluster(name string) *Cluster {
	now := r.config.Now()
	return &Cluster{
		registry: r,
		name:     strings.Clone(name),
		clock:    clock{epoch: now},
		heard:    now,
		holding:  memory.Holding{Budget: r.config.Memory},
		ledger:   newLedger(nil, 0, 0),
	}
}

// Watched reports whether the cluster follows a watch, and cannot be changed by hand.
func (c *Cluster) Watched() bool { return c.watched }

func (c *Cluster) errWatched() error {
	return fault.Conflict("cluster %q follows a watch on Kubernetes, and cannot be changed by hand", c.name)
}

// transact calls work with the cluster locked and its clock set. Unless work returns true, all that it changed is
// taken back, and so it is if work panics.
func (c *Cluster) transact(work func() (commit bool)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.followServer()
	c.expire()

	first, committed := c.ledger, false
	first.begin()
	defer func() {
		if !committed {
			first.rewind()
		}
		c.outcomes = c.outcomes[:0]
		c.saved = nil
		c.settleMemory()
	}()
	if work() {
		c.commit()
		committed = true
		for _, outcome := range c.outcomes {
			c.registry.metrics.Advice.WithLabelValues(outcome).Inc()
		}
	}
}

// read is transact for work that changes nothing.
func (c *Cluster) read(work func()) {
	c.transact(func() bool {
		work()
		return false
	})
}

// expire lets old advice lapse by the server's clock. It is no part of a transaction, since that time has passed
// whatever comes of the transaction.
func (c *Cluster) expire() {
	const tolerated = 1000
	if len(c.holds) > 2*c.held+tolerated { // most has ended, behind some that has not
		c.holds = slices.Collect(c.advice)
	}
	for len(c.holds) > 0 {
		t := c.holds[0]
		if c.tasks[t.ID] == t {
			if t.expires > c.state.Now {
				return
			}
			c.remove(t)
			c.registry.metrics.Advice.WithLabelValues(metrics.Expired).Inc()
		}
		c.holds[0] = nil
		c.holds = c.holds[1:]
	}
}

// touch records that the state is right at this moment.
func (c *Cluster) touch() {
	updated, heard := c.updated, c.heard
	c.updated = c.state.Now
	c.heard = c.registry.config.Now()
	c.state.OnRewind(func() {
		c.updated = updated
		c.heard = heard
	})
}

// abandoned reports whether a registered cluster has gone too long without a change. It goes by the server's clock,
// since a caller's stops when the caller does.
func (c *Cluster) abandoned() (is bool) {
	config := &c.registry.config
	c.read(func() { is = !c.watched && config.Now().Sub(c.heard) > config.MaxAge })
	return is
}

// freshAt takes the cluster to a request's time, and refuses it if it has gone too long without a change by then.
func (c *Cluster) freshAt(now cluster.Optional) error {
	if err := c.advance(now); err != nil {
		return err
	}
	if age, limit := c.state.Now-c.updated, c.registry.config.MaxAge; age > limit.Seconds() {
		return fault.Conflict("cluster %q last changed %.0f s ago, past the limit of %s (max-cluster-age): "+
			"send a PATCH, even an empty one", c.name, age, limit)
	}
	return nil
}

// learn adds the names of resources that are new to the cluster, up to a limit. Every vector then grows, so this is
// the one change for which the State is made again.
func (c *Cluster) learn(names []string) error {
	isNew := func(name string) bool { return !slices.Contains(c.state.Resources, name) }
	if !slices.ContainsFunc(names, isNew) {
		return nil
	}
	all, err := c.resourcesWith(names)
	if err != nil {
		return err
	}
	if err := c.claim(2 * c.bytes()); err != nil {
		return err
	}
	before, after := c.ledger, c.renamed(all)
	after.begin()
	before.state.OnRewind(func() {
		after.rewind() // for what is kept outside the ledger, such as the book
		c.ledger = before
	})
	c.ledger = after
	return nil
}

// resourcesWith returns the cluster's resources and some more, in order.
func (c *Cluster) resourcesWith(names []string) ([]string, error) {
	all := slices.Concat(c.state.Resources, names)
	slices.Sort(all)
	all = slices.Compact(all)
	limit := c.registry.limits.Resources
	if c.watched {
		limit = cluster.MaxResources
	}
	if len(all) > limit {
		return nil, fault.Unprocessable("cluster %q would have %d resource names, past the limit of %d (max-resources)",
			c.name, len(all), limit)
	}
	for i := range all {
		all[i] = strings.Clone(all[i])
	}
	return all, nil
}

// renaming returns the way from vectors of some resources to the cluster's. It drops those that the cluster lacks.
func (c *Cluster) renaming(names []string) cluster.Renaming {
	return cluster.NewRenaming(names, c.state.Resources)
}
