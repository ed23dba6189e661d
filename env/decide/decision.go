package decide

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/feature"
)

// Decision is a list of feasible actions, in the order that settles ties.
type Decision struct {
	feature.Input
	// Groups, if not empty, splits Actions into several choices. It holds the end of each.
	Groups []int
	// Filter is the feasibility check for the task, in a decision that places one.
	Filter cluster.Filter

	// merge is true if identical empty hosts are offered as one.
	merge bool
	// enough is the Enough of the policy's schema, or nil.
	enough func(*feature.Input, []cluster.Action) bool

	matrix               feature.Matrix
	scores, second, rows []float32
}

// ErrScore is returned when a policy's score is NaN or infinite.
var ErrScore = errors.New("a score is not finite")

// Reset starts a new decision with no actions, reusing d's memory. Its hints and its waiting tasks stay.
func (d *Decision) Reset(s *cluster.State) {
	d.State = s
	d.Actions = d.Actions[:0]
	d.Groups = d.Groups[:0]
	d.Trades = d.Trades[:0]
	d.Moving = cluster.Running{}
	d.scores = d.scores[:0]
}

// Offer adds one action.
func (d *Decision) Offer(verb cluster.Verb, t *cluster.Task, h cluster.HostIndex) {
	d.Actions = append(d.Actions, cluster.Action{Verb: verb, Task: t, Host: h})
}

// OfferHosts makes the filter's candidates the actions. Of identical empty hosts, it may offer only the first.
// It may leave out those that the policy would not consider, since it has enough before them.
func (d *Decision) OfferHosts() {
	if d.enough == nil || d.RunsFull {
		d.Actions = d.Filter.Candidates(d.Actions, d.merge)
		return
	}
	enough := func(first []cluster.Action) bool { return d.enough(&d.Input, first) }
	d.Actions = d.Filter.FirstCandidates(d.Actions, d.merge, enough)
}

// OfferEveryHost is OfferHosts for hosts that differ even when they are empty, by their queues or forecasts.
func (d *Decision) OfferEveryHost() { d.Actions = d.Filter.Candidates(d.Actions, false) }

// shortlist drops the actions that a policy would not consider.
func (d *Decision) shortlist(p Policy) {
	if selective, ok := As[Selective](p); ok {
		d.Actions = selective.Shortlist(&d.Input)
	}
}

// Features encodes the decision. The result is valid until the next call.
func (d *Decision) Features(schema *feature.Schema) *feature.Matrix {
	schema.Encode(&d.matrix, &d.Input)
	return &d.matrix
}

// Encoded returns what Features returned last.
func (d *Decision) Encoded() *feature.Matrix { return &d.matrix }

// Scores asks p to score the actions, unless they have been scored since the last Reset.
func (d *Decision) Scores(ctx context.Context, p Policy) ([]float32, error) {
	if len(d.scores) == len(d.Actions) {
		return d.scores, nil
	}
	d.scores = cluster.Resize(d.scores, len(d.Actions))
	if err := d.score(ctx, p); err != nil {
		d.scores = d.scores[:0] // so that a later call cannot return them
		return nil, fmt.Errorf("policy %q: %w", p.Name(), err)
	}
	return d.scores, nil
}

func (d *Decision) score(ctx context.Context, p Policy) error {
	if err := p.Score(ctx, d, d.scores); err != nil {
		return err
	}
	for _, score := range d.scores {
		if score*0 != 0 { // true for NaN and for either infinity
			return fmt.Errorf("%w: %v", ErrScore, score)
		}
	}
	return nil
}

// Choose returns the action that p scores highest, the earliest of equals. There must be at least one.
// With only one, p is not asked.
func (d *Decision) Choose(ctx context.Context, p Policy) (cluster.Action, error) {
	if len(d.Actions) == 1 {
		return d.Actions[0], nil
	}
	scores, err := d.Scores(ctx, p)
	if err != nil {
		return cluster.Action{}, err
	}
	return d.Actions[Best(scores)], nil
}

// Second returns the action that another policy would choose. It leaves the scores as they are.
func (d *Decision) Second(ctx context.Context, p Policy) (cluster.Action, error) {
	first, actions := d.scores, d.Actions
	d.scores = d.second[:0]
	if d.offersWaitInVain(p) {
		d.Actions = actions[:len(actions)-1]
	}
	action, err := d.Choose(ctx, p)
	d.second = d.scores
	d.scores = first
	d.Actions = actions
	return action, err
}

// offersWaitInVain reports whether Wait stands beside other actions, and a policy would not consider it.
func (d *Decision) offersWaitInVain(p Policy) bool {
	waits := func(a cluster.Action) bool { return a.Verb == cluster.Wait }
	selective, ok := As[Selective](p)
	if !ok || len(d.Actions) < 2 || !waits(d.Actions[len(d.Actions)-1]) {
		return false
	}
	in := d.Input
	in.Actions = slices.Clone(d.Actions)
	return !slices.ContainsFunc(selective.Shortlist(&in), waits)
}

// Rank lets a policy order the waiting tasks. It writes a key for each, lowest for the one to start first.
// It reports false, and writes nothing, if the policy does not rank tasks.
func (d *Decision) Rank(ctx context.Context, p Policy, keys []float64) (bool, error) {
	for _, t := range d.Waiting {
		d.Offer(cluster.Next, t, 0)
	}
	d.shortlist(p)
	if len(d.Actions) < len(d.Waiting) {
		return false, nil
	}
	scores, err := d.Scores(ctx, p)
	for i, score := range scores {
		keys[i] = -float64(score)
	}
	return true, err
}

// Choices yields the bounds in Actions of each choice.
func (d *Decision) Choices(yield func(start, end int) bool) {
	if len(d.Groups) == 0 {
		yield(0, len(d.Actions))
	}
	start := 0
	for _, end := range d.Groups {
		if !yield(start, end) {
			return
		}
		start = end
	}
}

// Best returns the index of the first highest score.
func Best(scores []float32) int {
	best, highest := 0, scores[0]
	for i, score := range scores {
		if score > highest {
			best = i
			highest = score
		}
	}
	return best
}
