package trainer

import (
	"cmp"
	"context"

	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/parallel"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/trainer/nn"
)

const (
	// imitationRateFall is the share of its learning rate that imitation has lost by the end of its stage.
	imitationRateFall = 0.9
	// keptRows is the most candidates of one decision that are learned from.
	keptRows = 12
	// teacherRowChance is how often the teacher's choice is put among them.
	teacherRowChance = 0.5
)

// imitation copies a heuristic, so that later stages start from it. The network drives every other
// episode, and so also learns what to do after its own mistakes (DAgger; Ross et al. 2011).
func imitation(r *run) (learner, error) {
	teacher, err := r.teacher()
	if err != nil {
		return nil, err
	}
	var loss nn.Loss = &nn.Policy{Temperature: float32(r.Temperature)}
	if r.Regress {
		loss = nn.Value{}
	}
	net := r.Scale.Unfold(r.Current)
	optimiser := r.optimiser(net, loss, r.ImitationRate)
	return func(ctx context.Context) (result round, err error) {
		seeds := r.seeds(r.Episodes)
		lessons, err := parallel.Map(ctx, len(seeds), func(ctx context.Context, i int) (*rollout, error) {
			teacherDrives := i%2 == 0
			return r.lesson(ctx, seeds[i], teacher(seeds[i]), teacherDrives)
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
		optimiser.Rate = r.ImitationRate * (1 - imitationRateFall*r.done)
		result.Loss, err = r.descend(optimiser, samples)
		r.Current = r.Scale.Fold(net)
		return result, err
	}, nil
}

// teacher returns the heuristic that imitation copies, as a function from an episode's seed to a policy.
func (r *run) teacher() (func(seed uint64) decide.Policy, error) {
	teacher, err := r.Teachers(cmp.Or(r.Teacher, r.Rules.Heuristic))
	return func(seed uint64) decide.Policy { return waiting{teacher(seed)} }, err
}

// waiting has a teacher that only places tasks answer a choice of hosts to empty: it waits.
type waiting struct{ decide.Policy }

func (w waiting) Score(ctx context.Context, d *decide.Decision, scores []float32) error {
	if len(d.Trades) == 0 || decide.Trades(w.Policy) {
		return w.Policy.Score(ctx, d, scores)
	}
	for i := range d.Trades {
		scores[i] = -1
	}
	scores[len(d.Trades)] = 0
	return nil
}

// lesson plays one episode and labels its decisions with the teacher's choices.
func (r *run) lesson(ctx context.Context, seed uint64, teacher decide.Policy, teacherDrives bool) (*rollout, error) {
	episode, err := r.Training(seed)
	if err != nil {
		return nil, err
	}
	out := new(rollout)
	rng := workload.NewRand(seed, learnerStream)
	var taught []float32 // the teacher's scores
	var followed choices
	followed.reset(r, rng)
	policy := r.agent(r.Current, func(ctx context.Context, d *decide.Decision, scores []float32) error {
		taught = append(taught[:0], scores...)
		if err := teacher.Score(ctx, d, taught); err != nil {
			return err
		}
		if r.Vetoes && !r.Regress { // the best candidate alone says nothing of signs
			followed.follow(d, scores, taught)
		} else {
			out.samples = append(out.samples, r.label(d, taught, scores, rng))
		}
		if teacherDrives {
			copy(scores, taught)
		}
		return nil
	})
	out.Result, err = episode.Play(ctx, policy, scenario.Options{})
	out.samples = followed.appendSamples(out.samples, []state{{advantage: 1}}, 1, 0)
	return out, err
}

// label turns a decision into a sample whose targets are the teacher's scores, or its choice.
func (r *run) label(d *decide.Decision, taught, scores []float32, rng workload.Rand) nn.Sample {
	if r.Schema.Flat() {
		return withTarget(record(d, taught), 1)
	}
	m := d.Encoded()
	rows := pickRows(m.Rows, taught, scores, rng)
	sample := nn.Sample{Input: make([]float32, 0, len(rows)*m.Width)}
	for _, row := range rows {
		sample.Input = append(sample.Input, m.Row(row)...)
	}
	r.Scale.Standardise(sample.Input)
	if r.Regress {
		for i, row := range rows {
			sample.Choices = append(sample.Choices, nn.Choice{Taken: i, Target: taught[row]})
		}
		return sample
	}
	best := 0
	for i, row := range rows {
		if taught[row] > taught[rows[best]] {
			best = i
		}
	}
	sample.Choices = []nn.Choice{{Taken: best, Target: 1}}
	return sample
}

// pickRows keeps every row of a short decision. Of a long one it keeps the network's choice, at times
// the teacher's, and others at random. Learning the best of many such subsets teaches the teacher's
// whole ranking.
func pickRows(count int, taught, scores []float32, rng workload.Rand) []int {
	rows := make([]int, min(count, keptRows))
	if count <= keptRows {
		for i := range rows {
			rows[i] = i
		}
		return rows
	}
	for i := range rows {
		rows[i] = rng.IntN(count)
	}
	rows[0] = decide.Best(scores)
	if rng.Chance(teacherRowChance) {
		rows[1] = decide.Best(taught)
	}
	return rows
}
