package clusters

import (
	"cmp"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cost"
	"github.com/berth/berth/serve/fault"
	"github.com/berth/berth/serve/wire"
)

// HostQuery picks the hosts of an overview.
type HostQuery struct {
	// Search is a part of the ID of a host or of one of its tasks, in any case. Empty picks all.
	Search string
	// Order is one of hostOrders. Empty means the first.
	Order string
	Most  int
}

// hostOrders is the ways to list hosts. By "emptiest", those in use come before those that are not.
var hostOrders = []string{"emptiest", "fullest", "id"}

// Overview sums the cluster up, and lists a few of its hosts. Unlike Describe, it copies nothing of the others.
func (c *Cluster) Overview(q HostQuery) (o api.Overview, err error) {
	q.Order = cmp.Or(q.Order, hostOrders[0])
	if !slices.Contains(hostOrders, q.Order) {
		return o, fault.Invalid("order: %.80q is not one of %s", q.Order, strings.Join(hostOrders, ", "))
	}
	c.read(func() {
		s := c.state
		goal := cost.Of(s)
		o = totals(s, goal)
		o.Cluster = c.summary()
		o.Stale = o.Cluster.AgeSeconds > c.registry.config.MaxAge.Seconds()
		matches := search(s, strings.ToLower(q.Search))
		sortMatches(matches, q.Order)
		o.Matching = len(matches)
		for _, m := range matches[:min(len(matches), q.Most)] {
			o.Hosts = append(o.Hosts, m.summary(s, goal))
		}
	})
	return o, nil
}

func totals(s *cluster.State, goal *cost.Objective) api.Overview {
	o := api.Overview{
		CostBasis: string(goal.Basis), HostsInUse: s.Active(), Shares: map[string]float64{}, Hosts: []api.HostSummary{},
	}
	capacity := make([]float64, len(s.Resources))
	for _, h := range s.Hosts() {
		if s.Empty(h) {
			o.IdleCostPerHour += goal.Host(s, h)
			continue
		}
		o.CostPerHour += goal.Host(s, h)
		if slices.ContainsFunc(s.Free(h), func(free int64) bool { return free < 0 }) {
			o.OverCapacity++
		}
		for r, amount := range s.Host(h).Capacity {
			capacity[r] += float64(amount)
		}
	}
	for r, name := range s.Resources {
		if capacity[r] > 0 {
			o.Shares[name] = s.TotalUsed(r) / capacity[r]
		}
	}
	if warning := goal.Warning(); warning != "" {
		o.Warnings = []string{warning}
	}
	return o
}

// match is a host that a search has found.
type match struct {
	host cluster.HostIndex
	// task is the one that it was found by, if it was not found by its own ID.
	task string
	// fullness is the highest share of a resource that is taken.
	fullness float64
	empty    bool
}

func search(s *cluster.State, part string) (matches []match) {
	has := func(id string) bool { return part == "" || strings.Contains(strings.ToLower(id), part) }
	for _, h := range s.Hosts() {
		m := match{host: h, empty: s.Empty(h)}
		if !has(s.Host(h).ID) {
			at := slices.IndexFunc(s.Tasks(h), func(t cluster.Running) bool { return has(t.ID) })
			if at < 0 {
				continue
			}
			m.task = s.Tasks(h)[at].ID
		}
		for r := range s.Resources {
			m.fullness = max(m.fullness, share(s, h, r))
		}
		matches = append(matches, m)
	}
	return matches
}

func share(s *cluster.State, h cluster.HostIndex, resource int) float64 {
	return float64(s.Used(h, resource)) / float64(max(s.Host(h).Capacity[resource], 1))
}

// sortMatches puts hosts that are in the order of their IDs into another.
func sortMatches(matches []match, order string) {
	const afterAll = 1e30
	key := func(m match) float64 {
		switch {
		case order == "id":
			return 0
		case m.empty:
			return afterAll
		case order == "fullest":
			return -m.fullness
		}
		return m.fullness
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(key(a), key(b)) })
}

func (m match) summary(s *cluster.State, goal *cost.Objective) api.HostSummary {
	host := s.Host(m.host)
	summary := api.HostSummary{
		ID:            host.ID,
		Shares:        map[string]float64{},
		TaskCount:     len(s.Tasks(m.host)),
		CostPerHour:   goal.Host(s, m.host),
		Unschedulable: host.Unschedulable,
		Found:         m.task,
	}
	for r, name := range s.Resources {
		if host.Capacity[r] > 0 {
			summary.Shares[name] = share(s, m.host, r)
		}
	}
	return summary
}

// Host describes one host and all that is on it.
func (c *Cluster) Host(id string) (detail api.HostDetail, err error) {
	c.read(func() {
		s := c.state
		h := s.Find(id)
		if h == cluster.NoHost {
			err = fault.NotFound("cluster %q has no host %.80q", c.name, id)
			return
		}
		host := s.Host(h)
		detail = api.HostDetail{
			ID: host.ID, Capacity: wire.Amounts(s.Resources, host.Capacity), Labels: map[string]string{},
			Tasks: []api.TaskSummary{},
		}
		for _, label := range host.Labels {
			detail.Labels[label.Key] = label.Value
		}
		unlisted := make(cluster.Vector, len(s.Resources))
		for r := range unlisted {
			unlisted[r] = s.Used(h, r)
			for _, t := range s.Tasks(h) {
				unlisted[r] = max(unlisted[r]-t.Request[r], 0)
			}
		}
		detail.Unlisted = wire.Amounts(s.Resources, unlisted)
		for _, t := range s.Tasks(h) {
			detail.Tasks = append(detail.Tasks, c.taskSummary(t))
		}
	})
	slices.SortFunc(detail.Tasks, func(a, b api.TaskSummary) int { return strings.Compare(a.ID, b.ID) })
	return detail, err
}

func (c *Cluster) taskSummary(t cluster.Running) api.TaskSummary {
	summary := api.TaskSummary{ID: t.ID, Request: wire.Amounts(c.state.Resources, wire.Asked(t.Task)), PinReason: t.Pin}
	if kept := c.tasks[t.ID]; kept != nil {
		summary.Held = kept.isAdvice()
	}
	if t.Born.Known {
		summary.AgeSeconds = new(c.state.Now - t.Born.Value)
	}
	return summary
}
