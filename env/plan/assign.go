package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
)

// assignAll asks the policy for every task's host at once, and takes its scores as a list of priorities: a task
// goes to the best host that has room at its turn.
type assignAll struct {
	draft
	decision decide.Decision
}

// maxPairs bounds the tasks × hosts of a policy that scores every pair.
const maxPairs = 2_000_000

// Plan implements Planner.
func (a *assignAll) Plan(ctx context.Context, s *cluster.State, request Request) (*Plan, error) {
	a.begin(ctx, s, request)
	defer a.end()
	tasks := a.oldestFirst()
	if len(tasks)*len(s.Hosts()) > maxPairs {
		return nil, fmt.Errorf("policy %q %w: it scores every task on every host, up to %d pairs",
			a.policy.Name(), decide.ErrUnsuited, maxPairs)
	}
	decision := a.newDecision(&a.decision)
	var offered []Move
	for _, m := range tasks {
		if a.offerHosts(decision, m) {
			offered = append(offered, m)
		}
	}
	scores := a.scores(decision)
	if len(scores) == 0 {
		return a.finish()
	}
	start := 0
	for i, m := range offered {
		end := decision.Groups[i]
		for choice := range descending(scores[start:end]) {
			m.To = decision.Actions[start+choice].Host
			if a.try(m) {
				break
			}
		}
		start = end
	}
	return a.finish()
}

// oldestFirst lists every task, running or arriving, as a move that has no target yet.
func (a *assignAll) oldestFirst() (tasks []Move) {
	for _, h := range a.state.Hosts() {
		for _, running := range a.state.Tasks(h) {
			tasks = append(tasks, Move{Task: running.Task, From: h})
		}
	}
	for _, t := range a.Arrivals {
		tasks = append(tasks, Move{Task: t, From: cluster.NoHost})
	}
	slices.SortFunc(tasks, func(a, b Move) int {
		return cmp.Or(cmp.Compare(a.Task.Born.Value, b.Task.Born.Value), strings.Compare(a.Task.ID, b.Task.ID))
	})
	return tasks
}

// offerHosts adds one task's choice to the decision, and reports whether it has any host to choose.
func (a *assignAll) offerHosts(decision *decide.Decision, m Move) bool {
	start := len(decision.Actions)
	pinned := m.From != cluster.NoHost && a.pin(a.state.Record(m.Task, m.From), a.state.Host(m.From)) != ""
	a.aim(m.Task, m.From)
	for _, h := range a.state.Hosts() {
		if h == m.From || !pinned && a.room(h) {
			decision.Offer(cluster.Assign, m.Task, h)
		}
	}
	if len(decision.Actions) == start {
		return false
	}
	decision.Groups = append(decision.Groups, len(decision.Actions))
	return true
}

// try makes a move if the budget allows it and there is still room. It reports whether the task is then settled.
func (a *assignAll) try(m Move) bool {
	if m.To == m.From || m.From != cluster.NoHost && a.movesLeft() <= 0 {
		return true
	}
	a.aim(m.Task, m.From)
	if !a.room(m.To) {
		return false
	}
	a.apply(m)
	return true
}
