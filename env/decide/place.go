package decide

import (
	"context"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/feature"
)

// Rules is how one scenario turns tasks into decisions, in the simulator and in service alike.
type Rules struct {
	Scenario string
	// Schema is the features of Berth's own model.
	Schema *feature.Schema
	// Paper, if set, returns the flat features of the scenario's paper for a fleet size.
	Paper func(hosts int) *feature.Schema
	// Plans is true if the scenario moves running tasks, and false if it places new ones.
	Plans bool
	// Heuristic names the baseline that decides when a model cannot.
	Heuristic string
}

// Status is what became of a task.
type Status uint8

// The statuses.
const (
	Placed Status = iota
	FitsNowhere
)

// Outcome is the answer for one task.
type Outcome struct {
	Task   *cluster.Task
	Status Status
	// Host is valid when Status is Placed.
	Host int
}

// Placer places tasks by one policy. It reuses its buffers, and is not safe for concurrent use.
type Placer struct {
	Rules  *Rules
	Policy Policy
	// Watch, if set, sees each outcome and its decision before the state changes.
	Watch func(d *Decision, o Outcome) error

	decision Decision
}

// Choose decides where t should go. It leaves s as it is.
func (p *Placer) Choose(ctx context.Context, s *cluster.State, t *cluster.Task) (Outcome, error) {
	d := &p.decision
	d.Reset(s)
	d.Actions = s.Feasible(d.Actions, t, !positional(p.Policy))
	outcome := Outcome{Task: t, Status: FitsNowhere}
	if len(d.Actions) > 0 {
		action, err := d.Choose(ctx, p.Policy)
		if err != nil {
			return outcome, err
		}
		outcome.Status, outcome.Host = Placed, int(action.Host)
	}
	if p.Watch != nil {
		return outcome, p.Watch(d, outcome)
	}
	return outcome, nil
}

// Batch places tasks one after another, so that the outcomes are feasible together, and returns
// the outcomes in the order decided. It leaves s as it is.
func (p *Placer) Batch(ctx context.Context, s *cluster.State, tasks []*cluster.Task) ([]Outcome, error) {
	outcomes := make([]Outcome, 0, len(tasks))
	defer func() {
		for _, o := range outcomes {
			if o.Status == Placed {
				s.Remove(o.Task, o.Host)
			}
		}
	}()
	for _, t := range tasks {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		o, err := p.Choose(ctx, s, t)
		if err != nil {
			return nil, err
		}
		if o.Status == Placed {
			s.Add(t, o.Host)
		}
		outcomes = append(outcomes, o)
	}
	return outcomes, nil
}
