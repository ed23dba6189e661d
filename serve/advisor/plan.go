package advisor

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/berth/berth/api"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/plan"
	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/models"
	"github.com/berth/berth/serve/wire"
)

// Plan answers a plan request, and returns the decision's id too.
func (a *Advisor) Plan(ctx context.Context, request *wire.Plan) (_ *api.PlanReply, id string, err error) {
	options, err := request.Resolved()
	if err != nil {
		return nil, "", err
	}
	s := request.State
	var made *plan.Plan
	policy, err := a.decide(ctx, wanted{name: cmp.Or(request.Policy, rules.Consolidate.Scenario), plans: true}, func(_ *decide.Rules, policy decide.Policy, _ *models.Entry) (err error) {
		made, err = (&plan.Planner{Policy: policy, Options: options}).Plan(ctx, s, nil)
		return err
	})
	if err != nil {
		return nil, "", err
	}
	ids := func(hosts []int) []string {
		names := make([]string, len(hosts))
		for i, host := range hosts {
			names[i] = s.Hosts[host].ID
		}
		return names
	}
	reply := &api.PlanReply{Policy: policy, Moves: make([]api.Move, len(made.Moves)), WattsSaved: math.Round(made.WattsSaved*10)/10 + 0,
		FreedHosts: ids(made.Freed), StartedHosts: ids(made.Started), OverloadedHosts: ids(made.Overloaded),
		IdleHosts: []string{}, KeptHosts: []api.Rejection{}}
	for i, m := range made.Moves {
		reply.Moves[i] = api.Move{Task: m.Task.ID, From: s.Hosts[m.From].ID, To: s.Hosts[m.To].ID}
	}
	for host := range s.Hosts {
		if why, stays := made.Stays[host]; stays {
			reply.KeptHosts = append(reply.KeptHosts, api.Rejection{Host: s.Hosts[host].ID, Reason: why})
		} else if _, freed := slices.BinarySearch(made.Freed, host); !freed {
			reply.IdleHosts = append(reply.IdleHosts, s.Hosts[host].ID)
		}
	}
	summary := fmt.Sprintf("%d moves free %d of %d hosts", len(reply.Moves), len(reply.FreedHosts), len(s.Hosts))
	return reply, a.Log.add(api.Decision{Source: "plans", Policy: policy, Summary: summary, Moves: reply.Moves}), nil
}
