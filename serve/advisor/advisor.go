// Package advisor answers requests that have been decoded: it finds the policy, falls back to a heuristic when a
// model fails, explains the answer and remembers it. Every route and command goes through it. It knows nothing of
// JSON or HTTP.
package advisor

import (
	"context"
	"errors"
	"slices"
	"strings"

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

	catalog    *models.Catalog
	metrics    *metrics.Metrics
	heuristics map[heuristicName]decide.Policy
}

// heuristicName tells apart the baselines of different scenarios that have one name.
type heuristicName struct{ scenario, name string }

// New returns an advisor that offers a catalog's models and every baseline.
func New(catalog *models.Catalog, m *metrics.Metrics) *Advisor {
	const seed = 1
	a := &Advisor{Log: newLog(), catalog: catalog, metrics: m, heuristics: map[heuristicName]decide.Policy{}}
	for _, b := range baselines.All {
		a.heuristics[heuristicName{b.Scenario, b.Name}] = b.New(seed)
	}
	return a
}

// fallback returns the heuristic that decides for a scenario when its model cannot.
func (a *Advisor) fallback(set *rules.Set, w wanted) decide.Policy {
	if w.pays {
		return a.heuristics[heuristicName{set.Scenario, baselines.ExpectedTime}]
	}
	return a.heuristics[heuristicName{set.Scenario, set.Heuristic}]
}

// The kinds of policy.
const (
	KindONNX      = "onnx"
	KindHeuristic = "heuristic"
)

// Decider names the policy that really decided.
type Decider struct {
	Name, Kind string
	// Version is empty for a heuristic.
	Version string
	// Fallback says why this is not the policy that was asked for.
	Fallback string
}

// wanted is the policy that a request asks for.
type wanted struct {
	name string
	// scenario, if set, must be the policy's.
	scenario string
	// plans is true for a request that moves tasks, and false for one that places them.
	plans bool
	// pays is true for a plan whose moves have a cost. It takes a policy of the scenario pack.
	pays bool
	// noFallback makes a model's failure an error.
	noFallback bool
}

// attempt answers a request by one policy, beside a shadow that may be nil. It leaves the state as it was.
type attempt func(set *rules.Set, policy decide.Policy, shadow *models.Entry) error

// decide makes an attempt with the policy wanted. If that is a model and fails, the scenario's heuristic makes another.
func (a *Advisor) decide(ctx context.Context, w wanted, try attempt) (Decider, error) {
	entry, shadow := a.catalog.Acquire(w.name)
	defer entry.Release()
	defer shadow.Release()
	set, err := a.resolve(w, entry)
	if err != nil {
		return Decider{}, err
	}
	var decider Decider
	if entry == nil {
		heuristic := a.heuristics[heuristicName{set.Scenario, w.name}]
		decider = Decider{Name: heuristic.Name(), Kind: KindHeuristic}
		err = blame(try(set, heuristic, nil))
	} else {
		decider, err = a.decideByModel(ctx, w, entry, shadow, try)
	}
	if err == nil {
		a.metrics.Decisions.WithLabelValues(decider.Name, decider.Kind).Inc()
	}
	return decider, err
}

func (a *Advisor) decideByModel(
	ctx context.Context, w wanted, entry, shadow *models.Entry, try attempt,
) (Decider, error) {
	set, cause := entry.Rules, "load"
	model, err := entry.Model()
	if err == nil {
		err = blame(try(set, model, shadow))
		if err == nil || ctx.Err() != nil || fault.KindOf(err) != fault.None {
			return Decider{Name: entry.Name, Kind: KindONNX, Version: entry.Version}, err
		}
		cause = "run"
		if errors.Is(err, decide.ErrScore) {
			cause = "score"
		}
	}
	if !errors.Is(err, errCannotPay) {
		a.metrics.Fallbacks.WithLabelValues(entry.Name, cause).Inc()
	}
	if w.noFallback {
		return Decider{}, err
	}
	heuristic := a.fallback(set, w)
	return Decider{Name: heuristic.Name(), Kind: KindHeuristic, Fallback: err.Error()}, try(set, heuristic, nil)
}

// blame marks the errors that are the request's and not the policy's.
func blame(err error) error {
	if errors.Is(err, decide.ErrUnsuited) {
		return fault.Unprocessable("%v", err)
	}
	return err
}

// resolve returns the rules of the policy wanted, and checks that it suits the request. entry is nil for a baseline.
func (a *Advisor) resolve(w wanted, entry *models.Entry) (*rules.Set, error) {
	set, err := a.rulesOf(w, entry)
	switch {
	case err != nil:
		return nil, err
	case w.scenario != "" && w.scenario != set.Scenario:
		return nil, fault.Invalid("scenario: %q is not that of the policy %q, which is %s",
			w.scenario, w.name, set.Scenario)
	case w.pays:
		return set, a.checkPays(w.name, set, entry)
	case w.plans && set.Placing != nil:
		return nil, fault.Invalid("policy: %q is for the scenario %s; send it to /v1/placements", w.name, set.Scenario)
	case !w.plans && set.Placing == nil:
		return nil, fault.Invalid("policy: %q is for the scenario %s; send it to /v1/plans", w.name, set.Scenario)
	}
	return set, nil
}

// checkPays refuses a policy that cannot weigh the cost of a move. Any model of pack passes, since it has a fallback.
func (a *Advisor) checkPays(name string, set *rules.Set, entry *models.Entry) error {
	if set == rules.Pack && (entry != nil || decide.Trades(a.heuristics[heuristicName{set.Scenario, name}])) {
		return nil
	}
	return fault.Invalid("policy: %q cannot weigh move_cost_hours; choose a model of the scenario %s, or %s",
		name, rules.Pack.Scenario, baselines.ExpectedTime)
}

func (a *Advisor) rulesOf(w wanted, entry *models.Entry) (*rules.Set, error) {
	if entry != nil {
		return entry.Rules, nil
	}
	if baseline, ok := baselines.Find(w.scenario, w.name); ok {
		return rules.Find(baseline.Scenario)
	}
	if w.scenario != "" {
		return nil, fault.Invalid("policy: %q is not one of the scenario %q, whose baselines are %q",
			w.name, w.scenario, baselines.Names(w.scenario))
	}
	return nil, fault.Invalid("policy: %q is unknown or has no active version; choose from %s",
		w.name, strings.Join(a.names(), ", "))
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
