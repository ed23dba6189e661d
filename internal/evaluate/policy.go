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
	if baseline, ok := baselines.FindAny(scenario, name); ok {
		return Policy{Name: name, New: baseline.New}, nil
	}
	model, err := f.model(ctx, scenario, name)
	if err != nil {
		return Policy{}, err
	}
	if model.Rules.Scenario != scenario {
		return Policy{}, fmt.Errorf("model %q is for the scenario %s, not %s", name, model.Rules.Scenario, scenario)
	}
	return OfModel(model), nil
}

// model loads a model of the catalog, or a file. It is never released, since a command keeps its models until it ends.
func (f Finder) model(ctx context.Context, scenario, name string) (*models.Model, error) {
	if entry, _ := f.Catalog.Acquire(name); entry != nil {
		return entry.Model()
	}
	if !strings.HasSuffix(name, ".onnx") {
		known := strings.Join(Everything(scenario), ", ")
		return nil, fmt.Errorf("unknown policy %q: choose from %s, or give an .onnx file", name, known)
	}
	file, err := models.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return models.Load(ctx, f.Library, name, file)
}

// FindAll finds each name in turn.
func (f Finder) FindAll(ctx context.Context, scenario string, names []string) ([]Policy, error) {
	var policies []Policy
	for _, name := range names {
		policy, err := f.Find(ctx, scenario, strings.TrimSpace(name))
		if err != nil {
			return nil, err
		}
		policies = append(policies, policy)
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
