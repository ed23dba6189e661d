package plan

import (
	"slices"

	"github.com/berth/berth/env/cluster"
)

// pool is hosts in use that may take some tasks, the ones most worth keeping first.
type pool struct {
	hosts []cluster.HostIndex
	// cursor is where a scan of them starts. The hosts before it are nearly full.
	cursor int
}

// pools gives each task only the targets that its selectors and tolerations leave it, so that the time to find one
// does not grow with the rest of the fleet. In its maps, nil stands for all the targets.
type pools struct {
	byConstraints map[*cluster.Constraints]*pool
	byHostRules   map[string]*pool
	// placeOf is by host: its place among all the targets, counted from 1.
	placeOf []int32
	// looksLeft bounds the hosts that are looked at to make pools, and so their memory too.
	looksLeft int
}

// newPools returns nil for so few targets that a scan of them all is quick.
func newPools(targets []cluster.HostIndex, slots int) *pools {
	const fewestTargets, looksAtEach = 256, 64
	if len(targets) <= fewestTargets {
		return nil
	}
	p := &pools{
		byConstraints: map[*cluster.Constraints]*pool{},
		byHostRules:   map[string]*pool{},
		placeOf:       make([]int32, slots),
		looksLeft:     looksAtEach * len(targets),
	}
	for i, h := range targets {
		p.placeOf[h] = int32(i + 1)
	}
	return p
}

// aimedPool returns the targets of the aimed task.
func (g *greedy) aimedPool() *pool {
	p := g.pools
	if p == nil {
		return &g.pool
	}
	own, known := p.byConstraints[g.aimed.Constraints]
	if !known {
		own = p.find(&g.filter, len(g.hosts))
		p.byConstraints[g.aimed.Constraints] = own
	}
	if own == nil {
		return &g.pool
	}
	return own
}

// find returns the pool of a filter's task, or nil if that would have all of so many targets.
func (p *pools) find(filter *cluster.Filter, targets int) *pool {
	rules := filter.HostRules()
	if found, known := p.byHostRules[rules]; known || p.looksLeft <= 0 {
		return found
	}
	hosts := slices.Clone(filter.MaySuit())
	p.looksLeft -= len(hosts)
	ruledOut := func(h cluster.HostIndex) bool { return p.placeOf[h] == 0 || !filter.MayEverUse(h) }
	hosts = slices.DeleteFunc(hosts, ruledOut)
	slices.SortFunc(hosts, func(a, b cluster.HostIndex) int { return int(p.placeOf[a] - p.placeOf[b]) })
	hosts = slices.Compact(hosts)
	var found *pool
	if len(hosts) < targets {
		found = &pool{hosts: hosts}
	}
	p.byHostRules[rules] = found
	return found
}

// addTarget lists a host that has been started. It joins every pool, since a scan checks each host in any case.
func (t *targets) addTarget(h cluster.HostIndex) {
	t.hosts = append(t.hosts, h)
	if t.pools == nil {
		return
	}
	t.pools.placeOf[h] = int32(len(t.hosts))
	for _, other := range t.pools.byHostRules {
		if other != nil {
			other.hosts = append(other.hosts, h)
		}
	}
}
