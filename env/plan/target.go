package plan

import (
	"math"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
)

// targets is where tasks may go. A search of it takes a time that does not grow with the fleet, while room is common.
type targets struct {
	// pool is all the targets, and pools has the part of them that each task may use.
	pool
	pools *pools
	// shutOut counts, for each family, the scans in a row in which many hosts had room and all refused its task.
	// It is nil if no scan may be cut short.
	shutOut map[family]int
}

// family is the tasks that the rules cannot tell apart, such as the replicas of a service.
type family struct {
	constraints *cluster.Constraints
	workload    string
}

func familyOf(t *cluster.Task) family { return family{t.Constraints, t.Workload} }

// looksBriefly reports whether so many tasks of a family have found no host that the next is not offered every one.
func (t *targets) looksBriefly(task *cluster.Task) bool {
	return t.shutOut[familyOf(task)] >= maxFailures
}

const (
	// A policy is offered so many hosts at a time, and more where some may be too risky.
	// One that pays for moves is offered most, since it makes few.
	window, riskyWindow, payingWindow = 24, 96, 256
	maxWindows                        = 4
	// lookBack is how far the cursor stays behind the first host with room.
	lookBack = 128
	// hastyScan is how many hosts a hasty scan looks at, unless none of them has room.
	hastyScan = 512
	// manyRefusals ends a brief scan.
	manyRefusals = 256
)

// scan is one search of a pool. It starts at the pool's cursor, and wraps around.
type scan struct {
	pool  *pool
	start int
	// looked counts the hosts so far, refused those that had room and still could not take the task, and offered those
	// that could.
	looked, refused, offered int
	mostRefused              int
}

// moveCursor has the next scan start shortly before the first host that had room. The cursor goes back only after a
// very long scan, when the last room of a large fleet lies behind it.
func (s *scan) moveCursor(first int) {
	earliest := s.start
	if s.looked > maxScanned {
		earliest = 0
	}
	s.pool.cursor = max(earliest, first-lookBack)
}

// targetInUse returns the best host in use for a task that leaves another, or NoHost.
func (g *greedy) targetInUse(t *cluster.Task, from cluster.HostIndex) cluster.HostIndex {
	g.aim(t, from)
	if g.stopped() {
		return cluster.NoHost
	}
	pool := g.aimedPool()
	scan := scan{pool: pool, start: pool.cursor, mostRefused: math.MaxInt}
	if g.looksBriefly(t) {
		scan.mostRefused = manyRefusals
	}
	for range maxWindows {
		decision := g.newPlacement(t, from)
		g.offerMore(decision, &scan, from)
		if h := g.bestSafe(decision); h != cluster.NoHost {
			delete(g.shutOut, familyOf(t))
			return h
		}
	}
	if g.shutOut != nil && scan.offered == 0 && scan.refused >= manyRefusals {
		g.shutOut[familyOf(t)]++
	}
	return cluster.NoHost
}

// offerMore goes on with a scan for the aimed task, until the decision has enough hosts.
func (g *greedy) offerMore(decision *decide.Decision, scan *scan, from cluster.HostIndex) {
	t, hosts, size := g.aimed, scan.pool.hosts, g.windowSize()
	for ; scan.looked < len(hosts) && len(decision.Actions) < g.enough(size, scan.looked); scan.looked++ {
		at := scan.start + scan.looked
		if at >= len(hosts) {
			at -= len(hosts)
		}
		h := hosts[at]
		if !t.Request.Within(g.state.Free(h)) || h == from || g.state.Empty(h) {
			continue
		}
		if scan.refused >= scan.mostRefused {
			return
		}
		if !g.welcomes(h) {
			scan.refused++
			continue
		}
		if scan.offered == 0 {
			scan.moveCursor(at)
		}
		scan.offered++
		decision.Offer(cluster.Place, t, h)
	}
}

func (g *greedy) windowSize() int {
	switch {
	case g.risk.applies():
		return riskyWindow
	case g.pays:
		return payingWindow
	}
	return window
}

// newPlacement returns an empty decision on where a task goes.
func (g *greedy) newPlacement(t *cluster.Task, from cluster.HostIndex) *decide.Decision {
	decision := g.newDecision(&g.offered)
	if g.pays && from != cluster.NoHost {
		decision.Moving = g.state.Record(t, from)
	}
	return decision
}

// enough is how many targets end a scan that has looked at so many hosts.
func (g *greedy) enough(usually, scanned int) int {
	if g.hasty && scanned >= hastyScan {
		return 1
	}
	return usually
}

// anyTarget is targetInUse, and failing that the best empty host.
func (g *greedy) anyTarget(t *cluster.Task, from cluster.HostIndex) cluster.HostIndex {
	if h := g.targetInUse(t, from); h != cluster.NoHost {
		return h
	}
	// A host that is being drained must not stand for the empty ones that are like it.
	decision := g.newPlacement(t, from)
	for _, a := range g.filter.Feasible(decision.Actions, len(g.Drain) == 0) {
		if g.state.Empty(a.Host) && g.room(a.Host) {
			decision.Offer(cluster.Place, t, a.Host)
		}
	}
	scores := g.scores(decision)
	if len(scores) == 0 {
		return cluster.NoHost
	}
	h := decision.Actions[decide.Best(scores)].Host
	g.addTarget(h)
	return h
}

// bestSafe returns the policy's favourite among the hosts that are not at risk, or NoHost.
func (g *greedy) bestSafe(decision *decide.Decision) cluster.HostIndex {
	if len(decision.Actions) == 1 && !g.risk.applies() {
		return decision.Actions[0].Host
	}
	for i := range descending(g.scores(decision)) {
		a := decision.Actions[i]
		if g.risk.risky(decision, i) {
			break
		}
		// A host that would then count as overloaded would only send a task back.
		if !g.atRisk(a.Host, a.Task) {
			return a.Host
		}
	}
	return cluster.NoHost
}

// descending yields the indexes of scores from the highest, the earliest of equals first. Callers mostly want only
// the first, so it sorts only after that.
func descending(scores []float32) func(yield func(int) bool) {
	return func(yield func(int) bool) {
		if len(scores) == 0 {
			return
		}
		if !yield(decide.Best(scores)) {
			return
		}
		// Each key has a score above its index, since plain integers sort several times faster than pairs.
		keys := make([]uint64, 0, riskyWindow)
		for i, score := range scores {
			keys = append(keys, uint64(sortable(-score))<<32|uint64(i))
		}
		slices.Sort(keys)
		for _, key := range keys[1:] {
			if !yield(int(uint32(key))) {
				return
			}
		}
	}
}

// sortable returns integers that are in the same order as the numbers.
func sortable(number float32) uint32 {
	const sign = 1 << 31
	if number >= 0 {
		return math.Float32bits(number) | sign // −0 and 0 become the same
	}
	return ^math.Float32bits(number)
}
