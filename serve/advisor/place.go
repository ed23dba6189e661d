package advisor

import (
	"cmp"
	"context"
	"sync"

	"github.com/berth/berth/api"
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/rules"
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
	reply.Policy, err = a.decide(ctx, cmp.Or(request.Policy, rules.Pack.Scenario), false, func(r *decide.Rules, policy decide.Policy) error {
		placer.Rules, placer.Policy = r, policy
		placer.Watch = func(d *decide.Decision, o decide.Outcome) (err error) {
			p := o.Task.Owner.(*api.Placement)
			if *p = (api.Placement{Task: o.Task.ID, Host: hostID(s, o)}); p.Host == nil {
				p.Reason = s.WhyNowhere(o.Task)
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

func hostID(s *cluster.State, o decide.Outcome) *string {
	if o.Status != decide.Placed {
		return nil
	}
	return new(s.Hosts[o.Host].ID)
}
