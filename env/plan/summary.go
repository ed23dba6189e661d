package plan

import (
	"slices"

	"github.com/berth/berth/env/cluster"
)

// summarise describes the moves made, and takes them back.
func (p *Planner) summarise() *Plan {
	s, plan := p.state, &Plan{Moves: slices.Clone(p.moves), Stays: p.stays}
	on := make([]bool, len(s.Hosts))
	for host := range s.Hosts {
		on[host] = !s.Hosts[host].Empty()
		plan.WattsSaved -= p.watts(host)
		if on[host] && p.overused(host) {
			plan.Overloaded = append(plan.Overloaded, host)
		}
		if !on[host] {
			delete(plan.Stays, host)
		} else if plan.Stays[host] == "" {
			p.stay(host, func() string { return "the policy gives it tasks" })
		}
	}
	p.undo(0)
	for host := range s.Hosts {
		plan.WattsSaved += p.watts(host)
		if was := !s.Hosts[host].Empty(); was && !on[host] {
			plan.Freed = append(plan.Freed, host)
		} else if !was && on[host] {
			plan.Started = append(plan.Started, host)
		}
	}
	if len(plan.Moves) == 0 {
		plan.WattsSaved = 0 // not a rounding error
	} else if direct := shorten(plan.Moves); len(direct) < len(plan.Moves) {
		if ordered, ok := p.order(direct); ok {
			plan.Moves = ordered
		}
	}
	return plan
}

// shorten joins each task's moves into one, at the turn of its last.
func shorten(moves []Move) (direct []Move) {
	type route struct{ from, last int }
	routes := make(map[*cluster.Task]route, len(moves))
	for i, m := range moves {
		r, seen := routes[m.Task]
		if !seen {
			r.from = m.From
		}
		routes[m.Task] = route{r.from, i}
	}
	for i, m := range moves {
		if r := routes[m.Task]; r.last == i && r.from != m.To {
			direct = append(direct, Move{m.Task, r.from, m.To})
		}
	}
	return direct
}

// order replays moves, putting off those that have no room yet. It fails if some never get any.
func (p *Planner) order(moves []Move) (ordered []Move, ok bool) {
	defer p.undo(0)
	for before := -1; len(moves) > 0 && len(p.moves) > before; {
		before = len(p.moves)
		moves = slices.DeleteFunc(moves, func(m Move) bool {
			fits := p.room(m.Task, m.To)
			if fits {
				p.apply(m)
			}
			return fits
		})
	}
	return slices.Clone(p.moves), len(moves) == 0
}
