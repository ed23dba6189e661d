package wire

import (
	"cmp"

	"github.com/berth/berth/env/plan"
	"github.com/berth/berth/serve/advisor"
)

// Plan is a decoded body of POST /v1/plans.
type Plan struct {
	advisor.PlanRequest
	// With a cluster, State is empty.
	ClusterRef
}

var planFields = optional("hosts", "policy", "max_moves", "min_gain_watts", "headroom", "overload_threshold", "drain",
	"usage_is_forecast", "cluster", "offers", "now_seconds", "move_cost_hours")

// Plan decodes a plan request.
func (d *Decoder) Plan(body []byte) (_ *Plan, err error) {
	d.reset(body)
	p := &Plan{PlanRequest: advisor.PlanRequest{Limits: advisor.DefaultLimits}}
	hasHosts := false
	var offers []*advisor.Offer
	d.object(planFields, func(key string) {
		switch key {
		case "hosts":
			hasHosts = true
			d.array(d.host)
		case "policy":
			p.Policy = d.string()
		case "cluster":
			p.Cluster = d.name()
		case "now_seconds":
			p.Now = d.now()
		case "usage_is_forecast":
			p.Foreseen = d.bool()
		case "offers":
			offers = d.offers()
		case "drain":
			p.Drain = d.names(d.Limits.Hosts)
		default:
			d.limitField(&p.Limits, key)
		}
	})
	if err := cmp.Or(d.finish(), p.check(hasHosts)); err != nil {
		return nil, err
	}
	p.State, err = d.build()
	if err != nil {
		return nil, err
	}
	p.Offers, err = d.linkOffers(offers)
	return p, err
}

func (d *Decoder) limitField(limits *plan.Limits, key string) {
	switch key {
	case "max_moves":
		limits.MaxMoves = d.count(0, maxCount)
	case "move_cost_hours":
		limits.MoveCostHours = d.number(0, MaxMoveCostHours)
	case "min_gain_watts":
		limits.MinGainWatts = d.number(0, maxWatts)
	case "headroom":
		limits.Headroom = d.number(0, 0.99)
	case "overload_threshold":
		limits.Overload = d.number(0.01, 1)
	}
}
