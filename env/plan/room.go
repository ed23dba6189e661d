package plan

import (
	"slices"

	"github.com/berth/berth/env/cluster"
)

const (
	// shortlist is how many hosts are tried when making room.
	shortlist = 48
	// maxScanned keeps the work for one task bounded on a large fleet.
	maxScanned = 2048
)

// makeRoom finds a host for a task that fits none, by moving smaller tasks out of its way. Free room that is
// scattered over many hosts, or split between resources, is gathered this way. It leaves reserved moves in the
// budget, and returns the host, or NoHost with nothing changed.
func (g *greedy) makeRoom(t *cluster.Task, from cluster.HostIndex, reserved int) cluster.HostIndex {
	s := g.state
	nearest := g.lowest(func(h cluster.HostIndex) (lack float64) {
		for r, free := range s.Free(h) {
			lack += float64(max(t.Request[r]-free, 0)) / float64(max(s.Largest(r), 1))
		}
		return lack
	})
	all := g.targets
	g.targets = targets{pool: pool{hosts: g.roomiest()}}
	defer func() { g.targets = all }()
	for _, h := range nearest {
		if g.clearWay(Move{Task: t, From: from, To: h}, reserved) {
			return h
		}
	}
	return cluster.NoHost
}

// roomiest returns where displaced tasks may go: the hosts with most room in their tightest resource, and those
// with most room in each resource.
func (g *greedy) roomiest() []cluster.HostIndex {
	s := g.state
	tightness := func(first, end int) func(cluster.HostIndex) float64 {
		return func(h cluster.HostIndex) float64 {
			room, free, perUnit := 1.0, s.Free(h), s.Shape(h).PerUnit
			for r := first; r < end; r++ {
				if perUnit[r] == 0 {
					continue
				}
				if share := float64(free[r]) / float64(s.Largest(r)); share < room {
					room = share
				}
			}
			return -room
		}
	}
	hosts := g.lowest(tightness(0, len(s.Resources)))
	for r := range s.Resources {
		hosts = append(hosts, g.lowest(tightness(r, r+1))...)
	}
	slices.SortFunc(hosts, func(a, b cluster.HostIndex) int { return s.Rank(a) - s.Rank(b) })
	return slices.Compact(hosts)
}

// lowest returns a shortlist of the open hosts in use that have the lowest keys, lowest first.
func (g *greedy) lowest(key func(cluster.HostIndex) float64) []cluster.HostIndex {
	keys, hosts := make([]float64, 0, shortlist+1), make([]cluster.HostIndex, 0, shortlist+1)
	scanned := 0
	for _, h := range slices.Backward(g.hosts) { // the last to be filled have most room
		if g.closed[h] || g.state.Empty(h) || g.state.Host(h).Unschedulable {
			continue
		}
		if k := key(h); len(keys) < shortlist || k < keys[shortlist-1] {
			at, _ := slices.BinarySearch(keys, k)
			kept := min(len(keys)+1, shortlist)
			keys = slices.Insert(keys, at, k)[:kept]
			hosts = slices.Insert(hosts, at, h)[:kept]
		}
		scanned++
		if scanned == maxScanned {
			break
		}
	}
	return hosts
}

// clearWay moves tasks off the target of a move until there is room for it, or else changes nothing.
func (g *greedy) clearWay(wanted Move, reserved int) bool {
	h, before := wanted.To, g.mark()
	for _, other := range g.largestFirst(h) {
		if !g.inTheWay(other.Task, wanted) || other.pinned {
			continue
		}
		if len(g.state.Tasks(h)) == 1 || g.movesLeft() <= reserved {
			break
		}
		to := g.targetInUse(other.Task, h)
		if to == cluster.NoHost {
			continue
		}
		g.apply(Move{Task: other.Task, From: h, To: to})
		g.aim(wanted.Task, wanted.From)
		if g.room(h) {
			return true
		}
	}
	g.rewind(before)
	return false
}

// inTheWay reports whether a task holds any of a resource that a move lacks on its target.
func (g *greedy) inTheWay(other *cluster.Task, wanted Move) bool {
	for r, free := range g.state.Free(wanted.To) {
		if wanted.Task.Request[r] > max(free, 0) && other.Request[r] > 0 {
			return true
		}
	}
	return false
}
