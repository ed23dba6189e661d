package nn

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"
	G "gorgonia.org/gorgonia"
)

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
			logs, probs = slices.Grow(logs, c.count)[:start+c.count], slices.Grow(probs, c.count)[:start+c.count]
			for option, scores, own := 0, in[0][c.row*width:], logs[start:]; option < len(own); option++ {
				own[option] = scores[c.Output(option)] / temperature
			}
			out[w.maxChoices+i] = Softmax(logs[start:], probs[start:])
			out[i] = logs[start+c.Taken]
		}
	}
	backward := func(dst []float32, in [][]float32) {
		clear(dst[:w.rows*width])
		at := 0
		for i, c := range w.choices {
			entropy, byLog, byEntropy := in[0][w.maxChoices+i], in[1][i]/temperature, in[1][w.maxChoices+i]/temperature
			grads, logs := dst[c.row*width:], logs[at:][:c.count]
			for option, p := range probs[at:][:c.count] {
				grads[c.Output(option)] -= p * (byLog + byEntropy*(logs[option]+entropy))
			}
			grads[c.Output(c.Taken)] += byLog
			at += c.count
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
	for i := range logits {
		logits[i] -= highest
	}
	probs = probs[:len(logits)]
	exp(probs, logits)
	var sum, weighted float32
	for i, p := range probs {
		sum, weighted = sum+p, weighted+p*logits[i]
	}
	logSum, perSum := float32(math.Log(float64(sum))), 1/sum
	for i := range logits {
		logits[i] -= logSum
		probs[i] *= perSum
	}
	return logSum - weighted*perSum
}

// probabilities is the softmax of each row of the network's output.
func probabilities(w *worker, scores *G.Node) *G.Node {
	width := w.net.Out()
	logits := make([]float32, width)
	forward := func(out []float32, in [][]float32) {
		for row := range w.rows {
			copy(logits, in[0][row*width:])
			Softmax(logits, out[row*width:][:width])
		}
	}
	backward := func(dst []float32, in [][]float32) {
		for row := range w.rows {
			probs, grad := in[0][row*width:][:width], in[1][row*width:][:width]
			expected := blas32.Implementation().Sdot(width, probs, 1, grad, 1)
			for i, p := range probs {
				dst[row*width+i] = p * (grad[i] - expected)
			}
		}
	}
	return apply(&op{name: "probabilities", diffable: []bool{true}, do: forward, diff: func(_ G.Nodes, out, grad *G.Node) G.Nodes {
		return G.Nodes{apply(&op{name: "probabilities gradient", do: backward}, size(scores), out, grad)}
	}}, size(scores), scores)
}
