package repack

import "context"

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

// effort is how much work a search may do: in all, and since it last saved something.
type effort struct{ total, fruitless int }

var Total, Fruitless, PerTask, FirstPatience, Growth = 40_000_000, 12_000_000, 600, 50_000, 1.3

// effortFor grows with the square of a few tasks, whose every swap can be tried, and then only in step with them.
func effortFor(tasks int) effort {
	return effort{total: Total + PerTask*tasks, fruitless: min(1000*tasks*tasks+10_000, Fruitless)}
}

// Search looks for cheaper packings, and offers them to the problem's World. It leaves the World at the last one
// that was kept. It fails only if ctx ends.
func Search(ctx context.Context, problem *Problem) error {
	if len(problem.Tasks) == 0 {
		return nil
	}
	p := newPacking(problem)
	s := &search{packing: p, repairer: newRepairer(p), chooser: newChooser(p)}
	s.measure()
	allowed := effortFor(len(problem.Tasks))
	const mostBlanks = 8 // times in a row that no exchange is drawn
	saved, blanks, patience := 0, 0, float64(FirstPatience)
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
			patience *= Growth
		} else if s.cost < before {
			saved = s.work
			patience = max(patience/Growth, float64(FirstPatience))
		}
	}
	s.offer()
	return ctx.Err()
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
		const rounding = 1e-9
		if s.cost < cost*(1-rounding) || s.cost <= cost*(1+rounding) && s.moves < moves {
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
	if !s.repairer.evict(e.close) || !s.repairer.repair(patience, limit) {
		return false
	}
	s.closeEmpty()
	return true
}

// closeEmpty closes the hosts that the repair happened to empty, or did not need.
func (s *search) closeEmpty() {
	for h, host := range s.Hosts {
		if s.open.has(h) && len(s.on[h]) == 0 && !host.Fixed {
			s.toggle(h)
		}
	}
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
	s.closeEmpty()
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
