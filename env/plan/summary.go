package plan

import (
	"slices"

	"github.com/berth/berth/env/cluster"
)

// finish describes the moves made.
func (d *draft) finish() (*Plan, error) {
	if d.err != nil {
		return nil, d.err
	}
	s, plan := d.state, &Plan{Moves: slices.Clone(d.moves), Stays: d.stays}
	on := make([]bool, s.Slots())
	for _, h := range s.Hosts() {
		on[h] = !s.Empty(h)
		if !on[h] {
			delete(plan.Stays, h)
			continue
		}
		plan.WattsSaved -= d.watts(h)
		if d.overused(h) {
			plan.Overloaded = append(plan.Overloaded, h)
		}
		if plan.Stays[h] == "" {
			d.stay(h, func() string { return "the policy gives it tasks" })
		}
	}
	costAfter := d.Goal.Fleet(s)

	d.rewind(d.origin)
	plan.Saving = d.Goal.Fleet(s) - costAfter
	for _, h := range s.Hosts() {
		plan.WattsSaved += d.watts(h)
		if wasOn := !s.Empty(h); wasOn && !on[h] {
			plan.Freed = append(plan.Freed, h)
		} else if !wasOn && on[h] {
			plan.Started = append(plan.Started, h)
		}
	}
	if len(plan.Moves) == 0 {
		plan.WattsSaved = 0 // exactly, with no error from rounding
	}
	if direct := shorten(plan.Moves); len(direct) < len(plan.Moves) && d.replay(direct) {
		plan.Moves = slices.Clone(d.moves)
	}
	return plan, nil
}

// shorten joins each task's moves into one, at the turn of its last.
func shorten(moves []Move) (direct []Move) {
	type route struct {
		from cluster.HostIndex
		last int
	}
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
			direct = append(direct, Move{Task: m.Task, From: r.from, To: m.To})
		}
	}
	return direct
}

// replay makes moves, putting off those that have no room yet. It reports whether all of them found some.
func (d *draft) replay(moves []Move) bool {
	for len(moves) > 0 {
		var later []Move
		for _, m := range moves {
			d.aim(m.Task, m.From)
			if d.room(m.To) {
				d.apply(m)
			} else {
				later = append(later, m)
			}
		}
		if len(later) == len(moves) {
			return false
		}
		moves = later
	}
	return true
}
