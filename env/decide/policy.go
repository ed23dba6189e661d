// Package decide builds decisions, asks a policy to score them, and picks the winners.
package decide

import (
	"context"
	"errors"
	"fmt"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/feature"
)

// Policy scores candidate actions. Implementations are safe for concurrent use and neither modify
// nor retain d.
type Policy interface {
	Name() string
	// Score writes one finite score per candidate; higher is better.
	Score(ctx context.Context, d *Decision, scores []float32) error
}

// Traits says which decisions a policy takes part in. The zero value suits most.
type Traits struct {
	// Positional policies may tell identical empty hosts apart, as round robin does, and are offered
	// all of them. Others see only the first.
	Positional bool
	// Ranks is for policies that choose which waiting task goes next, where the scenario lets them.
	Ranks bool
	// Careful policies are offered only hosts whose online forecast leaves room until the task ends.
	Careful bool
	// Waits is for policies that may leave a task waiting although it fits, where the scenario lets them.
	Waits bool
	// Assigns is for policies that plan by giving every task a host at once.
	Assigns bool
}

// TraitsOf returns the traits of a policy that has a method Traits, and otherwise none.
func TraitsOf(p Policy) Traits {
	if q, ok := p.(interface{ Traits() Traits }); ok {
		return q.Traits()
	}
	return Traits{}
}

// Decision is a list of feasible actions, in the order that settles ties.
type Decision struct {
	State   *cluster.State
	Actions []cluster.Action
	// Groups, if not empty, splits Actions into several choices. It holds the end of each.
	Groups []int

	matrix               feature.Matrix
	scores, second, rows []float32
}

// Features encodes the decision. The result is valid until the next call.
func (d *Decision) Features(schema *feature.Schema) *feature.Matrix {
	schema.Encode(&d.matrix, d.State, d.Actions)
	return &d.matrix
}

// ErrScore is returned when a policy's score is NaN or infinite.
var ErrScore = errors.New("a score is not finite")

// Reset starts a new decision with no actions, reusing d's memory.
func (d *Decision) Reset(s *cluster.State) {
	d.State, d.Actions, d.Groups, d.scores = s, d.Actions[:0], d.Groups[:0], d.scores[:0]
}

// Scores asks p to score the actions, unless they have been scored since the last Reset.
func (d *Decision) Scores(ctx context.Context, p Policy) ([]float32, error) {
	if len(d.scores) == len(d.Actions) {
		return d.scores, nil
	}
	d.scores = cluster.Resize(d.scores, len(d.Actions))
	if err := p.Score(ctx, d, d.scores); err != nil {
		return nil, fmt.Errorf("policy %q: %w", p.Name(), err)
	}
	for _, score := range d.scores {
		if score*0 != 0 {
			return nil, fmt.Errorf("policy %q: %w: %v", p.Name(), ErrScore, score)
		}
	}
	return d.scores, nil
}

// Choose returns the action that p scores highest, the earliest of equals. There must be at least
// one; with only one, p is not asked.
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
	d.scores, d.second = d.second[:0], d.scores
	defer func() { d.scores, d.second = d.second, d.scores }()
	return d.Choose(ctx, p)
}

// Best returns the index of the first highest score.
func Best(scores []float32) int {
	best, highest := 0, scores[0]
	for i, score := range scores {
		if score > highest {
			best, highest = i, score
		}
	}
	return best
}

// Encoded returns what Features returned last.
func (d *Decision) Encoded() *feature.Matrix { return &d.matrix }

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
