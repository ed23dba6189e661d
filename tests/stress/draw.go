package stress

import (
	"fmt"
	"slices"

	"github.com/berth/berth/api"
)

// capacity is each host's CPU and its memory, and cardSize each GPU card's tenths.
const capacity, cardSize = 16, 10

// host is what is free on a host, and what keeps tasks off it.
type host struct {
	cpu, memory int
	// cards is in tenths.
	cards   []int
	zone    int
	tainted bool
	// hasLoner is true once it has a task that must be apart from the others like it.
	hasLoner bool
}

// task is what a task asks for. gpu is in tenths of a card, and a zone of 0 is any.
type task struct {
	cpu, memory, gpu, zone int
	tolerates, loner       bool
}

func (c *caller) oneIn(n int) bool { return c.IntN(n) == 0 }

// drawHost returns a host, and its JSON. A fleet has cards only if the caller says so.
func (c *caller) drawHost(id int, withCards bool) (*host, string) {
	const text = `{"id":"%d","capacity":{"cpu":16,"memory":16,"gpu":%d},"labels":{"zone":"%d","name":"%[1]d"},` +
		`"tasks":[{"id":"r%[1]d","request":{"cpu":%[4]d,"memory":%d}}]%s}`
	h := &host{cpu: c.IntN(capacity + 1), memory: c.IntN(capacity + 1), zone: 1 + c.IntN(3), tainted: c.oneIn(5)}
	var more string
	if withCards && c.oneIn(2) {
		h.cards = []int{c.IntN(cardSize + 1), c.IntN(cardSize + 1)}
		more = fmt.Sprintf(`,"cards":["%d00m","%d00m"]`, cardSize-h.cards[0], cardSize-h.cards[1])
	}
	if h.tainted {
		more += `,"taints":[{"key":"special","effect":"NoSchedule"}]`
	}
	return h, fmt.Sprintf(text, id, len(h.cards), h.zone, capacity-h.cpu, capacity-h.memory, more)
}

// drawTask returns a task, and its JSON.
func (c *caller) drawTask(id int, withCards bool) (task, string) {
	const (
		text = `{"id":"t%d","request":{"cpu":%d,"memory":%d,"gpu":"%d00m"},"duration_seconds":%d%s}`
		// apart is the constraints of a loner.
		apart = `"labels":{"loner":"yes"},"task_anti_affinity":` +
			`{"required":[{"topology_key":"name","label_selector":{"match_labels":{"loner":"yes"}}}]}`
	)
	t := task{cpu: 1 + c.IntN(8), memory: 1 + c.IntN(8)}
	if withCards && c.oneIn(2) {
		t.gpu = 1 + c.IntN(cardSize)
	}
	var more string
	switch c.IntN(6) {
	case 0:
		t.zone = 1 + c.IntN(3)
		more = fmt.Sprintf(`,"host_selector":{"zone":"%d"}`, t.zone)
	case 1:
		t.tolerates = true
		more = `,"constraints":{"tolerations":[{"key":"special","operator":"Exists"}]}`
	case 2, 3:
		t.loner = true
		more = `,"constraints":{` + apart + `}`
	}
	return t, fmt.Sprintf(text, id, t.cpu, t.memory, t.gpu, c.IntN(9999), more)
}

// admits reports whether a host could take a task now.
func (h *host) admits(t task) bool {
	hasCard := t.gpu == 0 || slices.ContainsFunc(h.cards, func(free int) bool { return free >= t.gpu })
	hasRoom := t.cpu <= h.cpu && t.memory <= h.memory && hasCard
	return hasRoom && (t.zone == 0 || t.zone == h.zone) && (t.tolerates || !h.tainted) && (!t.loner || !h.hasLoner)
}

// take puts a task on a host and on some of its cards. It reports whether that was allowed.
func (h *host) take(t task, cards []int) bool {
	if !h.admits(t) || len(cards) != min(t.gpu, 1) {
		return false
	}
	h.cpu -= t.cpu
	h.memory -= t.memory
	h.hasLoner = h.hasLoner || t.loner
	if t.gpu == 0 {
		return true
	}
	h.cards[cards[0]] -= t.gpu
	return h.cards[cards[0]] >= 0
}

// sound reports whether the placements fit together, and leave no room for a task that has none.
func sound(placements []api.Placement, hosts map[string]*host, tasks []task) bool {
	var unplaced []task
	for i, p := range placements {
		if p.Host == nil {
			unplaced = append(unplaced, tasks[i])
		} else if h := hosts[*p.Host]; h == nil || !h.take(tasks[i], p.Cards) {
			return false
		}
	}
	for _, h := range hosts {
		if slices.ContainsFunc(unplaced, h.admits) {
			return false
		}
	}
	return len(placements) == len(tasks)
}
