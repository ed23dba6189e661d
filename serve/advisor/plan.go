package advisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/berth/berth/baselines"
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cost"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/plan"
	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/models"
	"github.com/berth/berth/serve/fault"
	"github.com/berth/berth/serve/memory"
)

// PlanRequest asks which tasks to move.
type PlanRequest struct {
	// Policy may be empty, for the model of the scenario consolidate or, if moves have a cost, of pack.
	Policy string
	State  *cluster.State
	// Kept names the kept or watched cluster that it is the state of, for the log.
	Kept string
	// Limits has all but the hosts to drain, which Drain names.
	Limits plan.Limits
	Drain  []string
	Offers []Offer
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
	// Added is the hosts of the offers that it uses. They are in none of the other lists.
	Added []Added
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
type Move struct {
	Task, From, To string
	// Cards is the GPU cards to use, if the target lists its cards.
	Cards cluster.Cards
}

// Plan answers a request. It leaves the request's state as it is.
func (a *Advisor) Plan(ctx context.Context, request *PlanRequest) (*PlanResult, error) {
	s, offered, err := withOffers(ctx, request.State, request.Offers)
	if err != nil {
		return nil, err
	}
	if err := memory.Take(ctx, planFootprint(s)); err != nil {
		return nil, err
	}
	asked := plan.Request{Limits: request.Limits, Goal: cost.Of(s), Foreseen: request.Foreseen, Explain: true}
	asked.Drain, err = findHosts(request.State, request.Drain)
	if err != nil {
		return nil, err
	}
	w := request.wanted()
	if w.pays { // the offers are no part of the average
		asked.AverageHost = asked.Goal.Average(s, request.State.Hosts())
	}
	var made *plan.Plan
	decider, err := a.decide(ctx, w, func(_ *rules.Set, policy decide.Policy, _ *models.Entry) error {
		planner, err := plannerFor(w, policy)
		if err != nil {
			return err
		}
		made, err = planner.Plan(ctx, s, asked)
		if err != nil {
			return err
		}
		return plan.Verify(ctx, s, made.Moves, asked.Limits)
	})
	if err != nil {
		return nil, err
	}
	result := describePlan(s, made, asked.Goal, offered)
	result.Warnings = append(result.Warnings, undrained(s, made, asked.Drain)...)
	result.Decider = decider
	summary := fmt.Sprintf("%d moves free %d of %d hosts", len(result.Moves), len(result.Freed),
		len(request.State.Hosts()))
	result.ID = a.Log.add(Record{
		Source: "plans", Cluster: request.Kept, Decider: decider, Summary: summary, Moves: result.Moves,
	})
	return result, nil
}

func (r *PlanRequest) wanted() wanted {
	if r.Limits.MoveCostHours > 0 {
		return wanted{name: cmp.Or(r.Policy, rules.Pack.Scenario), plans: true, pays: true}
	}
	return wanted{name: cmp.Or(r.Policy, rules.Consolidate.Scenario), plans: true}
}

// errCannotPay calls for the fallback. The model is not at fault, so that is not counted as its failure.
var errCannotPay = errors.New("the model has version 1 of the features, which cannot weigh the cost of a move")

// plannerFor searches for a model, and for the heuristic that stands in for one, unless moves have a cost. A heuristic
// that is asked for by name plans as it was published, since it is there to be compared with.
func plannerFor(w wanted, policy decide.Policy) (plan.Planner, error) {
	_, isBaseline := baselines.Find(rules.Consolidate.Scenario, w.name)
	switch {
	case w.pays && !decide.Trades(policy):
		return nil, errCannotPay
	case w.pays:
		return plan.Paying(policy), nil
	case isBaseline:
		return plan.For(policy), nil
	}
	return plan.Searching(policy), nil
}

// undrained has a warning for each host that was to be drained and stays in use.
func undrained(s *cluster.State, made *plan.Plan, drain []cluster.HostIndex) (warnings []string) {
	for _, h := range drain {
		if why, stays := made.Stays[h]; stays {
			warnings = append(warnings, fmt.Sprintf("host %q cannot be drained: %s", s.Host(h).ID, why))
		}
	}
	return warnings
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

func describePlan(
	s *cluster.State, made *plan.Plan, goal *cost.Objective, offered map[cluster.HostIndex]string,
) *PlanResult {
	isOffered := func(h cluster.HostIndex) bool { return offered[h] != "" }
	result := &PlanResult{
		Moves:      make([]Move, len(made.Moves)),
		Freed:      hostIDs(s, made.Freed),
		Started:    hostIDs(s, slices.DeleteFunc(made.Started, isOffered)),
		Overloaded: hostIDs(s, made.Overloaded),
		Saving:     made.Saving,
		Bound:      made.Bound,
		Basis:      goal.Basis,
		WattsSaved: made.WattsSaved,
	}
	if warning := goal.Warning(); warning != "" {
		result.Warnings = []string{warning}
	}
	for i, m := range made.Moves {
		result.Moves[i] = Move{Task: m.Task.ID, From: s.Host(m.From).ID, To: s.Host(m.To).ID}
		if made.Cards != nil {
			result.Moves[i].Cards = made.Cards[i]
		}
	}
	for _, h := range s.Hosts() {
		id := s.Host(h).ID
		why, stays := made.Stays[h]
		_, freed := slices.BinarySearch(result.Freed, id)
		switch {
		case isOffered(h) && stays:
			result.Added = append(result.Added, Added{Host: id, Offer: offered[h]})
		case stays:
			result.Kept = append(result.Kept, Rejection{Host: id, Reason: why})
		case !freed && !isOffered(h):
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
