package rules

import (
	"context"
	"fmt"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
)

// Pack places tasks that hold their requests on one host until they end.
var Pack = &Set{
	Scenario: "pack",
	Schemas:  []*feature.Schema{feature.PackV1, feature.PackV2},
	Unlisted: fmt.Sprintf("empty while a host in use has room, or beyond the %d in use that are enough "+
		"(%d if the fleet runs full)", feature.EnoughHosts, feature.SampledHosts),
	Heuristic: "best-fit",
	Usual:     "least-allocated",
	Placing:   pack{},
	Batch:     (*decide.Placer).Search,
}

type pack struct{}

func (pack) Validate(*feature.Input) error { return nil }

// Order keeps the caller's order.
func (pack) Order(context.Context, *decide.Decision, decide.Policy, []float64) error { return nil }

func (pack) Candidates(d *decide.Decision, _ *cluster.Task) { d.OfferHosts() }

func (pack) Start(s *cluster.State, o decide.Outcome) { hold(s, o) }

func (pack) Explain(d *decide.Decision, _ *cluster.Task) (decide.Status, string) {
	return fitsNowhere(d)
}
