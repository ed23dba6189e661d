package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/berth/berth/env/cluster"
)

// rank returns the hosts in use in the order in which to empty them, and how many of the first the
// policy wants emptied. Targets are sought from the other end.
func (p *Planner) rank() (order []int32, wanted int) {
	s, d := p.state, &p.ranking
	d.Reset(s)
	for host := range s.Hosts {
		if !s.Hosts[host].Empty() {
			d.Actions = append(d.Actions, cluster.Action{Host: int32(host), Kind: cluster.Drain})
		}
	}
	scores := p.scores(d)
	order = make([]int32, len(scores))
	for i, score := range scores {
		if order[i] = int32(i); score >= 0 || !p.profiled {
			wanted++
		}
	}
	slices.SortFunc(order, func(a, b int32) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), int(b-a)) })
	for i := range order {
		order[i] = d.Actions[order[i]].Host
	}
	p.targets, p.cursor = append(p.targets[:0], order...), 0
	slices.Reverse(p.targets)
	// Hosts that must stay on in any case are filled first.
	slices.SortStableFunc(p.targets, func(a, b int32) int { return p.freeable(a) - p.freeable(b) })
	return order, wanted
}

func (p *Planner) freeable(host int32) int {
	if h := &p.state.Hosts[host]; h.Unlisted() || slices.ContainsFunc(h.Tasks, pinned) {
		return 0
	}
	return 1
}

func pinned(t *cluster.Task) bool { return t.Pinned != "" }

// maxFailures is how many hosts in a row may resist before a pass stops making room for tasks.
const maxFailures = 12

func (p *Planner) drainAll(order []int32, wanted int) {
	for _, host := range p.Drain {
		p.drain(host, true, true)
	}
	failures := 0
	for i, host := range order {
		switch {
		case p.closed[host] || p.err != nil:
		case i >= wanted:
			p.stay(int(host), func() string { return "the policy expects that emptying it would overload other hosts, or not pay" })
		case p.drain(int(host), false, !p.profiled && failures < maxFailures):
			failures = 0
		case p.freeable(host) > 0:
			failures++
		}
	}
}

func (p *Planner) stay(host int, why func() string) bool {
	if p.Explain {
		p.stays[host] = why()
	}
	return false
}

// drain empties a host, or else changes nothing.
func (p *Planner) drain(host int, forced, makeRoom bool) bool {
	s := p.state
	h := &s.Hosts[host]
	if h.Empty() {
		return true
	}
	if why := p.blocked(host, forced); why != nil {
		return p.stay(host, why)
	}
	mark, gain := len(p.moves), 0.0
	p.closed[host] = true
	defer func() { p.closed[host] = forced }()
	for _, t := range p.largestFirst(h.Tasks) {
		if spent(t) {
			p.undo(mark)
			return p.stay(host, func() string {
				return fmt.Sprintf("the disruption budget %s allows %d more moves, too few for task %q and its fellows", t.Budget.Name, max(t.Budget.Left, 0), t.ID)
			})
		}
		to := p.target(t, host, forced)
		if to < 0 && makeRoom && !p.Direct && p.budget() > len(h.Tasks) {
			to = p.makeRoom(t, len(h.Tasks))
		}
		if to < 0 {
			moved := len(p.moves) - mark
			p.undo(mark)
			return p.stay(host, func() string { return p.homeless(t, moved) })
		}
		gain += p.watts(host) + p.watts(to)
		p.apply(Move{t, host, to})
		gain -= p.watts(host) + p.watts(to)
	}
	// Watts that are only assumed do not keep a host on, unless a gain was asked for.
	if !forced && gain < p.MinGainWatts && (p.MinGainWatts > 0 || h.Power != nil) {
		p.undo(mark)
		return p.stay(host, func() string {
			return fmt.Sprintf("emptying it would save %.1f W, below the minimum gain of %g W", gain, p.MinGainWatts)
		})
	}
	return true
}

// blocked returns the wording of what rules out emptying a host before any search, or nil.
func (p *Planner) blocked(host int, forced bool) func() string {
	s := p.state
	h := &s.Hosts[host]
	switch {
	case slices.ContainsFunc(h.Tasks, pinned):
		return func() string {
			stuck := slices.DeleteFunc(p.largestFirst(h.Tasks), func(t *cluster.Task) bool { return !pinned(t) })
			return fmt.Sprintf("task %q %s (%d of its %d tasks cannot move)", stuck[0].ID, stuck[0].Pinned, len(stuck), len(h.Tasks))
		}
	case h.Unlisted():
		return func() string {
			return "more is used than its tasks request, and load that is not listed cannot be moved"
		}
	case len(h.Tasks) > p.budget():
		return func() string {
			return fmt.Sprintf("emptying it takes %d moves, and the budget has %d left", len(h.Tasks), p.budget())
		}
	}
	for r, used := range h.Used {
		if elsewhere := s.FreeInUse(r) - float64(max(s.Free(host)[r], 0)); !forced && float64(used) > elsewhere {
			return func() string {
				return fmt.Sprintf("its tasks request %s %s, and the other hosts in use have %s free",
					cluster.FormatAmount(used), s.Resources[r], cluster.FormatAmount(int64(elsewhere)))
			}
		}
	}
	return nil
}

func (p *Planner) homeless(t *cluster.Task, moved int) string {
	var asks []string
	for r, amount := range t.Request {
		if amount > 0 {
			asks = append(asks, cluster.FormatAmount(amount)+" "+p.state.Resources[r])
		}
	}
	why := fmt.Sprintf("no other host in use can take task %q %v within its room, constraints and margins", t.ID, asks)
	if moved > 0 {
		why += fmt.Sprintf(", after %d other moves", moved)
	}
	return why
}

func (p *Planner) watts(host int) float64 {
	if h := &p.state.Hosts[host]; !h.Empty() {
		return h.Power.Watts(p.state.Load(host))
	}
	return 0
}
