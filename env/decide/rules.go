package decide

import (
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
	// Heuristic names the baseline that decides when a model cannot.
	Heuristic string
	// Usual names the baseline that most users run today.
	Usual string
	// Plans is true if the scenario moves running tasks, and false if it places new ones.
	Plans bool

	// Needs, if set, names an input that is missing.
	Needs func(s *cluster.State, tasks []*cluster.Task) error
	// Admit, if set, returns why a task is refused, or "".
	Admit func(s *cluster.State, t *cluster.Task) string
	// Order, if set, sorts a round's tasks. Ranked lets a policy that ranks do so instead.
	Order  func(s *cluster.State, tasks []*cluster.Task)
	Ranked bool
	// Waits is true if a task that has no host now is offered again later.
	Waits bool
	// Serial is true if hosts run one task at a time. Where tasks also wait, only an idle host takes one.
	Serial bool
}

// Timed reports whether the order in which tasks start is part of the answer.
func (r *Rules) Timed() bool { return r.Waits || r.Serial }
