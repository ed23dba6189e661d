package plan

import "github.com/berth/berth/env/cluster"

// mend moves each task that breaks a hard rule where it is, if some host would suit it.
func (g *greedy) mend() {
	s, ranked := g.state, false
	for _, h := range s.Hosts() {
		if !g.anyBroken(h) {
			continue
		}
		if !ranked {
			g.rank() // it lists the targets
			ranked = true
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
		if running.Pin == "" && g.broken(running.Task, h) {
			return true
		}
	}
	return false
}

func (g *greedy) broken(t *cluster.Task, h cluster.HostIndex) bool {
	g.aim(t, h)
	return g.filter.Broken()
}
