// Package rules holds the part of each scenario that the server shares with the simulator, a file for each.
package rules

import (
	"context"
	"fmt"
	"strings"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
)

// Set is one scenario's rules, features and reference policies.
type Set struct {
	Scenario string
	// Schemas is every version of the features of Berth's own model, the oldest first.
	Schemas []*feature.Schema
	// Papers is the same for the flat features of the scenario's paper, if it has one.
	Papers []FlatSchema
	// Unlisted says why a host that passes every rule may be no candidate, in words that follow a count of hosts.
	Unlisted string
	// Heuristic names the baseline that decides when a model cannot, and Usual the one that most users run today.
	Heuristic, Usual string

	// Placing is how new tasks are placed. It is nil for a scenario that only moves running ones.
	Placing decide.Rules
	// Batch answers a request for several tasks, and leaves the state as it is.
	Batch func(*decide.Placer, context.Context, *cluster.State, []*cluster.Task) ([]decide.Outcome, error)
	// Timed is true if the order in which tasks start is part of an answer.
	Timed bool
}

// FlatSchema returns flat features for a fleet size.
type FlatSchema func(hosts int) *feature.Schema

// PaperSchemas is every version of the paper's features for a fleet size, the oldest first.
func (set *Set) PaperSchemas(hosts int) (schemas []*feature.Schema) {
	for _, paper := range set.Papers {
		schemas = append(schemas, paper(hosts))
	}
	return schemas
}

// Paper is the features that a new network of the scenario's paper is trained on.
func (set *Set) Paper(hosts int) *feature.Schema { return set.Papers[len(set.Papers)-1](hosts) }

// Schema is the features that new models are trained on.
func (set *Set) Schema() *feature.Schema { return set.Schemas[len(set.Schemas)-1] }

// Consolidate moves running tasks, so that hosts can sleep and none is overloaded.
var Consolidate = &Set{
	Scenario:  "consolidate",
	Schemas:   []*feature.Schema{feature.ConsolidateV1},
	Papers:    []FlatSchema{feature.DRCI, feature.DRCIV2},
	Heuristic: "mean-headroom",
	Usual:     "thr-mmt",
}

// All lists every scenario's rules.
var All = []*Set{Pack, Consolidate, Colocate, Dispatch(DefaultLengthWeight), Queue(DefaultLevelWeights)}

// Names lists the scenarios.
func Names() (names []string) {
	for _, set := range All {
		names = append(names, set.Scenario)
	}
	return names
}

// Find returns the rules of a scenario.
func Find(scenario string) (*Set, error) {
	for _, set := range All {
		if set.Scenario == scenario {
			return set, nil
		}
	}
	return nil, fmt.Errorf("unknown scenario %q: choose from %s", scenario, strings.Join(Names(), ", "))
}

// maxFlatHosts bounds the fleet of a flat model, whose input grows with it.
const maxFlatHosts = 10_000

// Schema returns the rules and the features that a model's metadata names. Only a flat model has hosts.
func Schema(scenario, name string, version, hosts int) (*Set, *feature.Schema, error) {
	set, err := Find(scenario)
	if err != nil {
		return nil, nil, err
	}
	schemas := set.Schemas
	if hosts > 0 && hosts <= maxFlatHosts && set.Papers != nil {
		schemas = set.PaperSchemas(hosts)
	}
	for _, schema := range schemas {
		if schema.Name == name && schema.Version == version {
			return set, schema, nil
		}
	}
	latest := schemas[len(schemas)-1]
	return nil, nil, fmt.Errorf("it needs the features %s v%d, and this Berth has %s v%d",
		name, version, latest.Name, latest.Version)
}

// fitsNowhere explains a task that no host can take.
func fitsNowhere(d *decide.Decision) (decide.Status, string) {
	return decide.FitsNowhere, "fits nowhere; it " + d.Filter.Summary()
}

// waiting explains a task that is left for a later round. despite says what is wrong with the hosts that it fits.
func waiting(d *decide.Decision, despite string) (decide.Status, string) {
	switch {
	case len(d.Actions) > 1:
		return decide.Waiting, "wait: the policy holds it back, although it " + d.Filter.Summary()
	case len(d.Filter.Feasible(nil, false)) > 0:
		return decide.Waiting, "wait: it " + d.Filter.Summary() + ", and " + despite
	case d.Filter.FitsEver():
		return decide.Waiting, "wait: for now it " + d.Filter.Summary()
	}
	return fitsNowhere(d)
}

// hold starts a task that keeps its request on its host until it ends.
func hold(s *cluster.State, o decide.Outcome) {
	s.Apply(cluster.Start{Task: o.Task, Host: o.Host, Cards: o.Cards})
}

// enqueue starts a task that takes its turn on its host. It holds no resources there, but its other rules count.
func enqueue(s *cluster.State, o decide.Outcome) {
	s.Apply(cluster.Enqueue{Host: o.Host, Seconds: s.Service(o.Task, o.Host)})
	if o.Task.Workload != "" || o.Task.Constraints != nil {
		presence := &cluster.Task{
			Workload:    o.Task.Workload,
			Constraints: o.Task.Constraints,
			Request:     make(cluster.Vector, len(s.Resources)),
		}
		s.Apply(cluster.Start{Task: presence, Host: o.Host})
	}
}
