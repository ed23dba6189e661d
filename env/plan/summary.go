package plan

import (
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cost"
)

// finish describes the moves made.
func (d *draft) finish() (*Plan, error) {
	if d.err != nil {
		return nil, d.err
	}
	if len(d.moves) == 0 && !d.Explain && !d.state.Measured() {
		return new(Plan), nil // most plans of a simulation are like this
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
	d.settleWatts(plan)
	if d.Explain {
		plan.Bound = d.bound()
	}
	plan.Cards = d.cardsTaken(plan.Moves)
	return plan, nil
}

// cardsTaken returns the GPU cards that each move takes, or nil if no host lists any. The draft must be at its origin.
func (d *draft) cardsTaken(moves []Move) (cards []cluster.Cards) {
	if !d.state.HasCards() {
		return nil
	}
	defer d.rewind(d.mark())
	for _, m := range moves {
		d.apply(m)
		cards = append(cards, d.state.Record(m.Task, m.To).Cards)
	}
	return cards
}

// settleWatts makes a plan's watts agree with the rest of it.
func (d *draft) settleWatts(plan *Plan) {
	switch {
	case len(plan.Moves) == 0:
		plan.WattsSaved = 0 // exactly, with no error from rounding
	case d.Goal.Basis == cost.Watts:
		plan.WattsSaved = plan.Saving // so that a host with no power has one estimate, and not two
	}
}
