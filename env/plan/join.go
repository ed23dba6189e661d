package plan

import (
	"slices"

	"github.com/berth/berth/env/cluster"
)

// joinMoves takes each task that moves twice straight to its end, where the other moves can still be made.
func (d *draft) joinMoves() {
	direct := shorten(d.moves)
	if len(direct) == len(d.moves) || d.err != nil {
		return
	}
	moves := slices.Clone(d.moves)
	d.rewind(d.origin)
	if ordered := d.inFittingOrder(direct); ordered != nil {
		moves = ordered
	} else if d.searches {
		moves = d.joinOneByOne(moves)
	}
	d.applyAll(moves)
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

// joinOneByOne joins those pairs of moves that it can, within a bound on its work.
func (d *draft) joinOneByOne(moves []Move) []Move {
	const mostReplayed = 200_000
	for i, replayed := 0, 0; i < len(moves) && replayed < mostReplayed && !d.stopped(); i++ {
		next := slices.IndexFunc(moves[i+1:], func(m Move) bool { return m.Task == moves[i].Task })
		replayed += len(moves) / 64 // the search for it is about so much quicker than a replay
		if next < 0 {
			continue
		}
		replayed += len(moves)
		if joined := d.inFittingOrder(withoutStop(moves, i, i+1+next)); joined != nil {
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

// inFittingOrder puts moves in an order in which each fits, or returns nil. The draft must be at its origin.
func (d *draft) inFittingOrder(moves []Move) []Move {
	defer d.rewind(d.mark())
	if len(d.makeWhatFits(moves)) > 0 {
		return nil
	}
	return append([]Move{}, d.moves...)
}
