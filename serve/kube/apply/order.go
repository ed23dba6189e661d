package apply

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/berth/berth/serve/kube/objects"
)

// stage is how far a move has come.
type stage int

const (
	// waiting is for a move whose turn has not come.
	waiting stage = iota
	// admitted is for one that waits only for its disruption budget.
	admitted
	// steered is for one whose target has been told to expect the replacement.
	steered
	evicted
	// landed is for one whose replacement has a node, and ready for one whose replacement serves.
	landed
	ready
)

// move is one of a plan's moves, and its progress.
type move struct {
	from, to string
	// service is the pod's controller, and budgets is the keys of the disruption budgets that cover it.
	service types.UID
	budgets []string
	// pod is the one to evict. If the plan moves a task twice, the second move evicts the replacement of the first.
	pod   *objects.Pod
	first *move
	// surges is true if a rollout takes the place of the eviction. The pod then waits for its replacement.
	surges bool

	stage stage
	// gone is true once the evicted pod has given back its room.
	gone bool
	// abandoned is true if the move is not to be made after all.
	abandoned bool
	// inTurn is true if the move must wait for every earlier one.
	inTurn bool

	// deadline ends the wait for the budget, and later the wait for the replacement.
	deadline time.Time
	// goneAt is when the pod was last seen.
	goneAt time.Time
	// notBefore is the earliest time for the next attempt to evict.
	notBefore time.Time
	// siblings has the pods that the service had at the eviction, by their keys.
	siblings    map[string]*objects.Pod
	replacement *objects.Pod
}

func (m *move) underWay() bool { return !m.abandoned && m.stage > waiting && m.stage < ready }

// finished reports whether nothing is left to do or to wait for.
func (m *move) finished() bool { return m.abandoned || m.stage == ready && m.gone }

// maxWindow is the most moves that are ever under way at once.
const maxWindow = 16

// claims is what some moves keep other moves from using.
type claims struct {
	services map[types.UID]bool
	budgets  map[string]bool
	// targets is the nodes that a pod has yet to land on, or to leave. Until then, a check cannot see their room.
	targets map[string]bool
}

func (c claims) claimService(m *move) {
	c.services[m.service] = true
	for _, budget := range m.budgets {
		c.budgets[budget] = true
	}
}

func (c claims) block(m *move) bool {
	sharesBudget := slices.ContainsFunc(m.budgets, func(budget string) bool { return c.budgets[budget] })
	return c.services[m.service] || sharesBudget || c.targets[m.to]
}

// claimsUnderWay returns the claims of the moves that are under way, and how many those are.
func claimsUnderWay(moves []*move) (c claims, count int) {
	c = claims{services: map[types.UID]bool{}, budgets: map[string]bool{}, targets: map[string]bool{}}
	for _, m := range moves {
		if !m.underWay() {
			continue
		}
		count++
		c.claimService(m)
		if m.stage < landed {
			c.targets[m.to] = true
		}
	}
	return c, count
}

// due returns the waiting moves that may start now, so that at most window are under way. A move may overtake an
// earlier one, unless they share a service or a budget, or the earlier one makes room on its target.
// A move from a node that is queued for its cordon starts only if the moves of the other nodes wait for it.
func due(moves []*move, window int, queued ...string) (starting []*move) {
	claimed, underWay := claimsUnderWay(moves)
	overtakes := false
	isQueued := make(map[string]bool, len(queued))
	for _, node := range queued {
		isQueued[node] = true
	}
	for _, m := range moves {
		if m.finished() {
			continue
		}
		inTurn := m.inTurn || isQueued[m.from]
		mustWait := claimed.block(m) || inTurn && overtakes
		if m.stage == waiting && !mustWait && underWay+len(starting) < window {
			starting = append(starting, m)
			claimed.targets[m.to] = true
		}
		if m.stage < ready {
			claimed.claimService(m)
		}
		if !m.gone {
			claimed.targets[m.from] = true
		}
		overtakes = true
	}
	return starting
}

// stageOfNode returns the mark that a node which is to be freed should have now. That is "" while pods have yet to
// arrive there, since a cordon would turn them away.
func stageOfNode(moves []*move, node string) string {
	switch {
	case slices.ContainsFunc(moves, func(m *move) bool { return m.to == node && m.stage < landed }):
		return ""
	case slices.ContainsFunc(moves, func(m *move) bool { return m.from == node && m.stage < ready }):
		return objects.Draining
	}
	return objects.Freed
}
