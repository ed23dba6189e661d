// Package scenarios lists the scenarios, and turns their settings into flags.
package scenarios

import (
	"github.com/berth/berth/baselines"
	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/scenario/colocate"
	"github.com/berth/berth/env/scenario/consolidate"
	"github.com/berth/berth/env/scenario/dispatch"
	"github.com/berth/berth/env/scenario/pack"
	"github.com/berth/berth/env/scenario/queue"
	"github.com/berth/berth/internal/fleets"
	"github.com/berth/berth/serve/wire"
)

// Scenarios holds one of each scenario, by name.
type Scenarios map[string]scenario.Scenario

// New returns every scenario with its default settings.
func New() Scenarios {
	firstCome, _ := baselines.Find("queue", "fcfs")
	all := Scenarios{}
	for _, s := range []scenario.Scenario{
		pack.New(pack.Readers{Fleet: fleets.Read, Constraints: wire.ReadConstraints}),
		consolidate.New(),
		colocate.New(),
		dispatch.New(),
		queue.New(firstCome.New(0)),
	} {
		all[s.Rules().Scenario] = s
	}
	return all
}

// Find returns a scenario, or an error that lists them.
func (all Scenarios) Find(name string) (scenario.Scenario, error) {
	if _, err := rules.Find(name); err != nil {
		return nil, err
	}
	return all[name], nil
}
