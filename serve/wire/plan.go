package wire

import (
	"cmp"

	"github.com/berth/berth/serve/advisor"
)

// Plan is a decoded body of POST /v1/plans.
type Plan struct {
	advisor.PlanRequest
	// Cluster, if set, stands for the hosts. State is then empty.
	Cluster string
}

var planFields = optional("hosts", "policy", "max_moves", "min_gain_watts", "headroom", "overload_threshold", "drain",
	"usage_is_forecast", "cluster", "offers")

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
		case "max_moves":
			p.Limits.MaxMoves = d.count(0, maxCount)
		case "min_gain_watts":
			p.Limits.MinGainWatts = d.number(0, maxWatts)
		case "headroom":
			p.Limits.Headroom = d.number(0, 0.99)
		case "overload_threshold":
			p.Limits.Overload = d.number(0.01, 1)
		case "usage_is_forecast":
			p.Foreseen = d.bool()
		case "offers":
			offers = d.offers()
		case "drain":
			p.Drain = d.names(d.Limits.Hosts)
		}
	})
	if err := cmp.Or(d.finish(), oneFleet(hasHosts, p.Cluster)); err != nil {
		return nil, err
	}
	p.State, err = d.build()
	if err != nil {
		return nil, err
	}
	p.Offers, err = d.linkOffers(offers)
	return p, err
}
