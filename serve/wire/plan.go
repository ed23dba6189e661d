package wire

import (
	"cmp"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/plan"
	"github.com/berth/berth/serve/fault"
)

// Plan is a decoded body of POST /v1/plans.
type Plan struct {
	Policy string
	// Cluster, if set, stands for the hosts.
	Cluster string
	State   *cluster.State
	// Options holds all but the hosts to drain, which Drain names.
	Options plan.Options
	Drain   []string
}

// DefaultPlan is the options of a request that sets none.
var DefaultPlan = plan.Options{MaxMoves: maxCount, Overload: 0.9, Explain: true}

var planFields = fields{"hosts", "policy", "max_moves", "min_gain_watts", "headroom", "overload_threshold", "drain", "usage_is_forecast", "cluster"}

// Plan decodes a plan request.
func (d *Decoder) Plan(body []byte) (*Plan, error) {
	d.reset(body)
	p, foreseen := &Plan{Options: DefaultPlan}, false
	seen := d.object(planFields, 0, func(key string) {
		switch key {
		case "hosts":
			d.array(d.host)
		case "policy":
			p.Policy = d.string()
		case "cluster":
			p.Cluster = d.name()
		case "max_moves":
			p.Options.MaxMoves = d.count(0)
		case "min_gain_watts":
			p.Options.MinGainWatts = d.number(0, maxWatts)
		case "headroom":
			p.Options.Headroom = d.number(0, 0.99)
		case "overload_threshold":
			p.Options.Overload = d.number(0.01, 1)
		case "usage_is_forecast":
			foreseen = d.bool()
		case "drain":
			p.Drain = d.names(d.Limits.Hosts)
		}
	})
	if err := cmp.Or(d.finish(), oneFleet(seen&1 != 0, p.Cluster)); err != nil {
		return nil, err
	}
	var err error
	if p.State, err = d.build(); err != nil {
		return nil, err
	}
	p.State.Foreseen = foreseen
	return p, nil
}

// names reads an array of at most so many names.
func (d *Decoder) names(most int) (names []string) {
	d.array(func() {
		if !d.exceeds(len(names)+1, most, "names", "") {
			names = append(names, d.name())
		}
	})
	return names
}

// Resolved returns the options with the hosts to drain looked up in the state.
func (p *Plan) Resolved() (plan.Options, error) {
	options := p.Options
	for i, id := range p.Drain {
		host, ok := p.State.Find(id)
		if !ok {
			return options, fault.Invalid("drain[%d]: %q is not one of the hosts", i, id)
		}
		options.Drain = append(options.Drain, host)
	}
	slices.Sort(options.Drain)
	options.Drain = slices.Compact(options.Drain)
	return options, nil
}
