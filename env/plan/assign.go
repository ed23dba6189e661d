package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
)

// maxPairs bounds the tasks × hosts of a policy that scores every pair.
const maxPairs = 2_000_000

// assign asks the policy for every task's host at once, oldest task first, and makes each move
// whose target has room at its turn.
func (p *Planner) assign(arrivals []*cluster.Task) {
	s, d := p.state, &p.ranking
	var tasks []Move
	for host := range s.Hosts {
		for _, t := range s.Hosts[host].Tasks {
			tasks = append(tasks, Move{Task: t, From: host})
		}
	}
	for _, t := range arrivals {
		tasks = append(tasks, Move{Task: t, From: -1})
	}
	if len(tasks)*len(s.Hosts) > maxPairs {
		p.err = fmt.Errorf("policy %q %w: it scores every task on every host, up to %d pairs", p.Policy.Name(), decide.ErrUnsuited, maxPairs)
		return
	}
	slices.SortFunc(tasks, func(a, b Move) int {
		return cmp.Or(cmp.Compare(a.Task.Born.Value, b.Task.Born.Value), strings.Compare(a.Task.ID, b.Task.ID))
	})
	d.Reset(s)
	tasks = slices.DeleteFunc(tasks, func(m Move) bool {
		start := len(d.Actions)
		for host := range s.Hosts {
			if host == m.From || !pinned(m.Task) && p.room(m.Task, host) {
				d.Actions = append(d.Actions, cluster.Action{Task: m.Task, Host: int32(host), Kind: cluster.Assign})
			}
		}
		if len(d.Actions) > start {
			d.Groups = append(d.Groups, len(d.Actions))
		}
		return len(d.Actions) == start
	})
	scores := p.scores(d)
	if len(scores) == 0 {
		return
	}
	for start, end := range d.Choices {
		m := tasks[0]
		tasks, m.To = tasks[1:], int(d.Actions[start+decide.Best(scores[start:end])].Host)
		if m.To != m.From && (m.From < 0 || p.budget() > 0 && !spent(m.Task)) && p.room(m.Task, m.To) {
			p.apply(m)
		}
	}
}
