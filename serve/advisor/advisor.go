// Package advisor answers decoded requests: it finds the policy, falls back to a heuristic when a
// model fails, words the reply and remembers the decision. Every route and command goes through it.
package advisor

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/baselines"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/models"
	"github.com/berth/berth/serve/fault"
	"github.com/berth/berth/serve/metrics"
)

// Advisor is safe for concurrent use.
type Advisor struct {
	// Log is the recent decisions.
	Log *Log

	catalog *models.Catalog
	metrics *metrics.Metrics
	// heuristics holds one policy for each scenario and baseline name.
	heuristics map[[2]string]decide.Policy
}

// New returns an advisor that offers a catalog's models and every baseline.
func New(catalog *models.Catalog, m *metrics.Metrics) *Advisor {
	a := &Advisor{Log: newLog(), catalog: catalog, metrics: m, heuristics: map[[2]string]decide.Policy{}}
	for _, b := range baselines.All {
		a.heuristics[[2]string{b.Scenario, b.Name}] = b.New(1)
	}
	return a
}

// heuristic returns the policy that a scenario falls back to.
func (a *Advisor) heuristic(r *decide.Rules) decide.Policy {
	return a.heuristics[[2]string{r.Scenario, r.Heuristic}]
}

// wanted is the policy that a request asks for.
type wanted struct {
	name string
	// scenario, if set, must be the policy's.
	scenario string
	// plans is true on the route that plans, and false on those that place.
	plans bool
	// only makes a model's fault an error.
	only bool
}

// attempt answers a request by one policy, beside a shadow that may be nil. If it fails, it must
// leave the state as it was.
type attempt func(r *decide.Rules, policy decide.Policy, shadow *models.Entry) error

// decide makes an attempt with the policy wanted. If that is a model and fails, the scenario's
// heuristic makes another.
func (a *Advisor) decide(ctx context.Context, w wanted, try attempt) (decided api.Policy, err error) {
	entry, shadow := a.catalog.Acquire(w.name)
	defer entry.Release()
	defer shadow.Release()
	r, err := a.resolve(w, entry)
	if err != nil {
		return decided, err
	}
	defer func() {
		if err == nil {
			a.metrics.Decisions.WithLabelValues(decided.Name, decided.Kind).Inc()
		}
	}()
	if entry == nil {
		heuristic := a.heuristics[[2]string{r.Scenario, w.name}]
		return api.Policy{Name: heuristic.Name(), Kind: api.KindHeuristic}, blame(try(r, heuristic, nil))
	}
	cause := "load"
	model, err := entry.Model()
	if err == nil {
		err = blame(try(r, model, shadow))
		if problem := (*api.Problem)(nil); err == nil || ctx.Err() != nil || errors.As(err, &problem) {
			return api.Policy{Name: entry.Name, Kind: api.KindONNX, Version: entry.Version}, err
		}
		if cause = "run"; errors.Is(err, decide.ErrScore) {
			cause = "score"
		}
	}
	a.metrics.Fallbacks.WithLabelValues(entry.Name, cause).Inc()
	if w.only {
		return decided, err
	}
	return api.Policy{Name: r.Heuristic, Kind: api.KindHeuristic, Fallback: err.Error()}, try(r, a.heuristic(r), nil)
}

// blame marks the errors that are the request's and not the policy's.
func blame(err error) error {
	if errors.Is(err, decide.ErrUnsuited) {
		return fault.Unprocessable("%v", err)
	}
	return err
}

// resolve returns the rules of a model or, with none, of the baseline wanted.
func (a *Advisor) resolve(w wanted, entry *models.Entry) (r *decide.Rules, err error) {
	baseline, isBaseline := baselines.Find(w.scenario, w.name)
	switch {
	case entry != nil:
		r = entry.Rules
	case isBaseline:
		r, err = rules.Find(baseline.Scenario)
	case w.scenario != "":
		err = fault.Invalid("policy: %q is not one of the scenario %q, whose baselines are %q", w.name, w.scenario, baselines.Names(w.scenario))
	default:
		err = fault.Invalid("policy: %q is unknown or has no active version; choose from %s", w.name, strings.Join(a.names(), ", "))
	}
	switch {
	case err != nil:
	case w.scenario != "" && w.scenario != r.Scenario:
		err = fault.Invalid("scenario: %q is not that of the policy %q, which is %s", w.scenario, w.name, r.Scenario)
	case r.Plans != w.plans:
		err = fault.Invalid("policy: %q is for the scenario %s; send it to %s", w.name, r.Scenario, map[bool]string{true: "/v1/plans", false: "/v1/placements"}[r.Plans])
	}
	return r, err
}

// CheckPacks reports a name that is not a policy of the scenario pack, which schedulers need.
func (a *Advisor) CheckPacks(name string) error {
	entry, shadow := a.catalog.Acquire(name)
	defer entry.Release()
	defer shadow.Release()
	_, err := a.resolve(wanted{name: name, scenario: rules.Pack.Scenario}, entry)
	return err
}

func (a *Advisor) names() []string {
	names := a.catalog.Names()
	for _, b := range baselines.All {
		if !slices.Contains(names, b.Name) {
			names = append(names, b.Name)
		}
	}
	return names
}

// Models describes every policy on offer.
func (a *Advisor) Models() *api.Models {
	list := &api.Models{Models: a.catalog.Describe()}
	for _, b := range baselines.All {
		list.Baselines = append(list.Baselines, api.Baseline{Name: b.Name, Scenario: b.Scenario})
	}
	return list
}
