package repack

import (
	"math"
	"slices"
)

// TrimToMix takes from each host the room that it could fill only with an unusual mix of the tasks, such as the cores
// of a large host that runs out of places for pods. A relaxation takes it that tasks are sorted perfectly among hosts.
// It would favour such a host, and tasks that come in any order would then leave that room unused.
//
// Afterwards the problem is fit only for Relax. Nothing is taken if that would leave the hosts too little room in all.
func (p *Problem) TrimToMix() {
	common, demand := p.commonResources(), p.demand()
	rooms, total := make([][]float64, len(p.Hosts)), make([]float64, len(demand))
	for h, host := range p.Hosts {
		rooms[h] = trimmed(host.Room, demand, common)
		addTo(total, rooms[h], 1)
	}
	for _, r := range common {
		if total[r] < demand[r] {
			return
		}
	}
	for h := range p.Hosts {
		p.Hosts[h].Room = rooms[h]
	}
}

// trimmed cuts a host's room in some resources, so that its share of the demand for each is not far above the least of
// those shares. A resource that it lacks altogether does not count, since the tasks that it takes need none.
func trimmed(room, demand []float64, resources []int) []float64 {
	// leeway allows for the sorting that a plan does achieve.
	const leeway = 1.3
	least := math.Inf(1)
	for _, r := range resources {
		if room[r] > 0 {
			least = min(least, room[r]/demand[r])
		}
	}
	kept := slices.Clone(room)
	for _, r := range resources {
		kept[r] = min(room[r], leeway*least*demand[r])
	}
	return kept
}
