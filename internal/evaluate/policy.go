package evaluate

import (
	"context"
	"fmt"
	"strings"

	"github.com/berth/berth/baselines"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/models"
	"github.com/berth/berth/models/ort"
)

// Policy is a contender in a comparison.
type Policy struct {
	Name string
	// Version is a model's, and empty for a heuristic.
	Version string
	// New returns the policy for one episode.
	New func(seed uint64) decide.Policy
}

// Finder turns names into policies.
type Finder struct {
	Library ort.Library
	Catalog *models.Catalog
}

// Find returns the policy of a model's name, a baseline's name or an .onnx path. A model that
// cannot be loaded is an error: an evaluation never falls back.
func (f Finder) Find(ctx context.Context, scenario, name string) (Policy, error) {
	var model *models.Model
	var err error
	if baseline, ok := baselines.Find(scenario, name); ok {
		return Policy{Name: name, New: baseline.New}, nil
	} else if entry, _ := f.Catalog.Acquire(name); entry != nil { // a command keeps its models until it ends
		model, err = entry.Model()
	} else if strings.HasSuffix(name, ".onnx") {
		var file []byte
		if file, err = models.ReadFile(name); err == nil {
			model, err = models.Load(ctx, f.Library, name, file)
		}
	} else {
		err = fmt.Errorf("unknown policy %q: choose from %s, or give an .onnx file", name, strings.Join(Everything(scenario), ", "))
	}
	if err != nil {
		return Policy{}, err
	}
	if model.Rules.Scenario != scenario {
		return Policy{}, fmt.Errorf("model %q is for the scenario %s, not %s", name, model.Rules.Scenario, scenario)
	}
	return OfModel(model), nil
}

// FindAll finds each name in turn.
func (f Finder) FindAll(ctx context.Context, scenario string, names []string) (policies []Policy, err error) {
	policies = make([]Policy, len(names))
	for i, name := range names {
		if policies[i], err = f.Find(ctx, scenario, strings.TrimSpace(name)); err != nil {
			return nil, err
		}
	}
	return policies, nil
}

// OfModel returns the Policy of a loaded model.
func OfModel(m *models.Model) Policy {
	return Policy{Name: m.Name(), Version: m.Version, New: func(uint64) decide.Policy { return m }}
}

// Everything names a scenario's shipped model and all its baselines.
func Everything(scenario string) []string {
	return append([]string{scenario}, baselines.Names(scenario)...)
}
