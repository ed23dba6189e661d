package nn

import (
	"math"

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
	// Target is the choice's advantage for a Policy loss, and the wanted output for a Value loss.
	Target float32
}

func (c *Choice) output(option int) int {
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
	// Entropy weighs a bonus for staying undecided.
	Entropy float32
	// Clip, if not zero, makes it PPO's clipped surrogate (Schulman et al. 2017, equation 7).
	Clip float32
}

// Value is the squared error of the output taken.
type Value struct{}

// Critic is minus what a fixed critic makes of a sample's input and the network's output, side by
// side: the loss of DDPG's actor. Each sample is one row, with one choice that is otherwise unused.
type Critic struct{ Net Net }

func (p Policy) build(w *worker, scores *G.Node) *G.Node {
	both := softmax(w, scores, p.Temperature)
	logProb, entropy := w.half(both, 0), w.half(both, 1)
	advantage := w.field("advantage", func(c *Choice) float32 { return c.Target })
	gain := G.Must(G.HadamardProd(logProb, advantage))
	if p.Clip > 0 {
		ratio := G.Must(G.Exp(G.Must(G.Sub(logProb, w.field("old", func(c *Choice) float32 { return c.LogProb })))))
		// Clipping binds only on the side that the advantage pushes towards.
		bound := w.field("bound", func(c *Choice) float32 { return c.Target + p.Clip*max(c.Target, -c.Target) })
		gain = G.Must(G.MinBetween(G.Must(G.HadamardProd(ratio, advantage)), bound))
	}
	gain = G.Must(G.Add(gain, G.Must(G.Mul(entropy, G.NewConstant(p.Entropy)))))
	return G.Must(G.Neg(G.Must(G.Sum(gain))))
}

func (Value) build(w *worker, output *G.Node) *G.Node {
	target := w.field("target", func(c *Choice) float32 { return c.Target })
	return G.Must(G.Sum(G.Must(G.Square(G.Must(G.Sub(taken(w, output), target))))))
}

func (c Critic) build(w *worker, action *G.Node) *G.Node {
	state, width := w.net.In(), c.Net.In()
	joined := gather(size(action)/w.net.Out()*width, func(visit func(to, input, from int)) {
		for i := range w.rows * width {
			if row, column := i/width, i%width; column < state {
				visit(i, 1, row*state+column)
			} else {
				visit(i, 0, row*(width-state)+column-state)
			}
		}
	}, action, w.input)
	value, _ := w.stack(c.Net, joined, false)
	return G.Must(G.Neg(G.Must(G.Sum(taken(w, value)))))
}

// gather builds a vector, otherwise zero, from the elements of its inputs that pairs names.
// Gradients flow to the first input.
func gather(n int, pairs func(visit func(to, input, from int)), in ...*G.Node) *G.Node {
	diffable := make([]bool, len(in))
	diffable[0] = true
	return apply(&op{
		name:     "gather",
		diffable: diffable,
		do: func(out []float32, in [][]float32) {
			clear(out)
			pairs(func(to, input, from int) { out[to] = in[input][from] })
		},
		diff: func(in G.Nodes, _, grad *G.Node) G.Nodes {
			grads := make(G.Nodes, len(in))
			grads[0] = apply(&op{name: "scatter", do: func(out []float32, in [][]float32) {
				clear(out)
				pairs(func(to, input, from int) {
					if input == 0 {
						out[from] += in[0][to]
					}
				})
			}}, size(in[0]), grad)
			return grads
		},
	}, n, in...)
}

// taken is the output that each choice took. A sample's outputs are as many as its rows imply.
func taken(w *worker, output *G.Node) *G.Node {
	width := size(output) / w.maxRows
	return gather(w.maxChoices, func(visit func(to, input, from int)) {
		for i, c := range w.choices {
			visit(i, 0, c.row*width+c.output(c.Taken))
		}
	}, output)
}

// half is the first or second half of what softmax returns.
func (w *worker) half(both *G.Node, which int) *G.Node {
	return gather(w.maxChoices, func(visit func(to, input, from int)) {
		for i := range w.choices {
			visit(i, 0, which*w.maxChoices+i)
		}
	}, both)
}

// softmax is each choice's log-probability of the option taken, then each choice's entropy.
// Gorgonia's own SoftMax can return NaN on masked rows, and would work on padding.
func softmax(w *worker, scores *G.Node, temperature float32) *G.Node {
	var logs, probs []float32 // of every option of every choice, kept for the gradient
	width := w.net.Out()
	forward := func(out []float32, in [][]float32) {
		logs, probs = logs[:0], probs[:0]
		for i, c := range w.choices {
			start := len(logs)
			for option := range c.count {
				logs = append(logs, in[0][c.row*width+c.output(option)]/temperature)
			}
			probs = append(probs, logs[start:]...)
			out[w.maxChoices+i] = Softmax(logs[start:], probs[start:])
			out[i] = logs[start+c.Taken]
		}
	}
	backward := func(dst []float32, in [][]float32) {
		clear(dst[:w.rows*width])
		at := 0
		for i, c := range w.choices {
			entropy, byLog, byEntropy := in[0][w.maxChoices+i], in[1][i]/temperature, in[1][w.maxChoices+i]/temperature
			for option := range c.count {
				dst[c.row*width+c.output(option)] -= probs[at] * (byLog + byEntropy*(logs[at]+entropy))
				at++
			}
			dst[c.row*width+c.output(c.Taken)] += byLog
		}
	}
	return apply(&op{name: "softmax", diffable: []bool{true}, do: forward, diff: func(_ G.Nodes, out, grad *G.Node) G.Nodes {
		return G.Nodes{apply(&op{name: "softmax gradient", do: backward}, size(scores), out, grad)}
	}}, 2*w.maxChoices, scores)
}

// Softmax turns logits into log-probabilities in place, writes the probabilities, and returns the entropy.
func Softmax(logits, probs []float32) (entropy float32) {
	highest := logits[0]
	for _, logit := range logits {
		if logit > highest {
			highest = logit
		}
	}
	var sum float32
	for i := range logits {
		logits[i] -= highest
		// Smaller probabilities change nothing, and would breed slow subnormal numbers.
		if probs[i] = 0; logits[i] > -30 {
			probs[i] = float32(math.Exp(float64(logits[i])))
		}
		sum += probs[i]
	}
	logSum := float32(math.Log(float64(sum)))
	for i := range logits {
		logits[i] -= logSum
		probs[i] /= sum
		entropy -= probs[i] * logits[i]
	}
	return entropy
}
