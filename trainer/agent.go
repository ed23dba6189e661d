package trainer

import (
	"context"
	"math"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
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
func Greedy(schema *feature.Schema, net nn.Net) decide.Policy {
	return decide.NewModel("network in training", schema, &network{net: net})
}

// scoreHook sees a decision's scores, and may change them, before an action is taken.
type scoreHook func(ctx context.Context, d *decide.Decision, scores []float32) error

// agent is a model whose scores pass through a learner's hook.
type agent struct {
	decide.Policy
	hook scoreHook
}

func (r *run) agent(net nn.Net, hook scoreHook) *agent {
	return &agent{Policy: Greedy(r.Schema, net), hook: hook}
}

// Unwrap implements decide.Wrapper.
func (a *agent) Unwrap() decide.Policy { return a.Policy }

func (a *agent) Score(ctx context.Context, d *decide.Decision, scores []float32) error {
	if err := a.Policy.Score(ctx, d, scores); err != nil {
		return err
	}
	return a.hook(ctx, d, scores)
}

// record copies a scored decision, with the actions that scores now favour as those taken.
func record(d *decide.Decision, scores []float32) nn.Sample {
	m := d.Encoded()
	sample := nn.Sample{Input: slices.Clone(m.Data)}
	rows := slices.Clone(m.Candidates)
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
	// entropy is the sum, over the decisions drawn, of the mean entropy of a decision's choices.
	entropy float64
}

// perturb adds Gumbel noise to scores, which makes their order a draw from the softmax. It keeps the logits.
func (s *sampler) perturb(scores []float32) {
	s.setLogits(scores)
	for i, logit := range s.logits {
		scores[i] = logit + s.gumbel()
	}
}

func (s *sampler) setLogits(scores []float32) {
	s.logits = cluster.Resize(s.logits, len(scores))
	s.probs = cluster.Resize(s.probs, len(scores))
	for i, score := range scores {
		s.logits[i] = score / s.temperature
	}
}

func (s *sampler) gumbel() float32 {
	const tiny = 1e-30 // keeps the logarithm finite
	return -float32(math.Log(s.rng.ExpFloat64() + tiny))
}

// draw perturbs scores, and records the decision with the probability of each action that is then taken.
func (s *sampler) draw(d *decide.Decision, scores []float32) nn.Sample {
	s.perturb(scores)
	sample := record(d, scores)
	next := 0
	for start, end := range d.Choices {
		entropy := nn.Softmax(s.logits[start:end], s.probs[start:end]) // leaves log-probabilities in logits
		s.entropy += float64(entropy) / float64(len(sample.Choices))
		choice := &sample.Choices[next]
		choice.LogProb = s.logits[start+choice.Taken]
		next++
	}
	return sample
}
