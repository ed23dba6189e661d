package advisor

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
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

// Place answers a placement request from a source, and returns the decision's id too. It leaves the
// request's state as it is.
func (a *Advisor) Place(ctx context.Context, source string, request *wire.Placement) (_ *api.PlacementReply, id string, err error) {
	placer := placers.Get().(*decide.Placer)
	defer placers.Put(placer)
	reply := &api.PlacementReply{Placements: make([]api.Placement, len(request.Tasks))}
	for i, t := range request.Tasks {
		t.Owner = i
	}
	w := wanted{name: cmp.Or(request.Policy, request.Scenario, rules.Pack.Scenario), scenario: request.Scenario, only: request.NoFallback}
	reply.Policy, err = a.decide(ctx, w, func(r *decide.Rules, policy decide.Policy, shadow *models.Entry) error {
		placer.Rules, placer.Policy = r, policy
		return a.place(ctx, placer, shadow, request, reply)
	})
	if placer.Watch = nil; err != nil {
		return nil, "", err
	}
	placed := 0
	for _, p := range reply.Placements {
		if p.Host != nil {
			placed++
		}
	}
	id = a.Log.add(api.Decision{Source: source, Policy: reply.Policy, Placements: reply.Placements,
		Summary: "placed " + strconv.Itoa(placed) + " of " + strconv.Itoa(len(request.Tasks)) + " tasks"})
	for i := 0; !request.Explain && i < min(len(reply.Placements), detailed); i++ {
		reply.Placements[i].Explanation = nil
	}
	return reply, id, nil
}

func (a *Advisor) place(ctx context.Context, placer *decide.Placer, shadow *models.Entry, request *wire.Placement, reply *api.PlacementReply) error {
	s, r := request.State, placer.Rules
	if request.Kept && r.Timed() {
		return fault.Unprocessable("cluster: the backlogs and forecasts of the scenario %s go stale in seconds, so send its hosts with each request", r.Scenario)
	}
	if r.Needs != nil {
		if err := r.Needs(s, request.Tasks); err != nil {
			return fault.Invalid("%v; the scenario %s needs it", err, r.Scenario)
		}
	}
	model, isModel := placer.Policy.(*models.Model)
	if isModel { // also when no decision has a choice to make
		if err := model.Suits(s); err != nil {
			return fmt.Errorf("policy %q %w", model.Name(), err)
		}
	}
	if reply.Order = nil; r.Timed() {
		reply.Order = []string{}
	}
	observed := !isModel
	placer.Watch = func(d *decide.Decision, o decide.Outcome) (err error) {
		i := o.Task.Owner.(int)
		p := &reply.Placements[i]
		*p = api.Placement{Task: o.Task.ID, Host: hostID(s, o), Cards: o.Cards.List(), Reason: reason(r, d, o)}
		if r.Timed() {
			if p.Status = statuses[o.Status]; p.Host != nil {
				reply.Order = append(reply.Order, p.Task)
			}
		}
		if !observed && len(d.Actions) > 1 {
			observed, err = true, a.observe(ctx, model, shadow, d)
		}
		if err == nil && (request.Explain || i < detailed) {
			p.Explanation, err = a.explain(ctx, placer, d, o, request.Explain)
		}
		return err
	}
	if isModel && !r.Timed() && len(request.Tasks) > 1 {
		return placer.Search(ctx, s, request.Tasks)
	}
	_, err := placer.Batch(ctx, s, request.Tasks)
	return err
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
	return new(strings.Clone(s.Hosts[o.Host].ID))
}
