// Package rules holds the part of each scenario that the server shares with the simulator.
package rules

import (
	"fmt"
	"strings"

	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
)

// Pack places tasks that hold their requests on one host until they end.
var Pack = &decide.Rules{Scenario: "pack", Schema: feature.Pack, Heuristic: "best-fit", Usual: "least-allocated"}

// Consolidate moves running tasks, so that hosts can sleep and none is overloaded.
var Consolidate = &decide.Rules{Scenario: "consolidate", Schema: feature.Consolidate, Paper: feature.DRCI, Plans: true, Heuristic: "mean-headroom", Usual: "thr-mmt"}

// All lists every scenario's rules.
var All = []*decide.Rules{Pack, Consolidate, Colocate, Dispatch(0.5), Queue([3]float64{1, 1, 1})}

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

// maxFlatHosts bounds the fleet of a flat model, whose input grows with it.
const maxFlatHosts = 10_000

// Schema returns the rules and the features that a model's metadata names. Only a flat model has hosts.
func Schema(scenario, name string, version, hosts int) (*decide.Rules, *feature.Schema, error) {
	r, err := Find(scenario)
	if err != nil {
		return nil, nil, err
	}
	schema := r.Schema
	if hosts > 0 && hosts <= maxFlatHosts && r.Paper != nil {
		schema = r.Paper(hosts)
	}
	if schema.Name != name || schema.Version != version {
		return nil, nil, fmt.Errorf("it needs the features %s v%d, and this Berth has %s v%d", name, version, schema.Name, schema.Version)
	}
	return r, schema, nil
}
