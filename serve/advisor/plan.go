package advisor

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cost"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/plan"
	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/models"
	"github.com/berth/berth/serve/fault"
)

// PlanRequest asks which tasks to move.
type PlanRequest struct {
	// Policy may be empty, for the model of the scenario consolidate.
	Policy string
	State  *cluster.State
	// Limits has all but the hosts to drain, which Drain names.
	Limits plan.Limits
	Drain  []string
	// Foreseen is true if measured use is the demand to come.
	Foreseen bool
}

// DefaultLimits is the limits of a request that sets none.
var DefaultLimits = plan.Limits{MaxMoves: plan.Unlimited, Overload: 0.9}

// PlanResult answers a PlanRequest. Its names may share memory with the request's. Hosts are in the order of their IDs.
type PlanResult struct {
	// ID finds the decision in the log.
	ID      string
	Decider Decider
	// Moves are in order, and each is feasible when its turn comes.
	Moves []Move
	// Freed is the hosts that the plan empties, Started the empty ones that it uses, and Idle the other empty ones.
	Freed, Started, Idle []string
	// Overloaded is the hosts whose measured use is still too high afterwards.
	Overloaded []string
	// Kept says why each other host stays on.
	Kept []Rejection
	// Saving is for an hour, in the unit of Basis. No plan within the same limits could save more than Bound.
	Saving, Bound float64
	Basis         cost.Basis
	WattsSaved    float64
	Warnings      []string
}

// Move takes a task from one host to another.
type Move struct{ Task, From, To string }

// Plan answers a request. It leaves the request's state as it is.
func (a *Advisor) Plan(ctx context.Context, request *PlanRequest) (*PlanResult, error) {
	s := request.State
	asked := plan.Request{Limits: request.Limits, Goal: cost.Of(s), Foreseen: request.Foreseen, Explain: true}
	drain, err := findHosts(s, request.Drain)
	if err != nil {
		return nil, err
	}
	asked.Drain = drain
	var made *plan.Plan
	w := wanted{name: cmp.Or(request.Policy, rules.Consolidate.Scenario), plans: true}
	decider, err := a.decide(ctx, w, func(_ *rules.Set, policy decide.Policy, _ *models.Entry) (err error) {
		made, err = plan.For(policy).Plan(ctx, s, asked)
		if err != nil {
			return err
		}
		return plan.Verify(s, made.Moves, asked.Limits)
	})
	if err != nil {
		return nil, err
	}
	result := describePlan(s, made, asked.Goal)
	result.Decider = decider
	summary := fmt.Sprintf("%d moves free %d of %d hosts", len(result.Moves), len(result.Freed), len(s.Hosts()))
	result.ID = a.Log.add(Record{Source: "plans", Decider: decider, Summary: summary, Moves: result.Moves})
	return result, nil
}

// findHosts returns the hosts to drain, each once and in the order of their IDs.
func findHosts(s *cluster.State, ids []string) (hosts []cluster.HostIndex, err error) {
	for i, id := range ids {
		h := s.Find(id)
		if h == cluster.NoHost {
			return nil, fault.Invalid("drain[%d]: %q is not one of the hosts", i, id)
		}
		hosts = append(hosts, h)
	}
	slices.SortFunc(hosts, func(a, b cluster.HostIndex) int { return cmp.Compare(s.Rank(a), s.Rank(b)) })
	return slices.Compact(hosts), nil
}

func describePlan(s *cluster.State, made *plan.Plan, goal *cost.Objective) *PlanResult {
	result := &PlanResult{
		Moves:      make([]Move, len(made.Moves)),
		Freed:      hostIDs(s, made.Freed),
		Started:    hostIDs(s, made.Started),
		Overloaded: hostIDs(s, made.Overloaded),
		Saving:     made.Saving,
		Basis:      goal.Basis,
		WattsSaved: made.WattsSaved,
	}
	if warning := goal.Warning(); warning != "" {
		result.Warnings = []string{warning}
	}
	for i, m := range made.Moves {
		result.Moves[i] = Move{Task: m.Task.ID, From: s.Host(m.From).ID, To: s.Host(m.To).ID}
	}
	for _, h := range s.Hosts() {
		id := s.Host(h).ID
		if why, stays := made.Stays[h]; stays {
			result.Kept = append(result.Kept, Rejection{Host: id, Reason: why})
		} else if _, freed := slices.BinarySearch(result.Freed, id); !freed {
			result.Idle = append(result.Idle, id)
		}
	}
	return result
}

func hostIDs(s *cluster.State, hosts []cluster.HostIndex) []string {
	ids := make([]string, len(hosts))
	for i, h := range hosts {
		ids[i] = s.Host(h).ID
	}
	return ids
}
