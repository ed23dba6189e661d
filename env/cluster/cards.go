package cluster

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
)

// MaxCards is the most GPU cards that a host can list.
const MaxCards = 64

// Cards is a set of a host's GPU cards, a bit each.
type Cards uint64

// List returns the indexes of the cards.
func (c Cards) List() (list []int) {
	for ; c != 0; c &= c - 1 {
		list = append(list, bits.TrailingZeros64(uint64(c)))
	}
	return list
}

// gpuRequest is what t asks of the resource "gpu".
func (s *State) gpuRequest(t *Task) int64 {
	if s.GPU < 0 {
		return 0
	}
	return t.Request[s.GPU]
}

// pickCards returns the cards for a request: the fullest with room for a share of one card, or else
// enough unused ones. It returns none if there are none.
func pickCards(used []int64, request int64) (cards Cards) {
	fullest, wanted := int64(-1), (request+Unit-1)/Unit
	for i, use := range used {
		switch {
		case request < Unit && use+request <= Unit && use > fullest:
			cards, fullest = 1<<i, use
		case request >= Unit && use == 0 && wanted > 0:
			cards, wanted = cards|1<<i, wanted-1
		}
	}
	if request >= Unit && wanted > 0 {
		return 0
	}
	return cards
}

// CardsFor returns the cards that an action takes.
func (s *State) CardsFor(a Action) Cards {
	used := s.Hosts[a.Host].Cards
	if request := s.gpuRequest(a.Task); used != nil && request > 0 && a.Card == 0 {
		return pickCards(used, request)
	} else if a.Card > 0 {
		return 1 << (a.Card - 1)
	}
	return 0
}

// perCard replaces each action for a share of a card with one for each differently used card that
// has room, the fullest first.
func (s *State) perCard(actions []Action, from int) []Action {
	end := len(actions)
	for _, a := range actions[from:end] {
		used, first := s.Hosts[a.Host].Cards, len(actions)
		if used == nil {
			actions = append(actions, a)
		}
		for i, use := range used {
			if a.Card = uint8(i + 1); use+s.gpuRequest(a.Task) <= Unit && slices.Index(used, use) == i {
				actions = append(actions, a)
			}
		}
		if used != nil {
			slices.SortFunc(actions[first:], func(a, b Action) int { return cmp.Compare(used[b.Card-1], used[a.Card-1]) })
		}
	}
	return slices.Delete(actions, from, end)
}

// chargeCards adds a task to, or with sign -1 takes it from, its cards and the count of shapes.
func (s *State) chargeCards(h *Host, t *Task, sign int64) {
	request := s.gpuRequest(t)
	if h.Cards != nil && request > 0 && t.Cards == 0 && sign > 0 {
		t.Cards = pickCards(h.Cards, request)
	}
	for cards := t.Cards; cards != 0 && h.Cards != nil; cards &= cards - 1 {
		use := &h.Cards[bits.TrailingZeros64(uint64(cards))]
		*use = max(0, *use+sign*min(request, Unit))
	}
	s.countShape(t, int(sign))
}

// TaskShape is the CPU and GPU of some tasks, and their share of all.
type TaskShape struct {
	CPU, GPU int64
	Share    float32
}

// Census counts tasks by shape. The zero value is empty.
type Census struct {
	// counts is commonest first, with counts for shares, and rank each shape's place in it.
	counts  []TaskShape
	rank    map[[2]int64]int
	total   int
	typical []TaskShape
}

// Count adds n tasks of a shape, or takes them away.
func (c *Census) Count(cpu, gpu int64, n int) {
	i, ok := c.rank[[2]int64{cpu, gpu}]
	if !ok {
		if c.rank == nil {
			c.rank = map[[2]int64]int{}
		}
		i, c.counts = len(c.counts), append(c.counts, TaskShape{CPU: cpu, GPU: gpu})
	}
	shape := c.counts[i]
	shape.Share, c.total = shape.Share+float32(n), c.total+n
	ahead := func(a, b TaskShape) bool {
		return a.Share > b.Share || a.Share == b.Share && (a.CPU < b.CPU || a.CPU == b.CPU && a.GPU < b.GPU)
	}
	for step := -1; step <= 1; step += 2 {
		for ; i+step >= 0 && i+step < len(c.counts) && ahead(shape, c.counts[i+step]) == (step < 0); i += step {
			c.counts[i] = c.counts[i+step]
			c.rank[[2]int64{c.counts[i].CPU, c.counts[i].GPU}] = i
		}
	}
	if c.counts[i], c.rank[[2]int64{cpu, gpu}] = shape, i; shape.Share == 0 {
		c.counts = c.counts[:i]
		delete(c.rank, [2]int64{cpu, gpu})
	}
}

// Typical returns at most so many of the commonest shapes that cover 95% of the tasks, in order of
// GPU. The result is valid until the next call.
func (c *Census) Typical(most int) []TaskShape {
	var sum float32
	for c.typical = c.typical[:0]; len(c.typical) < min(len(c.counts), most) && sum < 0.95*float32(c.total); {
		shape := c.counts[len(c.typical)]
		at := len(c.typical)
		for at > 0 && c.typical[at-1].GPU > shape.GPU {
			at--
		}
		c.typical, sum = slices.Insert(c.typical, at, shape), sum+shape.Share
	}
	for i := range c.typical {
		c.typical[i].Share /= sum
	}
	return c.typical
}

func (s *State) countShape(t *Task, n int) {
	if s.shapes != nil {
		s.shapes.Count(t.Request[s.CPU], s.gpuRequest(t), n)
	}
}

// HasCards reports whether any host lists its cards.
func (s *State) HasCards() bool { return s.shapes != nil }

// Typical returns Population if that is set, and otherwise the commonest shapes of the tasks that run.
func (s *State) Typical() []TaskShape {
	if s.Population != nil || s.shapes == nil {
		return s.Population
	}
	return s.shapes.Typical(24)
}

// adoptCards copies a host's cards, and makes its use of GPU agree with them.
func (s *State) adoptCards(h *Host) error {
	if s.GPU < 0 || h.Capacity[s.GPU] != int64(len(h.Cards))*Unit {
		return fmt.Errorf("cards: host %q lists %d, so capacity.gpu must be %[2]d", h.ID, len(h.Cards))
	}
	h.Cards = slices.Clone(h.Cards)
	var sum int64
	for _, use := range h.Cards {
		sum += use
	}
	// Each card's use may have been rounded apart from the total's.
	if sum+int64(len(h.Cards)+len(h.Tasks)) < h.Used[s.GPU] {
		return fmt.Errorf("cards: those of host %q add up to %s, and it uses %s gpu", h.ID, FormatAmount(sum), FormatAmount(h.Used[s.GPU]))
	}
	if sum > h.Used[s.GPU] {
		h.Used[s.GPU], h.unlisted = sum, true
	}
	for _, t := range h.Tasks {
		if t.Cards>>len(h.Cards) != 0 {
			return fmt.Errorf("tasks: %q holds the cards %v, and host %q has %d", t.ID, t.Cards.List(), h.ID, len(h.Cards))
		}
	}
	return nil
}
