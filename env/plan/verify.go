package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/berth/berth/env/cluster"
)

// Verify replays a plan's moves through the feasibility check, and names the first that is not allowed at its turn.
// It knows tasks by their IDs, and leaves s as it is.
func Verify(ctx context.Context, s *cluster.State, moves []Move, limits Limits) error {
	defer s.Rewind(s.Mark())
	var filter cluster.Filter
	made := 0
	for i, m := range moves {
		if err := ctx.Err(); err != nil {
			return err
		}
		if m.From != cluster.NoHost {
			made++
			at := find(s.Tasks(m.From), m.Task)
			if at < 0 {
				return fmt.Errorf("move %d: task %q is not on host %q", i, m.Task.ID, s.Host(m.From).ID)
			}
			m.Task = s.Tasks(m.From)[at].Task
		}
		filter.Reset(s, m.Task, m.From)
		if why := forbidden(&filter, m, made > limits.MaxMoves); why != "" {
			return fmt.Errorf("move %d, of task %q to host %q: %s", i, m.Task.ID, s.Host(m.To).ID, why)
		}
		if m.From == cluster.NoHost {
			s.Apply(cluster.Start{Task: m.Task, Host: m.To})
		} else {
			s.Apply(m)
		}
	}
	return nil
}

// find returns the place in a list of a task or of its copy, or -1. It is much quicker for the task itself.
func find(tasks []cluster.Running, t *cluster.Task) int {
	if at := slices.IndexFunc(tasks, func(r cluster.Running) bool { return r.Task == t }); at >= 0 {
		return at
	}
	return slices.IndexFunc(tasks, func(r cluster.Running) bool { return r.ID == t.ID })
}

// forbidden returns why a move may not be made, or "".
func forbidden(filter *cluster.Filter, m Move, overBudget bool) string {
	switch {
	case overBudget:
		return "the move budget is spent"
	case m.From != cluster.NoHost && m.Task.Pin != "":
		return "the task " + m.Task.Pin
	case !filter.NoWorse(m.To):
		return "a soft rule would be less well met"
	}
	return filter.Why(m.To)
}
