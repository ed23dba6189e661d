package trainer

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/berth/berth/baselines"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/parallel"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/trainer/nn"
)

// imitation copies a heuristic, so that later stages start from it. The network drives every other
// episode, and so also learns what to do after its own mistakes (DAgger; Ross et al. 2011).
func imitation(r *run) (learner, error) {
	name := cmp.Or(r.Teacher, r.Rules.Heuristic)
	baseline, ok := baselines.Find(r.Rules.Scenario, name)
	if !ok {
		return nil, fmt.Errorf("--teacher %q is not one of %s", name, strings.Join(baselines.Names(r.Rules.Scenario), ", "))
	}
	var loss nn.Loss = nn.Policy{Temperature: float32(r.Temperature)}
	if r.Regress {
		loss = nn.Value{}
	}
	optimiser := r.optimiser(r.Current, loss, r.ImitationRate)
	return func(ctx context.Context) (result round, err error) {
		seeds := r.seeds(r.Episodes)
		lessons, err := parallel.Map(ctx, len(seeds), func(ctx context.Context, i int) (*rollout, error) {
			return r.lesson(ctx, seeds[i], baseline.New(seeds[i]), i%2 == 0)
		})
		if err != nil {
			return result, err
		}
		var samples []nn.Sample
		for _, l := range lessons {
			samples = append(samples, l.samples...)
			result.decisions += l.Decisions
			result.Cost += l.Cost / float64(len(lessons))
		}
		optimiser.Rate = r.ImitationRate * (1 - 0.9*r.done)
		result.Loss, err = r.descend(optimiser, samples)
		return result, err
	}, nil
}

// lesson plays one episode and labels its decisions with the teacher's choices.
func (r *run) lesson(ctx context.Context, seed uint64, teacher decide.Policy, teacherDrives bool) (*rollout, error) {
	episode, err := r.Training(seed)
	if err != nil {
		return nil, err
	}
	out, rng := new(rollout), workload.NewRand(seed, 100)
	var taught []float32
	out.Result, err = episode.Play(ctx, &agent{Greedy(r.Schema, r.Current), func(ctx context.Context, d *decide.Decision, scores []float32) error {
		taught = append(taught[:0], scores...)
		if err := teacher.Score(ctx, d, taught); err != nil {
			return err
		}
		if out.samples = append(out.samples, r.label(d, taught, scores, rng)); teacherDrives {
			copy(scores, taught)
		}
		return nil
	}}, scenario.Options{})
	return out, err
}

// label keeps a few rows of a long decision: the network's choice, half the time the teacher's, and
// others at random. The best of such subsets teaches the teacher's whole ranking.
func (r *run) label(d *decide.Decision, taught, scores []float32, rng workload.Rand) nn.Sample {
	const kept = 12
	m := d.Encoded()
	if r.Schema.Flat() {
		return retarget(record(d, taught), 1)
	}
	rows := make([]int, min(m.Rows, kept))
	for i := range rows {
		if rows[i] = i; m.Rows > kept {
			rows[i] = rng.IntN(m.Rows)
		}
	}
	if m.Rows > kept {
		if rows[0] = decide.Best(scores); rng.Chance(0.5) {
			rows[1] = decide.Best(taught)
		}
	}
	sample, best := nn.Sample{Input: make([]float32, 0, len(rows)*m.Width)}, 0
	for i, row := range rows {
		if sample.Input = append(sample.Input, m.Row(row)...); r.Regress {
			sample.Choices = append(sample.Choices, nn.Choice{Taken: i, Target: taught[row]})
		} else if taught[row] > taught[rows[best]] {
			best = i
		}
	}
	if !r.Regress {
		sample.Choices = []nn.Choice{{Taken: best, Target: 1}}
	}
	return sample
}
