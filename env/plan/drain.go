package plan

import (
	"fmt"
	"math"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cost"
	"github.com/berth/berth/env/decide"
)

// effort is how hard to try to empty a host.
type effort uint8

const (
	// direct moves only the host's own tasks, to hosts in use.
	direct effort = iota
	// thorough also moves other tasks out of their way.
	thorough
	// forced also starts empty hosts, and takes no account of the saving.
	forced
)

// maxFailures is how many hosts in a row may resist before a pass stops making room for tasks.
const maxFailures = 12

func (g *greedy) drainAll(order []ranked) {
	for _, h := range g.Drain {
		g.drain(h, forced)
	}
	failures, patience := 0, g.patience()
	for _, r := range order {
		try := thorough
		if !g.makesRoom || failures >= maxFailures {
			try = direct
		}
		switch {
		case g.closed[r.host] || g.err != nil:
		case r.risky:
			g.stay(r.host, func() string {
				return "the policy expects that emptying it would overload other hosts, or not pay"
			})
		case failures >= patience && g.freeable(r.host):
			g.stay(r.host, func() string {
				return fmt.Sprintf("it was not tried, since %d hosts in a row could not be emptied", patience)
			})
		case g.drain(r.host, try):
			failures = 0
		case g.freeable(r.host):
			failures++
		}
	}
}

// patience is how many hosts in a row may resist before a pass ends. Where use varies, each asks a model about hundreds
// of targets, which on a large fleet would be most of the work. A heuristic tries every host, as it was published.
func (g *greedy) patience() int {
	const largeFleet, mostResisting = 1000, 128
	_, isModel := decide.As[*decide.Model](g.policy)
	if isModel && g.risk.applies() && len(g.state.Hosts()) > largeFleet {
		return mostResisting
	}
	return math.MaxInt
}

// drain empties a host, or else changes nothing.
func (g *greedy) drain(h cluster.HostIndex, try effort) bool {
	if g.state.Empty(h) {
		return true
	}
	why := g.obstacle(h, try)
	if why == nil {
		before := g.mark()
		g.closed[h] = true
		why = g.moveAllOff(h, try)
		g.closed[h] = try == forced
		if why != nil {
			g.rewind(before)
		}
	}
	if why != nil {
		g.stay(h, why)
	}
	return why == nil
}

// moveAllOff returns nil if it has emptied the host to good effect. Otherwise it returns the wording of what went
// wrong, for use once the moves have been taken back.
func (g *greedy) moveAllOff(h cluster.HostIndex, try effort) (why func() string) {
	firstMove, gain := len(g.moves), 0.0
	for _, t := range g.largestFirst(h) {
		to := g.homeFor(t.Task, h, try)
		if to == cluster.NoHost {
			moved := len(g.moves) - firstMove
			return func() string { return g.homeless(t.Task, h, moved) }
		}
		gain += g.watts(h) + g.watts(to)
		g.apply(Move{Task: t.Task, From: h, To: to})
		gain -= g.watts(h) + g.watts(to)
	}
	// Unless a gain was asked for, watts keep a host on only if it states them and they are what the plan lowers.
	wattsCount := g.MinGainWatts > 0 || g.Goal.Basis == cost.Watts && g.state.Host(h).Power != nil
	if try != forced && wattsCount && gain < g.MinGainWatts {
		return func() string {
			return fmt.Sprintf("emptying it would save %.1f W, below the minimum gain of %g W", gain, g.MinGainWatts)
		}
	}
	return nil
}

// homeFor finds the target of a task whose host is being emptied, or NoHost.
func (g *greedy) homeFor(t *cluster.Task, from cluster.HostIndex, try effort) (to cluster.HostIndex) {
	if try == forced {
		to = g.anyTarget(t, from)
	} else {
		to = g.targetInUse(t, from)
	}
	remaining := len(g.state.Tasks(from))
	if to == cluster.NoHost && try != direct && !g.Direct && g.movesLeft() > remaining {
		return g.makeRoom(t, from, remaining)
	}
	return to
}

// obstacle returns the wording of what rules out emptying a host before any search, or nil.
func (g *greedy) obstacle(h cluster.HostIndex, try effort) (why func() string) {
	s, tasks := g.state, len(g.state.Tasks(h))
	switch {
	case g.hasPinned(h):
		return func() string {
			stuck := slices.DeleteFunc(g.largestFirst(h), func(t sized) bool { return !t.pinned })
			return fmt.Sprintf("task %q %s (%d of its %d tasks cannot move)",
				stuck[0].ID, g.pin(s.Record(stuck[0].Task, h), s.Host(h)), len(stuck), tasks)
		}
	case s.HasUnlisted(h):
		return func() string {
			return "more is used than its tasks request, and load that is not listed cannot be moved"
		}
	case tasks > g.movesLeft():
		return func() string {
			return fmt.Sprintf("emptying it takes %d moves, and the budget has %d left", tasks, g.movesLeft())
		}
	case try == forced:
		return nil
	}
	if r := g.shortage(h); r >= 0 {
		return func() string { return g.lackOfRoom(h, r) }
	}
	return nil
}

// shortage returns a resource of which a host's tasks request more than all the other hosts in use have free, or -1.
func (g *greedy) shortage(h cluster.HostIndex) int {
	for r := range g.state.Resources {
		if float64(g.state.Used(h, r)) > g.freeElsewhere(h, r) {
			return r
		}
	}
	return -1
}

func (g *greedy) freeElsewhere(h cluster.HostIndex, resource int) float64 {
	return g.state.FreeInUse(resource) - float64(max(g.state.Free(h)[resource], 0))
}

func (g *greedy) lackOfRoom(h cluster.HostIndex, resource int) string {
	return fmt.Sprintf("its tasks request %s %s, and the other hosts in use have %s free",
		cluster.FormatAmount(g.state.Used(h, resource)), g.state.Resources[resource],
		cluster.FormatAmount(int64(g.freeElsewhere(h, resource))))
}

func (g *greedy) homeless(t *cluster.Task, from cluster.HostIndex, moved int) string {
	var asks []string
	for r, amount := range t.Request {
		if amount > 0 {
			asks = append(asks, cluster.FormatAmount(amount)+" "+g.state.Resources[r])
		}
	}
	why := fmt.Sprintf("no other host in use can take task %q %v within its room, constraints and margins", t.ID, asks)
	if g.looksBriefly(t) {
		why = fmt.Sprintf("no other host was found for task %q %v among up to %d that have room, "+
			"and none at all for others like it", t.ID, asks, manyRefusals)
	}
	if moved > 0 {
		return why + fmt.Sprintf(", after %d other moves", moved)
	}
	return why + g.barringRule(t, from)
}

// barringRule gives the reason of the first host in use that has room for a task and that one of its rules bars.
func (g *greedy) barringRule(t *cluster.Task, from cluster.HostIndex) string {
	s := g.state
	g.aim(t, from)
	for _, h := range g.hosts[:min(len(g.hosts), maxScanned)] {
		if h == from || s.Empty(h) || !t.Request.Within(s.Free(h)) {
			continue
		}
		if cause := g.filter.Check(h).Cause; cause > cluster.Crowded {
			return fmt.Sprintf("; on %q, %s", s.Host(h).ID, g.filter.Why(h))
		} else if cause == cluster.Fits && !g.filter.NoWorse(h) {
			return fmt.Sprintf("; on %q, a soft rule or the spread floor would be less well met", s.Host(h).ID)
		}
	}
	return ""
}
