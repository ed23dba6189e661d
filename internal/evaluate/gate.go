package evaluate

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"gonum.org/v1/gonum/floats"

	"github.com/berth/berth/env/parallel"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/scenario/all"
	"github.com/berth/berth/models"
)

// GateTolerance is the usual Gate.Tolerance.
const GateTolerance = 0.005

// Gate compares a model with the active one on identical arrivals, by the cost that training lowers.
type Gate struct {
	Scenarios all.Scenarios
	// Input is the load. With no trace, it is a draw of the scenario's wide generator.
	Input scenario.Input
	// Tolerance is the share by which the candidate's cost may be higher.
	Tolerance float64
	Log       io.Writer
}

// Judge implements models.Gate. With no active model, the scenario's heuristic is the one to match.
func (g Gate) Judge(ctx context.Context, candidate, active *models.Model) error {
	s := g.Scenarios[candidate.Rules.Scenario]
	load := &scenario.Load{Source: s.Training(), Seeds: 48}
	rival, err := Finder{}.Find(ctx, candidate.Rules.Scenario, candidate.Rules.Heuristic)
	if active != nil {
		rival = OfModel(active)
	}
	if err == nil && (g.Input != scenario.Input{} || candidate.Schema.Flat()) {
		load, err = s.Load(g.Input)
	}
	if err != nil {
		return err
	}
	seeds := cmp.Or(load.Seeds, 10)
	sum, err := Costs(ctx, load.Source, seeds, [2]Policy{OfModel(candidate), rival})
	if err != nil {
		return fmt.Errorf("%w: the evaluation failed: %w", models.ErrRefused, err)
	}
	finding := fmt.Sprintf("over %d episodes its cost is %+.2f%% against that of %s %s", seeds, 100*(sum[0]/sum[1]-1), rival.Name, rival.Version)
	if sum[0] > sum[1]*(1+g.Tolerance) {
		return fmt.Errorf("%w: %s, and the gate allows %+.2f%%", models.ErrRefused, finding, 100*g.Tolerance)
	}
	_, err = fmt.Fprintln(g.Log, "The gate is passed:", finding)
	return err
}

// Costs adds up two policies' costs on the first seeds of a source.
func Costs(ctx context.Context, source scenario.Source, seeds int, policies [2]Policy) (sum [2]float64, err error) {
	costs, err := parallel.Map(ctx, seeds, func(ctx context.Context, seed int) (costs [2]float64, err error) {
		episode, err := source(uint64(seed))
		for i := 0; i < len(policies) && err == nil; i++ {
			var result *scenario.Result
			if result, err = episode.Play(ctx, policies[i].New(uint64(seed)), scenario.Options{}); err == nil {
				costs[i] = result.Cost
			}
		}
		return costs, err
	})
	for _, pair := range costs {
		floats.Add(sum[:], pair[:])
	}
	return sum, err
}
