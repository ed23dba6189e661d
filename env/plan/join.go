package plan

import (
	"slices"

	"github.com/berth/berth/env/cluster"
)

// mostTries bounds the times that a whole plan is rehearsed for one purpose.
const mostTries = 4

// planBy has a planner's work make moves, and then takes each task that moves twice straight to its end, where the
// other moves can still be made.
func (d *draft) planBy(work func()) (*Plan, error) {
	work()
	direct := shorten(d.moves, nil)
	if len(direct) == len(d.moves) || d.err != nil {
		return d.finish()
	}
	moves, costAfter := slices.Clone(d.moves), d.Goal.Fleet(d.state)
	d.rewind(d.origin)
	costBefore := d.Goal.Fleet(d.state)
	switch blocked := d.makeWhatFits(direct); {
	case len(blocked) == 0:
	case d.Once:
		d.doWithoutDetours(work, costBefore, costAfter)
	default:
		d.keepDetours(moves, blocked)
	}
	return d.finish()
}

// keepDetours makes moves anew, with as few second moves as it can find. blocked is the direct moves that do not fit.
func (d *draft) keepDetours(moves, blocked []Move) {
	d.rewind(d.origin)
	moves = d.joinOthers(moves, blocked)
	if d.searches {
		moves = d.joinOneByOne(moves)
	}
	d.applyAll(moves)
}

// joinOthers joins the moves of all tasks but those whose direct moves are blocked, and their replicas. A rule of
// spread may leave a service only a roundabout way, and that must not keep every other service on its own.
func (d *draft) joinOthers(moves, blocked []Move) []Move {
	roundabout := map[*cluster.Constraints]bool{}
	for range mostTries {
		for _, m := range blocked {
			roundabout[m.Task.Constraints] = true
		}
		var joined []Move
		joined, blocked = d.rehearse(shorten(moves, roundabout))
		if len(blocked) == 0 {
			return joined
		}
	}
	return moves
}

// shorten joins each task's moves into one, at the turn of its last. Tasks whose constraints are in except
// keep all their moves.
func shorten(moves []Move, except map[*cluster.Constraints]bool) (direct []Move) {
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
		if except[m.Task.Constraints] {
			direct = append(direct, m)
		} else if r := routes[m.Task]; r.last == i && r.from != m.To {
			direct = append(direct, Move{Task: m.Task, From: r.from, To: m.To})
		}
	}
	return direct
}

// joinOneByOne joins those pairs of moves that it can, within a bound on its work.
func (d *draft) joinOneByOne(moves []Move) []Move {
	const mostReplayed, fewestTries = 200_000, 8
	if fewestTries*len(moves) > mostReplayed {
		return moves
	}
	for i, replayed := 0, 0; i < len(moves) && replayed < mostReplayed && !d.stopped(); i++ {
		next := slices.IndexFunc(moves[i+1:], func(m Move) bool { return m.Task == moves[i].Task })
		replayed += len(moves) / 64 // the search for it is about so much quicker than a replay
		if next < 0 {
			continue
		}
		replayed += len(moves)
		if joined, blocked := d.rehearse(withoutStop(moves, i, i+1+next)); len(blocked) == 0 {
			moves = joined
			i--
		}
	}
	return moves
}

// withoutStop returns moves in which two of one task are one, at the turn of the second.
func withoutStop(moves []Move, first, second int) []Move {
	joined := slices.Clone(moves)
	joined[second].From = joined[first].From
	if joined[second].From == joined[second].To {
		joined = slices.Delete(joined, second, second+1)
	}
	return slices.Delete(joined, first, first+1)
}

// rehearse puts moves in an order in which each fits, and returns apart those that never do. The draft must be at its
// origin, and is left there.
func (d *draft) rehearse(moves []Move) (ordered, blocked []Move) {
	defer d.rewind(d.origin)
	blocked = d.makeWhatFits(moves)
	return slices.Clone(d.moves), blocked
}
