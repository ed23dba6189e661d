package evaluate

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/internal/scenarios"
	"github.com/berth/berth/models"
)

// GateTolerance is the usual Gate.Tolerance.
const GateTolerance = 0.005

// gateSeeds is how many episodes of a scenario's wide generator the gate plays.
const gateSeeds = 48

// Gate compares a model with the active one on identical arrivals, by the cost that training lowers.
type Gate struct {
	Scenarios scenarios.Scenarios
	// Input is the load. With no trace, it is a draw of the scenario's wide generator.
	Input scenario.Input
	// Tolerance is the share by which the candidate's cost may be higher.
	Tolerance float64
	Log       io.Writer
}

// Judge implements models.Gate. With no active model, the scenario's heuristic is the one to match.
func (g Gate) Judge(ctx context.Context, candidate, active *models.Model) error {
	rival, err := Finder{}.Find(ctx, candidate.Rules.Scenario, candidate.Rules.Heuristic)
	if err != nil {
		return err
	}
	if active != nil {
		rival = OfModel(active)
	}
	load, err := g.load(candidate)
	if err != nil {
		return err
	}
	c, err := Compare(ctx, Plan{
		Load:     load,
		Policies: []Policy{OfModel(candidate), rival},
		Seeds:    cmp.Or(load.Seeds, DefaultSeeds),
		Brief:    true,
	})
	if err != nil {
		return fmt.Errorf("%w: the evaluation failed: %w", models.ErrRefused, err)
	}
	ours, theirs := c.Results[0].Cost(), c.Results[1].Cost()
	finding := fmt.Sprintf("over %d episodes its cost is %+.2f%% against that of %s %s",
		c.Seeds, 100*(ours/theirs-1), rival.Name, rival.Version)
	if ours > theirs*(1+g.Tolerance) {
		return fmt.Errorf("%w: %s, and the gate allows %+.2f%%", models.ErrRefused, finding, 100*g.Tolerance)
	}
	_, err = fmt.Fprintln(g.Log, "The gate is passed:", finding)
	return err
}

// load returns the episodes for a candidate. A flat model suits only one size of fleet, and so not the wide generator.
func (g Gate) load(candidate *models.Model) (*scenario.Load, error) {
	s := g.Scenarios[candidate.Rules.Scenario]
	if g.Input != (scenario.Input{}) || candidate.Schema.Flat() {
		return s.Load(g.Input)
	}
	return &scenario.Load{Source: s.Training(), Seeds: gateSeeds}, nil
}
