package trainer

import (
	"context"
	"math"
	"slices"

	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/parallel"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/trainer/nn"
)

const (
	// scaleEpisodes is the most episodes on which the columns are measured. A run takes as many as it validates on.
	scaleEpisodes = 64
	// leastDeviation is a share of a column's range. Without it, a column that is nearly always zero would be
	// huge when it is not.
	leastDeviation = 1.0 / 8
)

// column sums up the values of one feature.
type column struct {
	count, sum, squares float64
	lowest, highest     float32
}

// columns sums up each feature of a schema.
type columns []column

func newColumns(width int) columns {
	return slices.Repeat(columns{{lowest: math.MaxFloat32, highest: -math.MaxFloat32}}, width)
}

// add counts rows, which is [n][len(all)].
func (all columns) add(rows []float32) {
	for row := range slices.Chunk(rows, len(all)) {
		for i, value := range row {
			c := &all[i]
			c.count++
			c.sum += float64(value)
			c.squares += float64(value) * float64(value)
			if value < c.lowest {
				c.lowest = value
			}
			if value > c.highest {
				c.highest = value
			}
		}
	}
}

// merge counts all that other has counted.
func (all columns) merge(other columns) {
	for i, o := range other {
		c := &all[i]
		c.count += o.count
		c.sum += o.sum
		c.squares += o.squares
		c.lowest = min(c.lowest, o.lowest)
		c.highest = max(c.highest, o.highest)
	}
}

// varies reports whether the column had more than one value.
func (c *column) varies() bool { return c.highest > c.lowest }

// scale standardises the columns. One that never varied is only shifted to zero.
func (all columns) scale() *nn.Scale {
	scale := new(nn.Scale)
	for _, c := range all {
		mean := c.sum / max(c.count, 1)
		deviation := 1.0
		if c.varies() {
			variance := max(c.squares/c.count-mean*mean, 0)
			deviation = max(math.Sqrt(variance), leastDeviation*float64(c.highest-c.lowest))
		}
		scale.Mean = append(scale.Mean, float32(mean))
		scale.Deviation = append(scale.Deviation, float32(deviation))
	}
	return scale
}

// standardise measures the run's scale. A new network was drawn for standardised inputs, so it has the scale folded in.
func (r *run) standardise(ctx context.Context, first stage) error {
	all, err := r.measureColumns(ctx, first)
	if err != nil {
		return err
	}
	r.Scale = all.scale()
	if r.Start != nil {
		return nil
	}
	layer := r.Current[0]
	for i := range all {
		if !all[i].varies() { // training could never correct a random weight for it
			clear(layer.Params[i*layer.Out:][:layer.Out])
		}
	}
	r.Current = r.Scale.Fold(r.Current)
	return r.divideFirstLayer()
}

// guide returns what drives an episode on which the columns are measured, so that they have the values that the first
// learner will meet. That is the network to be tuned, or the teacher, or else the new network as it explores.
func (r *run) guide(first stage) (func(seed uint64) scoreHook, error) {
	if r.Start != nil {
		return func(uint64) scoreHook {
			return func(context.Context, *decide.Decision, []float32) error { return nil }
		}, nil
	}
	if first.learner == "imitation" {
		teacher, err := r.teacher()
		return func(seed uint64) scoreHook { return teacher(seed).Score }, err
	}
	return func(seed uint64) scoreHook {
		s := sampler{rng: workload.NewRand(seed, learnerStream), temperature: float32(r.Temperature)}
		return func(_ context.Context, _ *decide.Decision, scores []float32) error {
			s.perturb(scores)
			return nil
		}
	}, nil
}

// measureColumns sums up the rows of some training episodes.
func (r *run) measureColumns(ctx context.Context, first stage) (columns, error) {
	guide, err := r.guide(first)
	if err != nil {
		return nil, err
	}
	explores := r.Start == nil && first.learner != "imitation"
	width := len(r.Schema.Columns)
	measure := func(ctx context.Context, i int) (columns, error) {
		seed := trainingSeeds + uint64(i)
		episode, err := r.Training(seed)
		if err != nil {
			return nil, err
		}
		seen := newColumns(width)
		drive := guide(seed)
		policy := r.agent(r.Current, func(ctx context.Context, d *decide.Decision, scores []float32) error {
			seen.add(d.Encoded().Data)
			return drive(ctx, d, scores)
		})
		_, err = episode.Play(ctx, policy, scenario.Options{Sampled: explores})
		return seen, err
	}
	parts, err := parallel.Map(ctx, min(r.Config.Validation, scaleEpisodes), measure)
	if err != nil {
		return nil, err
	}
	all := newColumns(width)
	for _, part := range parts {
		all.merge(part)
	}
	return all, nil
}
