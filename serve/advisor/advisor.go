// Package advisor answers decoded requests: it finds the policy, falls back to a heuristic when a
// model fails, and words the reply. The HTTP service and the command line both use it.
package advisor

import (
	"context"
	"errors"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/baselines"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/models"
	"github.com/berth/berth/serve/fault"
)

// Advisor is safe for concurrent use.
type Advisor struct {
	catalog *models.Catalog
	// heuristics holds one policy for each scenario and baseline name.
	heuristics map[[2]string]decide.Policy
}

// New returns an advisor that offers a catalog's models and every baseline.
func New(catalog *models.Catalog) *Advisor {
	a := &Advisor{catalog: catalog, heuristics: map[[2]string]decide.Policy{}}
	for _, b := range baselines.All {
		a.heuristics[[2]string{b.Scenario, b.Name}] = b.New(1)
	}
	return a
}

// heuristic returns the policy that a scenario falls back to.
func (a *Advisor) heuristic(r *decide.Rules) decide.Policy {
	return a.heuristics[[2]string{r.Scenario, r.Heuristic}]
}

// attempt answers a request by one policy. If it fails, it must leave the state as it was.
type attempt func(*decide.Rules, decide.Policy) error

// decide makes an attempt with the named policy, which must be one that plans, or else one that
// places. If it is a model and fails, the scenario's heuristic makes another.
func (a *Advisor) decide(ctx context.Context, name, scenario string, plans bool, try attempt) (api.Policy, error) {
	entry, r, err := a.resolve(name, scenario, plans)
	if err != nil {
		return api.Policy{}, err
	}
	if entry == nil {
		return api.Policy{Name: name, Kind: api.KindHeuristic}, blame(try(r, a.heuristics[[2]string{r.Scenario, name}]))
	}
	model, err := entry.Model()
	if err == nil {
		err = blame(try(r, model))
		if problem := (*api.Problem)(nil); err == nil || ctx.Err() != nil || errors.As(err, &problem) {
			return api.Policy{Name: name, Kind: api.KindONNX, Version: model.Version}, err
		}
	}
	return api.Policy{Name: r.Heuristic, Kind: api.KindHeuristic, Fallback: err.Error()}, try(r, a.heuristic(r))
}

// blame marks the errors that are the request's and not the policy's.
func blame(err error) error {
	if errors.Is(err, decide.ErrUnsuited) {
		return fault.Unprocessable("%v", err)
	}
	return err
}

// resolve returns a name's model, or nil for a baseline, and its rules.
func (a *Advisor) resolve(name, scenario string, plans bool) (entry *models.Entry, r *decide.Rules, err error) {
	if entry = a.catalog.Find(name); entry != nil {
		r = entry.Rules
	} else if baseline, ok := baselines.Find(scenario, name); !ok && scenario != "" {
		return nil, nil, fault.Invalid("policy: %q is not one of the scenario %q, whose baselines are %q", name, scenario, baselines.Names(scenario))
	} else if !ok {
		return nil, nil, fault.Invalid("policy: %q is unknown; choose from %s", name, strings.Join(a.names(), ", "))
	} else if r, err = rules.Find(baseline.Scenario); err != nil {
		return nil, nil, err
	}
	if scenario != "" && scenario != r.Scenario {
		return nil, nil, fault.Invalid("scenario: %q is not that of the policy %q, which is %s", scenario, name, r.Scenario)
	}
	if r.Plans != plans {
		route := map[bool]string{true: "/v1/plans", false: "/v1/placements"}[r.Plans]
		return nil, nil, fault.Invalid("policy: %q is for the scenario %s; send it to %s", name, r.Scenario, route)
	}
	return entry, r, nil
}

func (a *Advisor) names() (names []string) {
	for _, entry := range a.catalog.Entries() {
		names = append(names, entry.Name)
	}
	for _, b := range baselines.All {
		if first, _ := baselines.Find("", b.Name); first.Scenario == b.Scenario {
			names = append(names, b.Name)
		}
	}
	return names
}

// Models describes every policy on offer.
func (a *Advisor) Models() *api.Models {
	list := new(api.Models)
	for _, entry := range a.catalog.Entries() {
		m := api.Model{Name: entry.Name, Version: entry.Version, Scenario: entry.Rules.Scenario, Shipped: entry.Shipped}
		if model, err := entry.Model(); err != nil {
			m.Error = err.Error()
		} else {
			m.Schema, m.SchemaVersion, m.Features = model.Schema.Name, model.Schema.Version, model.Schema.Columns
		}
		list.Models = append(list.Models, m)
	}
	for _, b := range baselines.All {
		list.Baselines = append(list.Baselines, api.Baseline{Name: b.Name, Scenario: b.Scenario})
	}
	return list
}
