package repack

import (
	"cmp"
	"math"
	"slices"
)

// reinsert lifts some tasks, and puts them where they overload least: first those that can go home, and then the
// largest first. It returns false if the rules allow one of them nowhere.
func (r *repairer) reinsert(tasks []int) bool {
	homeless := func(t int) int { return count(!r.open.has(r.Tasks[t].Home)) }
	slices.SortFunc(tasks, func(a, b int) int {
		return cmp.Or(homeless(a)-homeless(b), cmp.Compare(r.bulk[b], r.bulk[a]), a-b)
	})
	for _, t := range tasks {
		r.leave(t)
	}
	placed := true
	for _, t := range tasks {
		h := noHost
		if placed {
			h = r.leastOverloaded(t, hostsInView)
		}
		if placed && h == noHost {
			h = r.leastOverloaded(t, len(r.Hosts))
		}
		placed = h != noHost
		r.arrive(t, r.hostOf[t])
		if placed && h != r.hostOf[t] {
			r.move(t, h)
		}
	}
	return placed
}

func count(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// leastOverloaded returns the allowed host on which a lifted task adds least to the penalty, of so many. Of those
// with room, it is the task's home, or else the one whose free room is most like the task in shape.
func (r *repairer) leastOverloaded(t, hosts int) int {
	best, least, size := noHost, math.Inf(1), r.Tasks[t].Size
	consider := func(h int) {
		r.work += 4
		added := r.penalty(h, size, 1) - r.penalty(h, size, 0)
		if added == 0 {
			added = -r.likeness(size, r.excess[h]) - float64(count(h == r.Tasks[t].Home))
		}
		if added < least && (h == r.hostOf[t] || r.allows(t, h)) {
			best, least = h, added
		}
	}
	for h := range r.view(hosts) {
		consider(h)
	}
	for _, h := range r.opened { // they have most of the room, and a view of a large fleet would miss them
		consider(h)
	}
	return best
}

// likeness is the cosine between a task's size and a host's free room.
func (r *repairer) likeness(size, excess []float64) float64 {
	var product, sizeSquare, freeSquare float64
	for i, scale := range r.scale {
		a, b := size[i]*scale, -excess[i]*scale
		product += a * b
		sizeSquare += a * a
		freeSquare += b * b
	}
	return product / math.Sqrt(max(sizeSquare*freeSquare, 1e-30))
}
