package plan

import (
	"cmp"
	"slices"

	"github.com/berth/berth/env/cluster"
)

// shortlist is how many hosts are tried when making room.
const shortlist = 48

// makeRoom finds a host for a task that fits none, by moving smaller tasks out of its way. Free
// room that is scattered over many hosts, or split between resources, is gathered this way.
// It leaves reserved moves in the budget, and returns the host, or -1 with nothing changed.
func (p *Planner) makeRoom(t *cluster.Task, reserved int) int {
	s := p.state
	nearest := p.least(func(host int) (lack float64) {
		for r, free := range s.Free(host) {
			lack += float64(max(t.Request[r]-free, 0)) / float64(max(s.Largest(r), 1))
		}
		return lack
	})
	// Displaced tasks go to the hosts with most room: in their tightest resource, and in each.
	var roomy []int32
	for only := -1; only < len(s.Resources); only++ {
		roomy = append(roomy, p.least(func(host int) float64 {
			room := 1.0
			for r, free := range s.Free(host) {
				if s.Hosts[host].Capacity[r] > 0 && (only < 0 || r == only) {
					room = min(room, float64(free)/float64(s.Largest(r)))
				}
			}
			return -room
		})...)
	}
	slices.Sort(roomy)
	all, cursor := p.targets, p.cursor
	p.targets, p.cursor = slices.Compact(roomy), 0
	defer func() { p.targets, p.cursor = all, cursor }()
	for _, host := range nearest {
		if p.clear(t, int(host), reserved) {
			return int(host)
		}
	}
	return -1
}

// least returns the open hosts in use with the lowest keys, lowest first.
func (p *Planner) least(key func(host int) float64) []int32 {
	const scanned = 2048 // keeps the work for one task bounded on a large fleet
	var keys []float64
	var hosts []int32
	for i, seen := 0, 0; i < len(p.targets) && seen < scanned; i++ {
		host := p.targets[len(p.targets)-1-i] // the last to be filled have most room
		if p.closed[host] || p.state.Hosts[host].Empty() || p.state.Hosts[host].Unschedulable {
			continue
		}
		seen++
		if k := key(int(host)); len(keys) < shortlist || k < keys[shortlist-1] {
			at, _ := slices.BinarySearchFunc(keys, k, cmp.Compare)
			keys, hosts = slices.Insert(keys, at, k), slices.Insert(hosts, at, host)
			keys, hosts = keys[:min(len(keys), shortlist)], hosts[:min(len(hosts), shortlist)]
		}
	}
	return hosts
}

// clear moves tasks off a host until t has room there, or else changes nothing.
func (p *Planner) clear(t *cluster.Task, host, reserved int) bool {
	s, mark := p.state, len(p.moves)
	h := &s.Hosts[host]
	for _, other := range p.largestFirst(h.Tasks) {
		helps := false
		for r, free := range s.Free(host) {
			helps = helps || t.Request[r] > free && other.Request[r] > 0
		}
		if !helps || pinned(other) || spent(other) || len(h.Tasks) == 1 || p.budget() <= reserved {
			continue
		}
		if to := p.target(other, host, false); to >= 0 {
			if p.apply(Move{other, host, to}); p.room(t, host) {
				return true
			}
		}
	}
	p.undo(mark)
	return false
}
