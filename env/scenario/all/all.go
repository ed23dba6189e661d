// Package all lists the scenarios.
package all

import (
	"github.com/spf13/pflag"

	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/scenario/colocate"
	"github.com/berth/berth/env/scenario/consolidate"
	"github.com/berth/berth/env/scenario/dispatch"
	"github.com/berth/berth/env/scenario/pack"
	"github.com/berth/berth/env/scenario/queue"
)

// Scenarios holds one of each scenario, by name.
type Scenarios map[string]scenario.Scenario

// New returns every scenario with its default settings.
func New() Scenarios {
	all := Scenarios{}
	for _, s := range []scenario.Scenario{pack.New(), consolidate.New(), colocate.New(), dispatch.New(), queue.New()} {
		all[s.Rules().Scenario] = s
	}
	return all
}

// Flags binds every scenario's settings.
func (all Scenarios) Flags(flags *pflag.FlagSet) {
	for _, r := range rules.All {
		all[r.Scenario].Flags(flags)
	}
}

// Find returns a scenario, or an error that lists them.
func (all Scenarios) Find(name string) (scenario.Scenario, error) {
	_, err := rules.Find(name)
	return all[name], err
}
