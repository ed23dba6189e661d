package trainer

import (
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/stat"

	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
	"github.com/berth/berth/env/parallel"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/trainer/checkpoint"
	"github.com/berth/berth/trainer/nn"
)

// The probe takes up to probeRows rows from each decision, until it has probeValues numbers.
const (
	probeRows   = 4
	probeValues = 512
)

// errProbeFull ends an episode early, once the probe has all that it needs.
var errProbeFull = errors.New("the probe is full")

// validationEpisodes makes the episodes on which the best network is chosen.
func (job *Job) validationEpisodes(ctx context.Context) ([]scenario.Episode, error) {
	source := job.Validation
	if source == nil {
		source = job.Training
	}
	return parallel.Map(ctx, job.Config.Validation, func(_ context.Context, i int) (scenario.Episode, error) {
		return source(validationSeeds + uint64(i))
	})
}

// validate adds a point to the curve, and keeps the network if it is the best so far.
func (r *run) validate(ctx context.Context, learner string, stats checkpoint.Stats) error {
	costs, err := parallel.Map(ctx, len(r.validation), func(ctx context.Context, i int) (float64, error) {
		result, err := r.validation[i].Play(ctx, Greedy(r.Schema, r.Current), scenario.Options{})
		if err != nil {
			return 0, err
		}
		return result.Cost, nil
	})
	if err != nil {
		return fmt.Errorf("validating: %w", err)
	}
	cost := mean(costs)
	if r.Best == nil || cost < r.BestCost {
		r.Best = r.ablatedNet(r.Current)
		r.BestCost = cost
	}
	point := checkpoint.Point{Learner: learner, Steps: r.Steps, Seconds: r.Seconds, Validation: cost, Stats: stats}
	r.Curve = append(r.Curve, point)
	return nil
}

// watchValidation plays the validation episodes in turn, and shows each decision's features to see.
func (r *run) watchValidation(ctx context.Context, net nn.Net, see func(*feature.Matrix) error) error {
	policy := r.agent(net, func(_ context.Context, d *decide.Decision, _ []float32) error {
		return see(d.Encoded())
	})
	for _, episode := range r.validation {
		if _, err := episode.Play(ctx, policy, scenario.Options{}); err != nil {
			return err
		}
	}
	return nil
}

// probe records real features for the export's check vectors. A flat network gets one whole input.
func (r *run) probe(ctx context.Context) error {
	err := r.watchValidation(ctx, r.Current, func(m *feature.Matrix) error {
		values := max(min(m.Rows, probeRows)*m.Width, r.Current.In())
		r.Probe = append(r.Probe, m.Data[:values]...)
		if len(r.Probe) >= probeValues || r.Schema.Flat() {
			return errProbeFull
		}
		return nil
	})
	if err != nil && !errors.Is(err, errProbeFull) {
		return err
	}
	if len(r.Probe) == 0 {
		return errors.New("there is nothing to learn: no decision has more than one candidate")
	}
	return nil
}

// measureRange records the lowest and highest value of each feature that the best network meets on the
// validation episodes.
func (r *run) measureRange(ctx context.Context) error {
	seen := newColumns(len(r.Schema.Columns))
	err := r.watchValidation(ctx, r.Best, func(m *feature.Matrix) error {
		seen.add(m.Data)
		return nil
	})
	if err != nil {
		return err
	}
	r.Model.Range = make([][2]float32, len(seen))
	for i, c := range seen {
		r.Model.Range[i] = [2]float32{c.lowest, c.highest}
	}
	return nil
}

// mean is zero for no values.
func mean(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	return stat.Mean(values, nil)
}
