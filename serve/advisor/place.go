package advisor

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"sync"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/models"
	"github.com/berth/berth/serve/fault"
	"github.com/berth/berth/serve/memory"
)

// PlaceRequest asks where some tasks should go.
type PlaceRequest struct {
	// Source says who asks, for the log.
	Source string
	// Policy and Scenario may be empty. The default is the model of the scenario, and that is pack.
	Policy, Scenario string
	State            *cluster.State
	Tasks            []*cluster.Task
	Hints            feature.Hints
	// Offered, if not nil, is the only hosts to consider. NoHost stands for one that the state does not have.
	Offered []cluster.HostIndex
	// Grading says which of the offered hosts to grade. It is for a request of one task.
	Grading Grading
	// Explain asks for an explanation of each placement.
	Explain bool
	// NoFallback makes a model's failure an error.
	NoFallback bool
	// Kept names the kept cluster whose state it is, if it is one's. DryRun is true if no room will be held there.
	Kept   string
	DryRun bool
}

// PlaceResult answers a PlaceRequest. Its names may share memory with the request's.
type PlaceResult struct {
	// ID finds the decision in the log.
	ID      string
	Decider Decider
	// Placements has one entry for each task, in the request's order.
	Placements []Placement
	// Timed is true in a scenario where tasks may wait. Order then lists the placed ones as they should start.
	Timed bool
	Order []string
	// Grades has one entry for each offered host, if the request asked.
	Grades []Grade
}

// Placement is the answer for one task.
type Placement struct {
	Task string
	// Host is empty, and Reason set, unless Status is decide.Placed.
	Host string
	// Cards is the GPU cards to use, if the host lists its cards.
	Cards       cluster.Cards
	Status      decide.Status
	Reason      string
	Explanation *Explanation
}

var placers = sync.Pool{New: func() any { return new(decide.Placer) }}

// keep leaves a placer for another request, unless it has more memory than a small one claims.
func keep(placer *decide.Placer) {
	const mostRoom = 16_000
	if placer.Room() <= mostRoom {
		placers.Put(placer)
	}
}

// Place answers a request. It leaves the request's state as it is.
func (a *Advisor) Place(ctx context.Context, request *PlaceRequest) (*PlaceResult, error) {
	if err := memory.Take(ctx, request.footprint()); err != nil {
		return nil, err
	}
	placer := placers.Get().(*decide.Placer)
	defer keep(placer)
	result := &PlaceResult{Placements: make([]Placement, len(request.Tasks))}
	w := wanted{
		name:       cmp.Or(request.Policy, request.Scenario, rules.Pack.Scenario),
		scenario:   request.Scenario,
		noFallback: request.NoFallback,
	}
	decider, err := a.decide(ctx, w, func(set *rules.Set, policy decide.Policy, shadow *models.Entry) error {
		round := round{advisor: a, set: set, policy: policy, shadow: shadow, request: request, result: result}
		return round.run(ctx, placer)
	})
	if err != nil {
		return nil, err
	}
	result.Decider = decider
	result.ID = a.Log.add(Record{
		Source:     request.Source,
		Cluster:    request.Kept,
		DryRun:     request.DryRun,
		Decider:    decider,
		Summary:    summarise(result.Placements),
		Timed:      result.Timed,
		Placements: result.Placements,
	})
	if request.Explain {
		result.Placements = a.worded(decider, result.Placements)
		return result, nil
	}
	for i := range result.Placements {
		result.Placements[i].Explanation = nil // it was made for the log alone
	}
	return result, nil
}

func summarise(placements []Placement) string {
	placed := 0
	for i := range placements {
		if placements[i].Status == decide.Placed {
			placed++
		}
	}
	return "placed " + strconv.Itoa(placed) + " of " + strconv.Itoa(len(placements)) + " tasks"
}

// round is one policy's attempt at a request.
type round struct {
	advisor *Advisor
	set     *rules.Set
	policy  decide.Policy
	shadow  *models.Entry
	request *PlaceRequest
	result  *PlaceResult
	// observed is true once the metrics have seen one of the request's decisions.
	observed bool
	// resources is what ownResources returns.
	resources []string
}

func (r *round) run(ctx context.Context, placer *decide.Placer) error {
	if err := r.validate(); err != nil {
		return err
	}
	r.result.Timed = r.set.Timed
	r.result.Order = nil
	placer.Rules = r.set.Placing
	placer.Policy = r.policy
	placer.Hints = r.request.Hints
	placer.Among = offeredSet(r.request)
	placer.Watch = func(d *decide.Decision, o decide.Outcome) error { return r.record(ctx, d, o) }
	defer func() { placer.Watch = nil }()
	_, err := r.set.Batch(placer, ctx, r.request.State, r.request.Tasks)
	return err
}

// validate checks that the request has what the scenario and the policy need.
func (r *round) validate() error {
	request, scenario := r.request, r.set.Scenario
	if request.Kept != "" && r.set.Timed {
		return fault.Unprocessable("cluster: the backlogs and forecasts of the scenario %s go stale in seconds, "+
			"so send its hosts with each request", scenario)
	}
	input := feature.Input{State: request.State, Waiting: request.Tasks, Hints: request.Hints}
	if err := r.set.Placing.Validate(&input); err != nil {
		return fault.Invalid("%v; the scenario %s needs it", err, scenario)
	}
	// A model is not asked when there is no choice to make, so this cannot be left to it.
	if flat, ok := decide.As[*decide.FlatModel](r.policy); ok {
		if err := flat.Suits(request.State); err != nil {
			return fmt.Errorf("policy %q %w", r.policy.Name(), err)
		}
	}
	return nil
}

func offeredSet(request *PlaceRequest) cluster.HostSet {
	if request.Offered == nil {
		return nil
	}
	set := cluster.NewHostSet(request.State)
	for _, h := range request.Offered {
		if h != cluster.NoHost {
			set.Add(h)
		}
	}
	return set
}

// record writes down one task's outcome, before the state changes.
func (r *round) record(ctx context.Context, d *decide.Decision, o decide.Outcome) (err error) {
	p := &r.result.Placements[o.Index]
	*p = Placement{Task: o.Task.ID, Cards: o.Cards}
	if o.Placed() {
		p.Host = d.State.Host(o.Host).ID
	} else {
		p.Status, p.Reason = r.set.Placing.Explain(d, o.Task)
	}
	if r.set.Timed && o.Placed() {
		r.result.Order = append(r.result.Order, p.Task)
	}
	if err := r.observe(ctx, d); err != nil {
		return err
	}
	if r.request.Grading != GradeNone {
		r.result.Grades, err = r.grade(ctx, d, o)
	}
	if err == nil && (r.request.Explain || o.Index < explained) {
		p.Explanation, err = r.explain(ctx, d, o)
	}
	return err
}
