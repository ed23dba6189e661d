package plan

import "github.com/berth/berth/env/cluster"

// mend moves each task that breaks a hard rule where it is, if some host would suit it. It calls rank, which lists
// the targets, only if there is such a task.
func (g *greedy) mend(rank func() []ranked) {
	listed := false
	for _, h := range g.state.Hosts() {
		if !g.state.MayBeBroken(h) || !g.anyBroken(h) {
			continue
		}
		if !listed {
			rank()
			listed = true
		}
		for _, t := range g.largestFirst(h) {
			if g.movesLeft() <= 0 || t.pinned || !g.broken(t.Task, h) {
				continue
			}
			if to := g.anyTarget(t.Task, h); to != cluster.NoHost {
				g.apply(Move{Task: t.Task, From: h, To: to})
			}
		}
	}
}

func (g *greedy) anyBroken(h cluster.HostIndex) bool {
	for _, running := range g.state.Tasks(h) {
		if running.Pin == "" && !g.moved[running.Task] && g.broken(running.Task, h) {
			return true
		}
	}
	return false
}

func (g *greedy) broken(t *cluster.Task, h cluster.HostIndex) bool {
	if g.stopped() {
		return false
	}
	g.aim(t, h)
	return g.filter.Broken()
}
