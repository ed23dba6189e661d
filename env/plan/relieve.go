package plan

import (
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
)

// overused reports whether a host's measured use is above the plan's bound.
func (p *Planner) overused(host int) bool {
	h := &p.state.Hosts[host]
	for r, use := range h.Usage {
		if float64(use) > p.Overload*float64(h.Capacity[r]) && h.Capacity[r] > 0 && h.Measured() {
			return true
		}
	}
	return false
}

// atRisk asks the policy whether, by its tasks' histories, a host with t added is overloaded.
func (p *Planner) atRisk(host int, t *cluster.Task) bool {
	if !p.profiled {
		return false
	}
	p.check.Reset(p.state)
	p.check.Actions = append(p.check.Actions, cluster.Action{Task: t, Host: int32(host), Kind: cluster.Keep})
	scores := p.scores(&p.check)
	return scores == nil || scores[0] < 0
}

// relieve moves tasks off each overloaded host until it is not, or none can go.
func (p *Planner) relieve() {
	s := p.state
	if !s.Measured() {
		return
	}
	d := &p.ranking
	d.Reset(s)
	for _, host := range p.targets {
		d.Actions = append(d.Actions, cluster.Action{Host: host, Kind: cluster.Keep})
	}
	var scores []float32
	if p.profiled {
		scores = p.scores(d)
	}
	var overloaded []int
	for i, host := range p.targets {
		if p.overused(int(host)) || scores != nil && scores[i] < 0 {
			overloaded = append(overloaded, int(host))
		}
	}
	slices.Sort(overloaded)
	for _, host := range overloaded {
		p.unload(host)
	}
}

func (p *Planner) unload(host int) {
	s, d := p.state, &p.ranking
	h := &s.Hosts[host]
	// A task that is all of its host's load would be no better off elsewhere, unless the host is too small.
	for len(h.Tasks) > 0 && p.budget() > 0 && (p.overused(host) || len(h.Tasks) > 1 && p.atRisk(host, nil)) {
		d.Reset(s)
		for _, t := range p.largestFirst(h.Tasks) {
			if !pinned(t) && !spent(t) && p.eases(t, host) {
				d.Actions = append(d.Actions, cluster.Action{Task: t, Host: int32(host), Kind: cluster.Evict})
			}
		}
		scores, to := p.scores(d), -1
		for to < 0 && len(scores) > 0 {
			i := decide.Best(scores)
			if to = p.target(d.Actions[i].Task, host, true); to >= 0 {
				p.apply(Move{d.Actions[i].Task, host, to})
			}
			scores, d.Actions = slices.Delete(scores, i, i+1), slices.Delete(d.Actions, i, i+1)
		}
		if to < 0 {
			return
		}
	}
}

// eases reports whether t uses any of a resource that is overused on its host, or else any CPU.
func (p *Planner) eases(t *cluster.Task, host int) bool {
	h := &p.state.Hosts[host]
	for r, use := range t.Use() {
		if use > 0 && float64(h.Usage[r]) > p.Overload*float64(h.Capacity[r]) {
			return true
		}
	}
	return !p.overused(host) && t.Use()[p.state.CPU] > 0
}
