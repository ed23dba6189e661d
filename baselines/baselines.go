// Package baselines holds the heuristics that models are measured against and fall back to.
package baselines

import (
	"context"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
)

// Baseline is a heuristic for one scenario.
type Baseline struct {
	Scenario, Name string
	// New returns the policy. Only policies that draw random numbers use the seed.
	New func(seed uint64) decide.Policy
}

// baselineStream is the random stream of an episode's seed that heuristics draw from.
const baselineStream = 0xba5e

// All lists every baseline. A name that serves several scenarios comes first under its usual one.
var All = slices.Concat(packing, consolidating, colocating, dispatching, queueing)

// Find returns a scenario's baseline. With no scenario it returns the first of that name.
func Find(scenario, name string) (Baseline, bool) {
	for _, b := range All {
		if b.Name == name && (scenario == "" || b.Scenario == scenario) {
			return b, true
		}
	}
	return Baseline{}, false
}

// FindAny is Find for the simulator, which also has the autoscalers' rules and COSCO's.
func FindAny(scenario, name string) (Baseline, bool) {
	for _, b := range slices.Concat(Autoscalers, AutoscalerSettings, cosco) {
		if b.Name == name && b.Scenario == scenario {
			return b, true
		}
	}
	return Find(scenario, name)
}

// Names lists the baselines of a scenario.
func Names(scenario string) []string {
	var names []string
	for _, b := range All {
		if b.Scenario == scenario {
			names = append(names, b.Name)
		}
	}
	return names
}

// scorer writes a score for each action of a decision.
type scorer func(d *decide.Decision, scores []float32)

// shortlist returns the actions that a heuristic considers.
type shortlist func(in *feature.Input) []cluster.Action

// heuristic is the Policy of a scorer.
type heuristic struct {
	name       string
	score      scorer
	shortlist  shortlist
	positional bool
	trades     bool
}

func (h *heuristic) Name() string                                 { return h.name }
func (h *heuristic) Positional() bool                             { return h.positional }
func (h *heuristic) Trades() bool                                 { return h.trades }
func (h *heuristic) Shortlist(in *feature.Input) []cluster.Action { return h.shortlist(in) }

func (h *heuristic) Score(_ context.Context, d *decide.Decision, scores []float32) error {
	h.score(d, scores)
	return nil
}

// pure is a baseline that only chooses hosts, keeps no state, and scores identical hosts alike.
func pure(scenario, name string, score scorer) Baseline {
	return Baseline{scenario, name, func(uint64) decide.Policy {
		return &heuristic{name: name, score: score, shortlist: feature.HostsOnly}
	}}
}

// stateful is a baseline whose choice of a host depends on its earlier ones.
func stateful(scenario, name string, build func(seed uint64) scorer) Baseline {
	return Baseline{scenario, name, func(seed uint64) decide.Policy {
		return &heuristic{name: name, score: build(seed), shortlist: feature.HostsOnly, positional: true}
	}}
}

// ranking is a baseline that orders the waiting tasks by next, and picks each one's host by place.
func ranking(scenario, name string, next, place scorer, considered shortlist) Baseline {
	score := func(d *decide.Decision, scores []float32) {
		if d.Actions[0].Verb == cluster.Next {
			next(d, scores)
		} else {
			place(d, scores)
		}
	}
	return Baseline{scenario, name, func(uint64) decide.Policy {
		return &heuristic{name: name, score: score, shortlist: considered}
	}}
}

// rule scores one action.
type rule func(d *decide.Decision, a cluster.Action) float32

// each returns the scorer that applies a rule to every action.
func each(r rule) scorer {
	return func(d *decide.Decision, scores []float32) {
		for i, a := range d.Actions {
			scores[i] = r(d, a)
		}
	}
}
