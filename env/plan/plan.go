// Package plan makes migration plans: it relieves overloaded hosts and empties whole hosts, with a policy ranking
// the choices. The simulator and the server both plan with it.
package plan

import (
	"context"
	"math"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cost"
	"github.com/berth/berth/env/decide"
)

// Limits are the rules that hold whatever the policy says.
type Limits struct {
	// MaxMoves is the move budget.
	MaxMoves int
	// MoveCostHours is what a move costs, in hours of an average host. Only the planner of Paying heeds it.
	MoveCostHours float64
	// MinGainWatts is the least that emptying a host must save.
	MinGainWatts float64
	// Headroom is the share of each resource that a move must leave unrequested on its target.
	Headroom float64
	// Overload is the share of capacity above which measured use is an overload.
	Overload float64
	// Drain lists hosts to empty whatever it saves. They take no tasks.
	Drain []cluster.HostIndex
	// Direct forbids moves that only make room for others, for callers that cannot choose a move's target.
	Direct bool
	// Once forbids a task to move twice. That may cost a little of the saving.
	Once bool
}

// Unlimited is the MaxMoves of a plan that may make any number.
const Unlimited = math.MaxInt32

// Request is what to plan for.
type Request struct {
	Limits
	// Goal is what the plan lowers. Nil means the fleet's own, by cost.Of.
	Goal *cost.Objective
	// AverageHost is the cost that MoveCostHours counts in. Zero means the Goal's Average of all the hosts.
	AverageHost float64
	// Arrivals is new tasks, of which the plan starts as many as it can.
	Arrivals []*cluster.Task
	// Foreseen is true if measured use is the demand to come, so that no margin is kept for guessing it.
	Foreseen bool
	// Unaided leaves every trade to a model, which is in training.
	Unaided bool
	// Explain asks why each host stays on, and for a bound on the saving.
	Explain bool
}

// Move is one step of a plan. From is NoHost for an arrival. Task may be a copy of the caller's task.
type Move = cluster.Move

// Plan is ordered moves, each feasible at its turn. Its lists of hosts are in the order of their IDs.
type Plan struct {
	Moves []Move
	// Cards has the GPU cards that each move takes. It is nil if no host lists its cards.
	Cards []cluster.Cards
	// Freed lists the hosts that the plan empties, and Started the empty ones that it uses.
	Freed, Started []cluster.HostIndex
	// Overloaded lists the hosts whose measured use is still too high afterwards.
	Overloaded []cluster.HostIndex
	// Saving is for an hour, by the request's Goal. Unless that is in watts, WattsSaved takes cluster.DefaultPower
	// where a host has none.
	Saving, WattsSaved float64
	// If the request asked, Stays says why each host in use afterwards is, and no plan could save more than Bound.
	Stays map[cluster.HostIndex]string
	Bound float64
}

// Planner makes plans by one policy. It reuses its buffers, and is not safe for concurrent use.
type Planner interface {
	// Plan tries its moves on s, and takes them all back.
	Plan(ctx context.Context, s *cluster.State, request Request) (*Plan, error)
}

// Assigner is a policy that plans by giving every task a host at once.
type Assigner interface{ AssignsAll() }

// For returns the planner that suits a policy.
func For(policy decide.Policy) Planner {
	if _, assigns := decide.As[Assigner](policy); assigns {
		return &assignAll{draft: draft{policy: policy}}
	}
	return &greedy{draft: draft{policy: policy}}
}

// Searching is For with a search for the cheapest packing, which the policy orders. It takes no arrivals.
func Searching(policy decide.Policy) Planner {
	if _, assigns := decide.As[Assigner](policy); assigns {
		return For(policy)
	}
	return &searching{greedy{draft: draft{policy: policy, movesCards: true, searches: true}}}
}

// Paying returns the planner that makes only the moves that a policy expects to pay. The policy must be one that
// decide.Trades. It takes no arrivals.
func Paying(policy decide.Policy) Planner {
	return &paying{greedy: greedy{draft: draft{policy: policy, movesCards: true}, pays: true}}
}
