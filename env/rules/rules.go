// Package rules holds the part of each scenario that the server shares with the simulator.
package rules

import (
	"fmt"
	"strings"

	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
)

// Pack places tasks that hold their requests on one host until they end.
var Pack = &decide.Rules{Scenario: "pack", Schema: feature.Pack, Heuristic: "best-fit"}

// All lists every scenario's rules.
var All = []*decide.Rules{Pack}

// Names lists the scenarios.
func Names() (names []string) {
	for _, r := range All {
		names = append(names, r.Scenario)
	}
	return names
}

// Find returns the rules of a scenario.
func Find(scenario string) (*decide.Rules, error) {
	for _, r := range All {
		if r.Scenario == scenario {
			return r, nil
		}
	}
	return nil, fmt.Errorf("unknown scenario %q: choose from %s", scenario, strings.Join(Names(), ", "))
}

// Schema returns the rules and the features that a model's metadata names.
func Schema(scenario, name string, version int) (*decide.Rules, *feature.Schema, error) {
	r, err := Find(scenario)
	if err != nil {
		return nil, nil, err
	}
	if r.Schema.Name != name || r.Schema.Version != version {
		return nil, nil, fmt.Errorf("it needs the features %s v%d, and this Berth has %s v%d", name, version, r.Schema.Name, r.Schema.Version)
	}
	return r, r.Schema, nil
}
