package wire

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/berth/berth/env/cluster"
)

// findUnlistedCards takes a host's tasks out of the use of their cards, and makes its use of GPU agree with the cards.
func (d *Decoder) findUnlistedCards(h *cluster.Listing) error {
	gpu := slices.Index(d.amounts.resources, cluster.CardResource)
	if gpu < 0 || h.Capacity[gpu] != int64(h.Cards)*cluster.Unit {
		return fmt.Errorf("cards: host %q lists %d, so capacity.gpu must be %[2]d", h.ID, h.Cards)
	}
	var onCards int64
	for _, use := range h.UnlistedCards {
		onCards = min(onCards+use, cluster.MaxAmount)
	}
	if err := subtractTasks(h, gpu); err != nil {
		return err
	}
	used := gpuToBeOnCards(h, gpu)
	// Each card's use may have been rounded apart from the total's.
	if slack := int64(h.Cards + len(h.Tasks)); onCards+slack < used {
		return fmt.Errorf("cards: those of host %q add up to %s, and it uses %s gpu",
			h.ID, cluster.FormatAmount(onCards), cluster.FormatAmount(used))
	}
	if onCards > used {
		if h.Unlisted == nil {
			h.Unlisted = make(cluster.Vector, len(h.Capacity))
		}
		h.Unlisted[gpu] += onCards - used
	}
	return nil
}

// subtractTasks leaves, of each card's use, what no task accounts for. Only tasks can take a card past its whole.
func subtractTasks(h *cluster.Listing, gpu int) error {
	for _, t := range h.Tasks {
		if !t.Cards.Among(h.Cards) {
			return fmt.Errorf("tasks: %q holds the cards %v, and host %q has %d", t.ID, t.Cards.List(), h.ID, h.Cards)
		}
		for card := range t.Cards.All {
			h.UnlistedCards[card] -= min(t.Request[gpu], cluster.Unit)
		}
	}
	for card, use := range h.UnlistedCards {
		if use > cluster.Unit {
			return fmt.Errorf("cards[%d]: %s is more than the whole of a card, 1", card, cluster.FormatAmount(use))
		}
	}
	return nil
}

// gpuToBeOnCards is a host's use of GPU, but for what a task wants beyond all the cards that there are.
func gpuToBeOnCards(h *cluster.Listing, gpu int) int64 {
	used := h.Unlisted.At(gpu)
	if h.Online != nil {
		used = min(used+h.Online.Steps[0][gpu], cluster.MaxAmount)
	}
	for _, t := range h.Tasks {
		amount := asked(t.Task, gpu)
		if bits.OnesCount64(uint64(t.Cards)) == h.Cards {
			amount = min(amount, h.Capacity[gpu])
		}
		used += amount
	}
	return used
}
