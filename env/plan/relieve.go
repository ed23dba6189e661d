package plan

import (
	"slices"

	"github.com/berth/berth/env/cluster"
)

// relieve moves tasks off each overloaded host until it is not, or none can go.
func (g *greedy) relieve() {
	if !g.state.Measured() {
		return
	}
	decision := g.newDecision(&g.ranking)
	for _, h := range g.hosts {
		decision.Offer(cluster.Keep, nil, h)
	}
	var overloaded []cluster.HostIndex
	for i, h := range g.hosts {
		if g.risk.risky(decision, i) || g.overused(h) {
			overloaded = append(overloaded, h)
		}
	}
	slices.SortFunc(overloaded, func(a, b cluster.HostIndex) int { return g.state.Rank(a) - g.state.Rank(b) })
	for _, h := range overloaded {
		for g.needsRelief(h) {
			if !g.evictOne(h) {
				break
			}
		}
	}
}

// needsRelief leaves alone a sole task that is only at risk. It would be no better off elsewhere.
func (g *greedy) needsRelief(h cluster.HostIndex) bool {
	tasks := len(g.state.Tasks(h))
	return tasks > 0 && g.movesLeft() > 0 && (g.overused(h) || tasks > 1 && g.atRisk(h, nil))
}

// evictOne moves the task that the policy most wants off a host, of those that have somewhere to go.
func (g *greedy) evictOne(h cluster.HostIndex) bool {
	decision := g.newDecision(&g.ranking)
	for _, t := range g.largestFirst(h) {
		if !t.pinned && g.eases(t.Task, h) {
			decision.Offer(cluster.Evict, t.Task, h)
		}
	}
	scores := make([]float32, len(decision.Actions)) // equal scores leave the largest first
	if !g.pays {
		scores = g.scores(decision)
	}
	for i := range descending(scores) {
		t := decision.Actions[i].Task
		if to := g.anyTarget(t, h); to != cluster.NoHost {
			g.apply(Move{Task: t, From: h, To: to})
			return true
		}
	}
	return false
}

// eases reports whether t uses any of a resource that is overused on its host, or else any CPU.
func (g *greedy) eases(t *cluster.Task, h cluster.HostIndex) bool {
	usage, capacity := g.state.Usage(h), g.state.Host(h).Capacity
	for r, use := range t.Use() {
		if use > 0 && float64(usage[r]) > g.Overload*float64(capacity[r]) {
			return true
		}
	}
	return !g.overused(h) && t.Use()[g.state.CPU] > 0
}
