package nn

import (
	"math"

	G "gorgonia.org/gorgonia"
)

// The two halves of what softmax returns.
const (
	logProbHalf = iota
	entropyHalf
)

// logProbAndEntropy gives each choice the log-probability of the option taken, and its entropy.
func logProbAndEntropy(w *worker, scores *G.Node, temperature float32) (logProb, entropy *G.Node) {
	both := softmax(w, scores, temperature)
	return w.half(both, logProbHalf), w.half(both, entropyHalf)
}

// half is one half of what softmax returns.
func (w *worker) half(both *G.Node, which int) *G.Node {
	return gather(w.maxChoices, func(visit copier) {
		for i := range w.choices {
			visit(i, which*w.maxChoices+i)
		}
	}, both)
}

// softmax is each choice's log-probability of the option taken, then each choice's entropy.
// Gorgonia's own SoftMax can return NaN on masked rows, and would work on padding.
func softmax(w *worker, scores *G.Node, temperature float32) *G.Node {
	s := &choiceSoftmax{w: w, temperature: temperature}
	return unary("softmax", scores, 2*w.maxChoices, s.forward, s.backward)
}

// choiceSoftmax is the softmax over the options of each choice of a chunk.
type choiceSoftmax struct {
	w           *worker
	temperature float32
	// logs and probs hold every option of every choice, from forward until backward.
	logs, probs []float32
}

func (s *choiceSoftmax) forward(out []float32, in [][]float32) {
	w := s.w
	temperature := s.temperature
	width := w.net.Out()
	options := 0
	for _, c := range w.choices {
		options += c.count
	}
	s.logs = resized(s.logs, options)
	s.probs = resized(s.probs, options)
	at := 0
	for i, c := range w.choices {
		scores := in[0][c.row*width:]
		logs := s.logs[at:][:c.count]
		for option := range logs {
			logs[option] = 0
			if output := c.Output(option); output != Zero {
				logs[option] = scores[output] / temperature
			}
		}
		out[w.maxChoices+i] = Softmax(logs, s.probs[at:][:c.count])
		out[i] = logs[c.Taken]
		at += c.count
	}
}

func (s *choiceSoftmax) backward(dst []float32, in [][]float32) {
	w := s.w
	out, grad := in[0], in[1]
	width := w.net.Out()
	clear(dst[:w.rows*width])
	at := 0
	for i, c := range w.choices {
		entropy := out[w.maxChoices+i]
		logProbGrad := grad[i] / s.temperature
		entropyGrad := grad[w.maxChoices+i] / s.temperature
		scoreGrads := dst[c.row*width:]
		logs := s.logs[at:][:c.count]
		for option, p := range s.probs[at:][:c.count] {
			if output := c.Output(option); output != Zero {
				scoreGrads[output] -= p * (logProbGrad + entropyGrad*(logs[option]+entropy))
			}
		}
		if output := c.Output(c.Taken); output != Zero {
			scoreGrads[output] += logProbGrad
		}
		at += c.count
	}
}

// Softmax turns logits into log-probabilities in place, writes the probabilities, and returns the entropy.
func Softmax(logits, probs []float32) (entropy float32) {
	highest := logits[0]
	for _, logit := range logits {
		if logit > highest {
			highest = logit
		}
	}
	for i := range logits {
		logits[i] -= highest
	}
	probs = probs[:len(logits)]
	exp(probs, logits)
	var sum, weighted float32
	for i, p := range probs {
		sum += p
		weighted += p * logits[i]
	}
	logSum := float32(math.Log(float64(sum)))
	perSum := 1 / sum
	for i := range logits {
		logits[i] -= logSum
		probs[i] *= perSum
	}
	return logSum - weighted*perSum
}
