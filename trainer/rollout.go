package trainer

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
	"github.com/berth/berth/env/parallel"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/trainer/nn"
)

// network runs a net in training. Unlike an ONNX model it is for one goroutine.
type network struct {
	net     nn.Net
	scratch nn.Scratch
}

func (n *network) Run(m *feature.Matrix, scores []float32) error {
	copy(scores, n.net.Forward(m.Data, &n.scratch))
	return nil
}

// Greedy returns the policy that takes net's best action. It is for one goroutine.
func Greedy(schema *feature.Schema, net nn.Net) *decide.Model {
	return &decide.Model{Label: "network in training", Schema: schema, Network: &network{net: net}}
}

// agent is a model whose scores a learner sees, and may change, before an action is taken.
type agent struct {
	*decide.Model
	act func(ctx context.Context, d *decide.Decision, scores []float32) error
}

func (a *agent) Score(ctx context.Context, d *decide.Decision, scores []float32) error {
	if err := a.Model.Score(ctx, d, scores); err != nil {
		return err
	}
	return a.act(ctx, d, scores)
}

// record copies a scored decision, with the actions that scores now favour as those taken.
func record(d *decide.Decision, scores []float32) nn.Sample {
	m := d.Encoded()
	sample, rows := nn.Sample{Input: slices.Clone(m.Data)}, slices.Clone(m.Candidates)
	for start, end := range d.Choices {
		choice := nn.Choice{Taken: decide.Best(scores[start:end])}
		if rows != nil {
			choice.Options = rows[start:end]
		}
		sample.Choices = append(sample.Choices, choice)
	}
	return sample
}

// sampler draws actions from the softmax of scores.
type sampler struct {
	rng           workload.Rand
	temperature   float32
	logits, probs []float32
	// entropy is the sum over the choices drawn.
	entropy float64
}

// draw adds Gumbel noise to scores, which makes their order a draw from the softmax.
func (s *sampler) draw(d *decide.Decision, scores []float32) nn.Sample {
	s.logits, s.probs = append(s.logits[:0], scores...), append(s.probs[:0], scores...)
	for i := range scores {
		s.logits[i] /= s.temperature
		scores[i] = s.logits[i] - float32(math.Log(s.rng.ExpFloat64()+1e-30))
	}
	sample := record(d, scores)
	choices := sample.Choices
	for start, end := range d.Choices {
		s.entropy += float64(nn.Softmax(s.logits[start:end], s.probs[start:end])) / float64(len(sample.Choices))
		choices[0].LogProb, choices = s.logits[start+choices[0].Taken], choices[1:]
	}
	return sample
}

// rollout is one play of an episode by a policy that samples.
type rollout struct {
	*scenario.Result
	samples []nn.Sample
	// steps gives, for each sample, the index in rewards of the first reward after it.
	steps   []int
	rewards []float64
	entropy float64
}

// seeds draws the seeds of n training episodes.
func (r *run) seeds(n int) []uint64 {
	seeds := make([]uint64, n)
	for i := range seeds {
		seeds[i] = trainingSeeds | r.rng.Uint64()
	}
	return seeds
}

// collect plays Episodes episodes, each Siblings times on identical arrivals.
func (r *run) collect(ctx context.Context) ([][]*rollout, error) {
	seeds := r.seeds(r.Episodes)
	episodes, err := parallel.Map(ctx, len(seeds), func(_ context.Context, i int) (scenario.Episode, error) { return r.Training(seeds[i]) })
	if err != nil {
		return nil, err
	}
	rollouts, err := parallel.Map(ctx, r.Episodes*r.Siblings, func(ctx context.Context, i int) (_ *rollout, err error) {
		out := new(rollout)
		s := sampler{rng: workload.NewRand(seeds[i/r.Siblings], uint64(100+i)), temperature: float32(r.Temperature)}
		policy := &agent{Greedy(r.Schema, r.Current), func(_ context.Context, d *decide.Decision, scores []float32) error {
			out.samples, out.steps = append(out.samples, s.draw(d, scores)), append(out.steps, len(out.rewards))
			return nil
		}}
		out.Result, err = episodes[i/r.Siblings].Play(ctx, policy, scenario.Options{Reward: func(reward float64) { out.rewards = append(out.rewards, reward) }})
		out.entropy = s.entropy
		return out, err
	})
	return slices.Collect(slices.Chunk(rollouts, r.Siblings)), err
}

// descend passes over samples Epochs times in shuffled batches, and returns the mean loss.
func (r *run) descend(o *nn.Optimiser, samples []nn.Sample) (float64, error) {
	var losses []float64
	for range r.Epochs {
		r.rng.Shuffle(len(samples), func(i, j int) { samples[i], samples[j] = samples[j], samples[i] })
		for batch := range slices.Chunk(samples, r.Batch) {
			loss, err := o.Step(batch)
			if err != nil {
				return 0, err
			}
			losses = append(losses, loss)
		}
	}
	return mean(losses), nil
}

// optimiser returns an optimiser that splits large batches among the cores.
func (r *run) optimiser(net nn.Net, loss nn.Loss, rate float64) *nn.Optimiser {
	o := nn.NewOptimiser(net, loss, rate)
	o.Decay, o.Shares = r.Decay, min(r.Batch/128, 8)
	return o
}

// probe records real features for the export's check vectors.
func (r *run) probe(ctx context.Context) error {
	const wanted = 512 // values
	enough := errors.New("enough")
	policy := &agent{Greedy(r.Schema, r.Current), func(_ context.Context, d *decide.Decision, _ []float32) error {
		m := d.Encoded()
		if r.Probe = append(r.Probe, m.Data[:max(min(m.Rows, 4)*m.Width, r.Current.In())]...); len(r.Probe) >= wanted || r.Schema.Flat() {
			return enough
		}
		return nil
	}}
	for _, episode := range r.validation {
		if _, err := episode.Play(ctx, policy, scenario.Options{}); errors.Is(err, enough) {
			break
		} else if err != nil {
			return err
		}
	}
	if len(r.Probe) == 0 {
		return errors.New("there is nothing to learn: no decision has more than one candidate")
	}
	return nil
}

func mean(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	return stat.Mean(values, nil)
}

// measureRange records the span of each feature that the best network meets on the validation episodes.
func (r *run) measureRange(ctx context.Context) error {
	spans := slices.Repeat([][2]float32{{math.MaxFloat32, -math.MaxFloat32}}, len(r.Schema.Columns))
	policy := &agent{Greedy(r.Schema, r.Best), func(_ context.Context, d *decide.Decision, _ []float32) error {
		for row := range slices.Chunk(d.Encoded().Data, len(spans)) {
			for i, value := range row {
				if span := &spans[i]; value < span[0] || value > span[1] {
					span[0], span[1] = min(span[0], value), max(span[1], value)
				}
			}
		}
		return nil
	}}
	for _, episode := range r.validation {
		if _, err := episode.Play(ctx, policy, scenario.Options{}); err != nil {
			return err
		}
	}
	r.Model.Range = spans
	return nil
}
