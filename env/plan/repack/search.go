package repack

import (
	"context"
	"slices"
)

// search is one run.
type search struct {
	*packing
	repairer *repairer
	chooser  *chooser
	// cost and moves are those of the present packing, between exchanges.
	cost  float64
	moves int
	// offered is the work that had been done when the World was last offered a packing.
	offered int
}

// effort is how much work a search may do: in all, since it last saved something, and on a repair that makes no
// progress. A unit takes a few nanoseconds.
type effort struct{ total, fruitless, patience int }

// effortFor grows with the square of a few tasks, whose every swap can be tried, and then only in step with them.
func effortFor(tasks int) effort {
	return effort{
		total:     50_000_000 + 600*tasks,
		fruitless: min(400_000+1000*tasks*tasks, 16_000_000),
		patience:  20_000 + 10*min(tasks, 20_000),
	}
}

const (
	mostStarts = 4
	// patienceGrowth lengthens repairs after each failure, since only hard exchanges may be left.
	patienceGrowth = 1.1
)

// Search looks for cheaper packings, and offers them to the problem's World. It fails only if ctx ends.
func Search(ctx context.Context, problem *Problem) error {
	if len(problem.Tasks) == 0 {
		return nil
	}
	p := newPacking(problem)
	s := &search{packing: p, repairer: newRepairer(p), chooser: newChooser(p)}
	allowed := effortFor(len(problem.Tasks))
	for range mostStarts {
		// Where the moves run short, those of an early exchange may rule out a better one. So the search starts again.
		improved := s.descend(ctx, allowed)
		if !improved || s.work >= allowed.total || s.moves < problem.MaxAway*3/4 {
			break
		}
		s.restart()
	}
	return ctx.Err()
}

// descend makes exchanges for as long as they save something, and reports whether any did.
func (s *search) descend(ctx context.Context, allowed effort) bool {
	const mostBlanks = 8 // times in a row that no exchange is drawn
	s.measure()
	first, saved, blanks, patience := s.cost, s.work, 0, float64(allowed.patience)
	s.chooser.failuresInARow = 0
	for blanks < mostBlanks && ctx.Err() == nil {
		limit := min(allowed.total, saved+allowed.fruitless)
		if s.work >= limit {
			break
		}
		e := s.chooser.choose()
		if e == nil {
			blanks++
			continue
		}
		blanks = 0
		before := s.cost
		if !s.try(e, int(patience), limit) {
			s.chooser.noteFailure(e)
			patience *= patienceGrowth
		} else if s.cost < before {
			saved = s.work
			s.chooser.failuresInARow = 0
			patience = max(patience/patienceGrowth, float64(allowed.patience))
		}
	}
	s.offer()
	return s.cost < first
}

func (s *search) measure() {
	s.cost = s.World.Cost()
	s.moves = len(s.away.members)
	s.work += len(s.Hosts)
}

// try makes an exchange and repairs the packing. Unless that is then better, it changes nothing and returns false.
func (s *search) try(e *exchange, patience, limit int) bool {
	before, cost, moves := len(s.journal), s.cost, s.moves
	if s.carryOut(e, patience, limit) {
		s.measure()
		if Better(s.cost, s.moves, cost, moves) {
			return !s.offerIsDue() || s.offer()
		}
	}
	s.rewind(before)
	s.cost, s.moves = cost, moves
	return false
}

func (s *search) carryOut(e *exchange, patience, limit int) bool {
	for _, h := range e.close {
		s.toggle(h)
	}
	for _, h := range e.open {
		s.toggle(h)
		for _, t := range s.natives[h] {
			if s.allows(t, h) && s.fits(t, h) {
				s.move(t, h)
			}
		}
	}
	s.repairer.opened = e.open
	s.repairer.resetWeights()
	if !s.repairer.reinsert(s.lifted(e)) || !s.repairer.repair(patience, limit) {
		return false
	}
	s.openOnlyThoseInUse()
	return true
}

// lifted lists the tasks of the hosts that an exchange closes. Mostly it adds all the other tasks that are away:
// they move for free, and small ones may be taking the room that a large one needs.
func (s *search) lifted(e *exchange) (tasks []int) {
	const mostLifted = 400
	everyone := len(s.away.members) <= mostLifted && s.random.IntN(3) > 0
	if everyone {
		tasks = slices.Clone(s.away.members)
	}
	for _, h := range e.close {
		for _, t := range s.on[h] {
			if !everyone || !s.away.has(t) {
				tasks = append(tasks, t)
			}
		}
	}
	return tasks
}

// workOfAnOffer is for each task that is away, since the World must find an order for all their moves.
const workOfAnOffer = 100

// offerIsDue keeps offers to a small share of the work.
func (s *search) offerIsDue() bool {
	const share = 4
	return s.work-s.offered > share*workOfAnOffer*len(s.away.members)
}

// offer hands the present packing to the World. If it is refused, the search goes back to the last that was kept.
func (s *search) offer() bool {
	s.repairer.resetWeights()
	s.repairer.goHome()
	s.openOnlyThoseInUse()
	if len(s.journal) == 0 {
		return true
	}
	kept := s.World.Keep()
	if !kept {
		s.rewind(0)
	}
	s.journal = s.journal[:0]
	s.measure()
	s.work += workOfAnOffer * len(s.away.members)
	s.offered = s.work
	return kept
}
