// Package plan makes migration plans: it relieves overloaded hosts and empties whole hosts, with a
// policy ranking the choices. The simulator and the server both plan with it.
package plan

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
)

// Options are the rules that hold whatever the policy says.
type Options struct {
	// MaxMoves is the move budget.
	MaxMoves int
	// MinGainWatts is the least that emptying a host must save.
	MinGainWatts float64
	// Headroom is the share of each resource that a move must leave unrequested on its target.
	Headroom float64
	// Overload is the share of capacity above which measured use is an overload.
	Overload float64
	// Drain lists hosts to empty whatever it saves. They take no tasks.
	Drain []int
	// Direct forbids moves that only make room for others, for callers that cannot choose the target.
	Direct bool
	// Explain asks why each host stays on.
	Explain bool
}

// Move is one step of a plan. From is -1 for a task that was not running.
type Move struct {
	Task     *cluster.Task
	From, To int
}

// Plan is ordered moves, each feasible at its turn.
type Plan struct {
	Moves []Move
	// Freed lists the hosts that the plan empties, and Started the empty ones that it uses.
	Freed, Started []int
	// Overloaded lists the hosts whose measured use is still too high afterwards.
	Overloaded []int
	WattsSaved float64
	// Stays says why each host in use afterwards is, if Options.Explain is set.
	Stays map[int]string
}

// Planner plans by one policy. It reuses its buffers, and is not safe for concurrent use.
type Planner struct {
	Policy decide.Policy
	Options

	ctx   context.Context
	state *cluster.State
	err   error // the first fault; after it no search succeeds
	moves []Move
	stays map[int]string
	// arrivals counts the moves that start a task, which the budget does not.
	arrivals int
	closed   []bool // hosts that take no tasks
	// profiled is true if tasks have histories. Only then may the policy refuse or call for a move.
	profiled bool
	search
	ranking, check decide.Decision
}

// maxPasses ends a plan that a policy would never let settle.
const maxPasses = 24

// Plan starts what it can of the arrivals, and moves running tasks. It repeats until a pass finds
// nothing to do, so a plan for the state that it leaves is empty. It leaves s as it is.
func (p *Planner) Plan(ctx context.Context, s *cluster.State, arrivals []*cluster.Task) (*Plan, error) {
	s.Measure(arrivals)
	p.ctx, p.state, p.err, p.moves, p.arrivals, p.stays = ctx, s, nil, p.moves[:0], 0, nil
	p.closed = cluster.Resize(p.closed, len(s.Hosts))
	clear(p.closed)
	for _, host := range p.Drain {
		p.closed[host] = true
	}
	p.profiled = slices.ContainsFunc(arrivals, func(t *cluster.Task) bool { return len(t.History) > 0 })
	for i := range s.Hosts {
		p.profiled = p.profiled || s.Hosts[i].Profiled()
		for j := 0; s.HasCards() && j < len(s.Hosts[i].Tasks); j++ {
			if t := s.Hosts[i].Tasks[j]; t.Request[s.GPU] > 0 && t.Pinned == "" {
				t.Pinned = "uses a GPU, and a move cannot name its new card"
			}
		}
	}
	if p.Explain {
		p.stays = map[int]string{}
	}
	defer p.undo(0)
	if decide.TraitsOf(p.Policy).Assigns {
		p.assign(arrivals)
	} else {
		for pass, before := 0, -1; pass < maxPasses && len(p.moves) > before && p.err == nil; pass++ {
			order, wanted := p.rank()
			if pass == 0 {
				p.start(arrivals)
			}
			before = len(p.moves)
			p.relieve()
			p.drainAll(order, wanted)
		}
	}
	if p.err != nil {
		return nil, p.err
	}
	return p.summarise(), nil
}

// start places new tasks, the largest first.
func (p *Planner) start(arrivals []*cluster.Task) {
	for _, t := range p.largestFirst(arrivals) {
		if to := p.target(t, -1, true); to >= 0 {
			p.apply(Move{t, -1, to})
		}
	}
}

// largestFirst sorts a copy of tasks by their dominant share, and then by ID.
func (p *Planner) largestFirst(tasks []*cluster.Task) []*cluster.Task {
	type sized struct {
		*cluster.Task
		size float64
	}
	list := make([]sized, len(tasks))
	for i, t := range tasks {
		list[i] = sized{t, p.size(t)}
	}
	slices.SortFunc(list, func(a, b sized) int {
		if a.size != b.size {
			return cmp.Compare(b.size, a.size)
		}
		return strings.Compare(a.ID, b.ID)
	})
	sorted := make([]*cluster.Task, len(tasks))
	for i := range list {
		sorted[i] = list[i].Task
	}
	return sorted
}

func (p *Planner) size(t *cluster.Task) (share float64) {
	for r, use := range t.Use() {
		if s := float64(max(use, t.Request[r])) / float64(max(p.state.Largest(r), 1)); s > share {
			share = s
		}
	}
	return share
}

// budget is the moves left.
func (p *Planner) budget() int { return p.MaxMoves - (len(p.moves) - p.arrivals) }

func (p *Planner) apply(m Move) {
	if m.From >= 0 {
		p.state.Remove(m.Task, m.From)
		spend(m.Task, 1)
	} else {
		p.arrivals++
	}
	p.state.Add(m.Task, m.To)
	p.moves = append(p.moves, m)
}

func spend(t *cluster.Task, moves int) {
	if t.Budget != nil {
		t.Budget.Left -= moves
	}
}

// spent reports whether a task's budget allows no further move.
func spent(t *cluster.Task) bool { return t.Budget != nil && t.Budget.Left <= 0 }

// undo takes back every move after the first n.
func (p *Planner) undo(n int) {
	for _, m := range slices.Backward(p.moves[n:]) {
		if p.state.Remove(m.Task, m.To); m.From >= 0 {
			p.state.Add(m.Task, m.From)
			spend(m.Task, -1)
		} else {
			p.arrivals--
		}
	}
	p.moves = p.moves[:n]
}

// scores asks the policy, and returns nil after a fault.
func (p *Planner) scores(d *decide.Decision) (scores []float32) {
	if p.err == nil {
		p.err = p.ctx.Err()
	}
	if p.err == nil {
		scores, p.err = d.Scores(p.ctx, p.Policy)
	}
	return scores
}
