package trainer

import (
	"slices"

	"github.com/berth/berth/trainer/nn"
)

// transition is a decision, the rewards until the next decision, and that next decision.
type transition struct {
	nn.Sample
	reward float32
	// next is nil at the end of an episode.
	next *nn.Sample
}

// action is the index, among the network's outputs, of the action that was taken.
func (t *transition) action() int {
	choice := &t.Choices[0]
	return choice.Output(choice.Taken)
}

// nextInput is the input of the next decision. At the end of an episode the transition's own input
// stands in, so that a batch keeps its shape; target then ignores its value.
func (t *transition) nextInput() []float32 {
	if t.next == nil {
		return t.Input
	}
	return t.next.Input
}

// target is the one-step return: the reward, plus the discounted value of the next state if there is one.
func (t *transition) target(discount float64, nextValue float32) float32 {
	if t.next == nil {
		return t.reward
	}
	return t.reward + float32(discount)*nextValue
}

// bestNext is the highest output of net among the options of the next decision, or zero at the end.
func (t *transition) bestNext(net nn.Net, scratch *nn.Scratch) float32 {
	if t.next == nil {
		return 0
	}
	outputs := net.Forward(t.next.Input, scratch)
	options := t.next.Choices[0].Options
	if options == nil {
		return slices.Max(outputs)
	}
	best := outputs[options[0]]
	for _, option := range options {
		best = max(best, outputs[option])
	}
	return best
}

// withTarget returns a sample whose choices all have one target.
func withTarget(s nn.Sample, target float32) nn.Sample {
	s.Choices = slices.Clone(s.Choices)
	for i := range s.Choices {
		s.Choices[i].Target = target
	}
	return s
}

// valueSample is a sample for a network with one output.
func valueSample(input []float32, target float32) nn.Sample {
	return nn.Sample{Input: input, Choices: []nn.Choice{{Target: target}}}
}
