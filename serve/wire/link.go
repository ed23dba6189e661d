package wire

import (
	"fmt"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/fault"
)

// link gives hosts and tasks their vectors, and checks what spans several fields.
func (d *Decoder) link() error {
	d.amounts.build()
	d.forgetIDs(len(d.running) + len(d.pending))
	for i := range d.listings {
		if err := d.linkHost(&d.listings[i], &d.hostMaps[i]); err != nil {
			return fault.Invalid("hosts[%d].%v", i, err)
		}
	}
	for i, t := range d.pending {
		if err := d.linkTask(t, d.pendingMaps[i]); err != nil {
			return fault.Invalid("tasks[%d].%v", i, err)
		}
	}
	return nil
}

// forgetIDs empties the set of IDs, to take so many.
func (d *Decoder) forgetIDs(expected int) {
	if d.ids == nil || len(d.ids) > 4*expected { // clearing a map costs as much as its largest size
		d.ids = make(map[string]struct{}, expected)
	}
	clear(d.ids)
}

// repeated adds an ID to the set, and reports whether it was there already.
func (d *Decoder) repeated(id string) bool {
	before := len(d.ids)
	d.ids[id] = struct{}{}
	return len(d.ids) == before
}

func (d *Decoder) linkTask(t *cluster.Task, maps taskMaps) error {
	if d.repeated(t.ID) {
		return fmt.Errorf("id: %q is repeated", t.ID)
	}
	t.Request = d.amounts.get(maps.request)
	if assumed := d.amounts.get(maps.assumed); !assumed.IsZero() {
		return d.assume(t, assumed)
	}
	return nil
}

// assume adds to a task's request. Other tasks may share the vector that it has, so it gets a new one.
func (d *Decoder) assume(t *cluster.Task, assumed cluster.Vector) error {
	whole := make(cluster.Vector, len(assumed))
	for r, amount := range assumed {
		whole[r] = t.Request[r] + amount
		switch name := d.amounts.resources[r]; {
		case amount > 0 && name == cluster.CardResource:
			return fmt.Errorf("assumed.%s: a task has a card or has none, so it must request this", name)
		case amount > maxAssumed:
			return fmt.Errorf("assumed.%s: %q is above the most that may be assumed, %s",
				name, cluster.FormatAmount(amount), cluster.FormatAmount(maxAssumed))
		case whole[r] > cluster.MaxAmount:
			return fmt.Errorf("assumed.%s: its sum with the request %w", name, cluster.ErrTooLarge)
		}
	}
	t.Request = whole
	t.Assumed = assumed
	return nil
}

// asked is how much of a resource a task requests, without what is assumed.
func asked(t *cluster.Task, resource int) int64 { return t.Request[resource] - t.Assumed.At(resource) }

func (d *Decoder) linkHost(h *cluster.Listing, maps *hostMaps) error {
	h.Capacity = d.amounts.get(maps.capacity)
	h.Usage = d.amounts.get(maps.usage)
	h.Unlisted = d.amounts.get(maps.used) // findUnlisted takes out what is accounted for
	h.Tasks = d.running[maps.firstTask:maps.endTask]
	for i, t := range h.Tasks {
		if err := d.linkTask(t.Task, d.runningMaps[maps.firstTask+i]); err != nil {
			return fmt.Errorf("tasks[%d].%w", i, err)
		}
		if h.Cards == 0 {
			h.Tasks[i].Cards = 0
		}
	}
	if len(h.Tasks) > 0 || h.Online != nil {
		if err := d.findUnlisted(h, maps); err != nil {
			return err
		}
	}
	if h.Cards > 0 {
		return d.findUnlistedCards(h)
	}
	return nil
}

// findUnlisted takes a host's tasks and online services out of what it says is used.
func (d *Decoder) findUnlisted(h *cluster.Listing, maps *hostMaps) error {
	for r, name := range d.amounts.resources {
		var listed int64
		for _, t := range h.Tasks {
			listed += asked(t.Task, r)
			if listed > cluster.MaxAmount {
				return fmt.Errorf("tasks: their sum of %q %w", name, cluster.ErrTooLarge)
			}
		}
		if h.Unlisted == nil {
			continue
		}
		used := h.Unlisted[r]
		// Each request was rounded up by itself, so their sum may pass a total that is honest.
		if listed > used && listed-d.countRoundedUp(maps, r) > used {
			return fmt.Errorf("used.%s: %q is less than the %s that the tasks of host %q request",
				name, cluster.FormatAmount(used), cluster.FormatAmount(listed-d.countRoundedUp(maps, r)), h.ID)
		}
		if h.Online != nil {
			listed += h.Online.Steps[0][r]
		}
		h.Unlisted[r] = max(used-listed, 0)
	}
	return nil
}

// countRoundedUp counts a host's tasks whose request of a resource was rounded up.
func (d *Decoder) countRoundedUp(maps *hostMaps, resource int) (count int64) {
	for _, task := range d.runningMaps[maps.firstTask:maps.endTask] {
		if d.amounts.roundedUp(task.request, resource) {
			count++
		}
	}
	return count
}

// countHeld adds the room that a cluster said it holds to a host's load.
func (d *Decoder) countHeld(h *cluster.Host, maps *hostMaps) {
	for card := range min(len(maps.heldCards), h.Cards) {
		h.UnlistedCards[card] += min(maps.heldCards[card], cluster.Unit)
	}
	if maps.held == 0 {
		return
	}
	held := d.amounts.get(maps.held)
	for r := range held {
		held[r] = min(held[r]+h.Unlisted.At(r), cluster.MaxAmount)
	}
	h.Unlisted = held
}
