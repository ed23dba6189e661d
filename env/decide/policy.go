// Package decide builds decisions, asks a policy to score them, and picks the winners.
package decide

import (
	"context"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/feature"
)

// Policy scores candidate actions. Implementations are safe for concurrent use and neither modify nor retain d.
type Policy interface {
	Name() string
	// Score writes one finite score per candidate; higher is better.
	Score(ctx context.Context, d *Decision, scores []float32) error
}

// Selective is a policy that would never take some of the actions on offer, and is not asked to score them.
// If it keeps no host for a task, the task is not placed. If it ranks no waiting task, the scenario orders them.
type Selective interface {
	// Shortlist returns the actions that it would consider, in order. It may reuse their slice.
	Shortlist(in *feature.Input) []cluster.Action
}

// Positional is a policy that may tell identical empty hosts apart, as round robin does. If it says so, it is
// offered all of them. Other policies see only the first.
type Positional interface{ Positional() bool }

// Trader is a policy that may weigh moves against what they save. If it says so, it scores decisions that have Trades.
type Trader interface{ Trades() bool }

// Trades reports whether a policy weighs moves against what they save.
func Trades(p Policy) bool {
	trader, ok := As[Trader](p)
	return ok && trader.Trades()
}

// Picky is a policy that may pass over a task. If it says so, a task that it has wait gets a last turn after the others
// of its round. So room is never left idle beside a task that the policy would put there.
type Picky interface{ PassesOver() bool }

// Wrapper is a policy that adds something to another, and should otherwise be treated as that one.
type Wrapper interface{ Unwrap() Policy }

// As returns the first policy of a type among p and the policies that it wraps.
func As[T any](p Policy) (found T, ok bool) {
	for {
		if found, ok := p.(T); ok {
			return found, true
		}
		wrapper, wraps := p.(Wrapper)
		if !wraps {
			return found, false
		}
		p = wrapper.Unwrap()
	}
}
