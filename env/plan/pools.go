package plan

import (
	"slices"

	"github.com/berth/berth/env/cluster"
)

// pool is the places, among the targets, of the hosts that a selector and taints leave to some tasks. It lets a scan
// pass over the others. A nil pool stands for all the targets.
type pool []int32

// A pool is looked for once a scan has gone past longScan hosts. It is kept if it has at most so many.
const longScan, largestPool = 256, 256

// poolScan is what one scan knows of its task's pool.
type poolScan struct {
	pool   pool
	sought bool
}

// ruledOut counts the targets right after a place that the aimed task could never use.
func (g *greedy) ruledOut(scan *poolScan, at, scanned int) int {
	if scanned >= longScan && !scan.sought {
		scan.pool = g.findPool(g.aimed)
		scan.sought = true
	}
	if scan.pool == nil {
		return 0
	}
	return scan.pool.gap(at, len(g.hosts))
}

// findPool finds the pool of the aimed task, and remembers it.
func (g *greedy) findPool(t *cluster.Task) pool {
	places := pool{}
	for at, h := range g.hosts {
		if g.filter.MayEverUse(h) {
			places = append(places, int32(at))
		}
		if len(places) > largestPool {
			places = nil
			break
		}
	}
	if g.pools == nil {
		g.pools = map[*cluster.Constraints]pool{}
	}
	g.pools[t.Constraints] = places
	return places
}

// gap counts the targets between a place and the next one of the pool, in a scan that wraps around after so many.
func (p pool) gap(at, targets int) int {
	next, _ := slices.BinarySearch(p, int32(at+1))
	switch {
	case len(p) == 0:
		return targets
	case next == len(p):
		return targets - at - 1 + int(p[0])
	}
	return int(p[next]) - at - 1
}
