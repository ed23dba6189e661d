package plan

import (
	"cmp"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cost"
)

// successors is the empty hosts that could each take over all the tasks of a dearer one.
type successors struct {
	// byCost has the hosts of each kind, the cheapest kind first.
	byCost [][]cluster.HostIndex
}

// listSuccessors finds none where costs are only estimates, since a smaller host may then be no cheaper at all.
func (c *successors) listSuccessors(d *draft) {
	const mostKinds = 256
	s := d.state
	c.byCost = nil
	if d.Goal.Basis == cost.Estimate {
		return
	}
	byKind := make([][]cluster.HostIndex, s.Kinds())
	for _, h := range s.Hosts() {
		if s.Empty(h) && !d.closed[h] && !s.Host(h).Unschedulable {
			byKind[s.Kind(h)] = append(byKind[s.Kind(h)], h)
		}
	}
	c.byCost = slices.DeleteFunc(byKind, func(hosts []cluster.HostIndex) bool { return hosts == nil })
	slices.SortFunc(c.byCost, func(a, b []cluster.HostIndex) int {
		costA, costB := d.Goal.Typical(s.Host(a[0])), d.Goal.Typical(s.Host(b[0]))
		return cmp.Or(cmp.Compare(costA, costB), s.Rank(a[0])-s.Rank(b[0]))
	})
	c.byCost = c.byCost[:min(len(c.byCost), mostKinds)]
}

// kindFor returns the place in byCost of the cheapest kind that is large enough for a host's load, or -1.
func (c *successors) kindFor(s *cluster.State, h cluster.HostIndex) int {
	return slices.IndexFunc(c.byCost, func(hosts []cluster.HostIndex) bool {
		if len(hosts) == 0 {
			return false
		}
		for r, capacity := range s.Host(hosts[0]).Capacity {
			if s.Used(h, r) > capacity {
				return false
			}
		}
		return true
	})
}

// savingByReplacing is for an hour. It is not above zero if no empty host is both large enough and cheaper.
func (c *successors) savingByReplacing(d *draft, h cluster.HostIndex) float64 {
	kind := c.kindFor(d.state, h)
	if kind < 0 {
		return 0
	}
	return d.Goal.Typical(d.state.Host(h)) - d.Goal.Typical(d.state.Host(c.byCost[kind][0]))
}

// replace moves all of a host's tasks to one of its successors, or else changes nothing.
func (c *successors) replace(d *draft, h cluster.HostIndex) bool {
	const mostTried = 64
	kind, tasks := c.kindFor(d.state, h), d.largestFirst(h)
	hosts := c.byCost[kind]
	for i, to := range hosts[:min(len(hosts), mostTried)] {
		before, watts := d.mark(), d.watts(h)
		moves := make([]Move, len(tasks))
		for j, t := range tasks {
			moves[j] = Move{Task: t.Task, From: h, To: to}
		}
		if d.makeWhatFits(moves) == nil && (d.MinGainWatts == 0 || watts-d.watts(to) >= d.MinGainWatts) {
			c.byCost[kind] = slices.Delete(hosts, i, i+1)
			return true
		}
		d.rewind(before)
	}
	return false
}
