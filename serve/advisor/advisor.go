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

// decide calls attempt with the named policy. If that is a model and it fails, attempt is called
// again with the scenario's heuristic. An attempt that fails must leave the state as it was.
func (a *Advisor) decide(ctx context.Context, name string, attempt func(*decide.Rules, decide.Policy) error) (api.Policy, error) {
	entry := a.catalog.Find(name)
	if entry == nil {
		baseline, ok := baselines.Find("", name)
		if !ok {
			return api.Policy{}, fault.Invalid("policy: %q is unknown; choose from %s", name, strings.Join(a.names(), ", "))
		}
		r, err := rules.Find(baseline.Scenario)
		if err == nil {
			err = attempt(r, a.heuristics[[2]string{baseline.Scenario, name}])
		}
		return api.Policy{Name: name, Kind: api.KindHeuristic}, err
	}
	model, err := entry.Model()
	if err == nil {
		err = attempt(entry.Rules, model)
		if problem := (*api.Problem)(nil); err == nil || ctx.Err() != nil || errors.As(err, &problem) {
			return api.Policy{Name: name, Kind: api.KindONNX, Version: model.Version}, err
		}
	}
	return api.Policy{Name: entry.Rules.Heuristic, Kind: api.KindHeuristic, Fallback: err.Error()}, attempt(entry.Rules, a.heuristic(entry.Rules))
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
