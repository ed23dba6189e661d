package cluster

import (
	"cmp"
	"math/bits"
	"slices"
)

// MaxCards is the most GPU cards that a host can list.
const MaxCards = 64

// Cards is a set of a host's GPU cards, a bit each.
type Cards uint64

// All yields the indexes of the cards.
func (c Cards) All(yield func(int) bool) {
	for ; c != 0; c &= c - 1 {
		if !yield(bits.TrailingZeros64(uint64(c))) {
			return
		}
	}
}

// List returns the indexes of the cards.
func (c Cards) List() []int { return slices.Collect(c.All) }

// Among reports whether a host with so many cards has all of these.
func (c Cards) Among(cards int) bool { return c>>cards == 0 }

// HasCards reports whether any host lists its cards.
func (s *State) HasCards() bool { return s.carded > 0 }

// CardUse is the thousandths in use of each of a host's cards, or nil if it does not list them.
func (s *State) CardUse(h HostIndex) []int64 { return s.loads[h].cards }

func (s *State) gpuRequest(t *Task) int64 {
	if s.GPU < 0 {
		return 0
	}
	return t.Request[s.GPU]
}

// wholeCards is how many cards a request takes, or shares.
func wholeCards(request int64) int { return int((request + Unit - 1) / Unit) }

// pickCards returns the cards for a request: the fullest with room for a share of one card, or else enough
// unused ones. It returns none if there are none.
func pickCards(used []int64, request int64) (cards Cards) {
	if request < Unit {
		fullest := int64(-1)
		for i, use := range used {
			if use+request <= Unit && use > fullest {
				cards = 1 << i
				fullest = use
			}
		}
		return cards
	}
	wanted := wholeCards(request)
	for i, use := range used {
		if use == 0 && wanted > 0 {
			cards |= 1 << i
			wanted--
		}
	}
	if wanted > 0 {
		return 0
	}
	return cards
}

// leastUsedCards returns cards for a request that has room on none.
func leastUsedCards(used []int64, request int64) (cards Cards) {
	indexes := make([]int, len(used))
	for i := range indexes {
		indexes[i] = i
	}
	slices.SortStableFunc(indexes, func(a, b int) int { return cmp.Compare(used[a], used[b]) })
	for _, i := range indexes[:min(len(used), wholeCards(request))] {
		cards |= 1 << i
	}
	return cards
}

// CardsFor returns the cards that a feasible action takes.
func (s *State) CardsFor(a Action) Cards {
	used := s.loads[a.Host].cards
	switch {
	case a.Card > 0:
		return 1 << (a.Card - 1)
	case used == nil || s.gpuRequest(a.Task) == 0:
		return 0
	}
	return pickCards(used, s.gpuRequest(a.Task))
}

// cardsToTake settles the cards of a Start. A task that is said to run does so even where no card has room.
func (s *State) cardsToTake(c Start) Cards {
	used := s.loads[c.Host].cards
	if c.Cards != 0 || used == nil || s.gpuRequest(c.Task) == 0 {
		return c.Cards
	}
	if cards := pickCards(used, s.gpuRequest(c.Task)); cards != 0 {
		return cards
	}
	return leastUsedCards(used, s.gpuRequest(c.Task))
}

// countCards adds a task to the use of its cards, passing over any that the host no longer has.
func (s *State) countCards(l *load, running Running, sign int32) {
	for card := range running.Cards.All {
		if card < len(l.cards) {
			l.cards[card] += int64(sign) * min(s.gpuRequest(running.Task), Unit)
		}
	}
}

// perCard replaces each action, for a task that wants a share of a card, with one for each differently used card
// that has room, the fullest first.
func (s *State) perCard(actions []Action) []Action {
	hosts := len(actions)
	for _, a := range actions[:hosts] {
		used := s.loads[a.Host].cards
		if used == nil {
			actions = append(actions, a)
			continue
		}
		first := len(actions)
		for i, use := range used {
			if use+s.gpuRequest(a.Task) <= Unit && slices.Index(used, use) == i {
				a.Card = uint8(i + 1)
				actions = append(actions, a)
			}
		}
		slices.SortFunc(actions[first:], func(a, b Action) int { return cmp.Compare(used[b.Card-1], used[a.Card-1]) })
	}
	return slices.Delete(actions, 0, hosts)
}
