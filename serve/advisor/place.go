package advisor

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/berth/berth/api"
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/models"
	"github.com/berth/berth/serve/fault"
	"github.com/berth/berth/serve/wire"
)

var placers = sync.Pool{New: func() any { return new(decide.Placer) }}

// Place answers a placement request. It leaves the request's state as it is.
func (a *Advisor) Place(ctx context.Context, request *wire.Placement) (*api.PlacementReply, error) {
	s := request.State
	placer := placers.Get().(*decide.Placer)
	defer placers.Put(placer)
	reply := &api.PlacementReply{Placements: make([]api.Placement, len(request.Tasks))}
	for i, t := range request.Tasks {
		t.Owner = &reply.Placements[i]
	}
	var err error
	name := cmp.Or(request.Policy, request.Scenario, rules.Pack.Scenario)
	reply.Policy, err = a.decide(ctx, name, request.Scenario, false, func(r *decide.Rules, policy decide.Policy) error {
		if r.Needs != nil {
			if err := r.Needs(s, request.Tasks); err != nil {
				return fault.Invalid("%v; the scenario %s needs it", err, r.Scenario)
			}
		}
		if model, ok := policy.(*models.Model); ok { // also when no decision has a choice to make
			if err := model.Suits(s); err != nil {
				return fmt.Errorf("policy %q %w", name, err)
			}
		}
		if reply.Order = nil; r.Timed() {
			reply.Order = []string{}
		}
		placer.Rules, placer.Policy = r, policy
		placer.Watch = func(d *decide.Decision, o decide.Outcome) (err error) {
			p := o.Task.Owner.(*api.Placement)
			*p = api.Placement{Task: o.Task.ID, Host: hostID(s, o), Reason: reason(r, d, o)}
			if r.Timed() {
				if p.Status = statuses[o.Status]; p.Host != nil {
					reply.Order = append(reply.Order, p.Task)
				}
			}
			if request.Explain {
				p.Explanation, err = a.explain(ctx, placer, d, o)
			}
			return err
		}
		_, err := placer.Batch(ctx, s, request.Tasks)
		return err
	})
	return reply, err
}

var statuses = [...]string{decide.Placed: api.StatusPlaced, decide.FitsNowhere: api.StatusFitsNowhere, decide.Waiting: api.StatusWait, decide.Refused: api.StatusRefused}

// reason says why a task was not placed.
func reason(r *decide.Rules, d *decide.Decision, o decide.Outcome) string {
	s := d.State
	switch {
	case o.Status == decide.Placed:
		return ""
	case o.Status == decide.Refused:
		return "refused: " + r.Admit(s, o.Task)
	case o.Status == decide.FitsNowhere:
		return "fits nowhere; it " + s.WhyNowhere(o.Task)
	case len(d.Actions) > 0:
		return "wait: the policy holds it back, although it " + s.WhyNowhere(o.Task)
	case len(s.Feasible(nil, o.Task, false)) == 0:
		return "wait: for now it " + s.WhyNowhere(o.Task)
	case r.Serial:
		return "wait: it " + s.WhyNowhere(o.Task) + ", and each of those is busy"
	}
	return "wait: it " + s.WhyNowhere(o.Task) + ", and on each of those online use would squeeze it before it ends"
}

func hostID(s *cluster.State, o decide.Outcome) *string {
	if o.Status != decide.Placed {
		return nil
	}
	return new(s.Hosts[o.Host].ID)
}
