package plan

import (
	"math"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
)

// search finds targets in time that does not grow with the fleet, as long as room is common.
type search struct {
	// targets is the hosts in use, those most worth keeping first.
	targets []int32
	// cursor is where a scan of targets starts. The hosts before it are nearly full.
	cursor  int
	offered decide.Decision
	empties []cluster.Action
}

const (
	// A policy is offered so many hosts at a time: more where it weighs risk, and may refuse them.
	window, profiledWindow = 24, 96
	maxWindows             = 4
	// lookBack is how far the cursor stays behind the first host with room.
	lookBack = 128
)

// room is the feasibility check, with the plan's headroom and its bound on measured use.
func (p *Planner) room(t *cluster.Task, host int) bool {
	s := p.state
	if !t.Request.Within(s.Free(host)) || p.closed[host] {
		return false
	}
	h := &s.Hosts[host]
	if s.Measured() {
		for r, use := range t.Use() {
			if use > 0 && float64(h.Usage[r]+use) > p.Overload*float64(h.Capacity[r]) {
				return false
			}
		}
	}
	for r := 0; p.Headroom > 0 && r < len(t.Request); r++ {
		if t.Request[r] > 0 && float64(s.Free(host)[r]-t.Request[r]) < math.Round(p.Headroom*float64(h.Capacity[r])) {
			return false
		}
	}
	cause, _ := s.Check(t, host)
	return cause == cluster.Fits && !p.overused(host)
}

// target returns the best host for t other than from, or -1. With wake, it may be an empty one.
func (p *Planner) target(t *cluster.Task, from int, wake bool) int {
	d, size := &p.offered, window
	if p.profiled {
		size = profiledWindow
	}
	start, scanned := p.cursor, 0
	for range maxWindows {
		d.Reset(p.state)
		for first := scanned == 0; scanned < len(p.targets) && len(d.Actions) < size; scanned++ {
			at := start + scanned
			if at >= len(p.targets) {
				at -= len(p.targets)
			}
			if host := int(p.targets[at]); p.room(t, host) && host != from && !p.state.Hosts[host].Empty() {
				if d.Actions = append(d.Actions, cluster.Action{Task: t, Host: int32(host)}); first {
					p.cursor, first = max(start, at-lookBack), false
				}
			}
		}
		if host := p.best(d); host >= 0 {
			return host
		}
	}
	if !wake {
		return -1
	}
	d.Reset(p.state)
	p.empties = p.state.Feasible(p.empties[:0], t, len(p.Drain) == 0)
	for _, a := range p.empties {
		if p.state.Hosts[a.Host].Empty() && p.room(t, int(a.Host)) {
			d.Actions = append(d.Actions, a)
		}
	}
	if len(d.Actions) == 0 {
		return -1
	}
	scores := p.scores(d)
	if scores == nil {
		return -1
	}
	host := d.Actions[decide.Best(scores)].Host
	p.targets = append(p.targets, host)
	return int(host)
}

// best returns the policy's favourite among the hosts that it accepts, or -1.
func (p *Planner) best(d *decide.Decision) int {
	if len(d.Actions) == 1 && !p.profiled {
		return int(d.Actions[0].Host)
	}
	for scores := p.scores(d); len(scores) > 0; {
		i := decide.Best(scores)
		if p.profiled && scores[i] < 0 {
			break
		}
		// A host that the policy would then call overloaded would only send a task back.
		if a := d.Actions[i]; !p.atRisk(int(a.Host), a.Task) {
			return int(a.Host)
		}
		scores[i] = -1
	}
	return -1
}
