package nn

import (
	G "gorgonia.org/gorgonia"
)

// Sample is one input of a network and the choices made from its output.
type Sample struct {
	// Input is one or more rows of the network's input width.
	Input   []float32
	Choices []Choice
}

// Choice is one pick among some of a sample's outputs.
type Choice struct {
	// Options indexes the sample's outputs. Nil means all of them.
	Options []int32
	// Taken indexes Options.
	Taken int
	// LogProb is the log-probability that Taken had when it was drawn.
	LogProb float32
	// Target is the choice's advantage for a Policy loss, the wanted output for a Value loss, and the value of
	// the option taken for an Expected loss.
	Target float32
}

// Zero is an option that is not an output: its score is always zero. Only a Policy loss takes it.
const Zero = -1

// Output returns the index among the sample's outputs of one of the options.
func (c *Choice) Output(option int) int {
	if c.Options == nil {
		return option
	}
	return int(c.Options[option])
}

// Loss is what an Optimiser lowers, as a mean over the choices of a batch.
type Loss interface {
	// build returns the sum over the worker's choices, given the network's output.
	build(w *worker, output *G.Node) *G.Node
}

// Policy is the loss of a softmax policy: minus the advantage times the log-probability taken.
// With every advantage 1 it is cross-entropy.
type Policy struct {
	// Temperature divides scores before the softmax.
	Temperature float32
	// Entropy weighs a bonus for staying undecided. It may be changed between steps.
	Entropy float32
	// Clip, if not zero, makes it PPO's clipped surrogate (Schulman et al. 2017, equation 7).
	Clip float32
}

// Value is the squared error of the output taken.
type Value struct{}

// Expected is minus the probability of the option taken, times its Target. With a choice for each option, whose Target
// is its value, they add up to the value that a softmax policy can expect: the loss of DDPG's actor.
type Expected struct {
	// Entropy weighs a bonus that keeps the softmax from saturating, where it would have no gradient.
	Entropy float32
}

func (p *Policy) build(w *worker, scores *G.Node) *G.Node {
	logProb, entropy := logProbAndEntropy(w, scores, p.Temperature)
	advantage := w.field("advantage", func(c *Choice) float32 { return c.Target })
	gain := G.Must(G.HadamardProd(logProb, advantage))
	if p.Clip > 0 {
		oldLogProb := w.field("old", func(c *Choice) float32 { return c.LogProb })
		ratio := G.Must(G.Exp(G.Must(G.Sub(logProb, oldLogProb))))
		// Clipping binds only on the side that the advantage pushes towards.
		bound := w.field("bound", func(c *Choice) float32 { return c.Target + p.Clip*max(c.Target, -c.Target) })
		gain = G.Must(G.MinBetween(G.Must(G.HadamardProd(ratio, advantage)), bound))
	}
	weight := w.field("entropy weight", func(*Choice) float32 { return p.Entropy })
	bonus := G.Must(G.HadamardProd(entropy, weight))
	return negatedSum(G.Must(G.Add(gain, bonus)))
}

func (Value) build(w *worker, output *G.Node) *G.Node {
	target := w.field("target", func(c *Choice) float32 { return c.Target })
	miss := G.Must(G.Sub(taken(w, output), target))
	return G.Must(G.Sum(G.Must(G.Square(miss))))
}

func (e Expected) build(w *worker, scores *G.Node) *G.Node {
	logProb, entropy := logProbAndEntropy(w, scores, 1)
	value := w.field("value", func(c *Choice) float32 { return c.Target })
	gain := G.Must(G.HadamardProd(G.Must(G.Exp(logProb)), value))
	weight := w.field("entropy weight", func(*Choice) float32 { return e.Entropy })
	bonus := G.Must(G.HadamardProd(entropy, weight))
	return negatedSum(G.Must(G.Add(gain, bonus)))
}

// negatedSum turns gains into a loss.
func negatedSum(gains *G.Node) *G.Node { return G.Must(G.Neg(G.Must(G.Sum(gains)))) }
