package decide

import (
	"context"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/feature"
)

// Rules is how one scenario turns tasks into decisions, in the simulator and in service alike.
type Rules interface {
	// Validate names an input that the scenario needs and that is missing. The tasks are in.Waiting.
	Validate(in *feature.Input) error
	// Order writes a key for each of d.Waiting, lowest for the task to decide first. The keys start at zero, and
	// tasks with equal keys keep their order.
	Order(ctx context.Context, d *Decision, policy Policy, keys []float64) error
	// Candidates offers the actions for a task. The decision's Filter is ready for it.
	Candidates(d *Decision, t *cluster.Task)
	// Start changes the state as an outcome would, so that the next task of a batch sees it.
	Start(s *cluster.State, o Outcome)
	// Explain says what became of a task that was not placed, and why. It is given the task's decision.
	Explain(d *Decision, t *cluster.Task) (Status, string)
}

// Status is what became of a task.
type Status uint8

// The statuses.
const (
	Placed Status = iota
	// FitsNowhere means no host now or, where tasks may wait, no host ever.
	FitsNowhere
	Waiting
	Refused
)
