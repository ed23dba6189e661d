package nn

import (
	"slices"

	G "gorgonia.org/gorgonia"
)

// dense adds a layer to the graph. rows returns the rows of the present batch. params is the node
// of l.Params. forInput says whether anything needs the gradient of x.
func dense(l *Layer, x, params *G.Node, rows func() int, forInput bool) *G.Node {
	capacity := size(x) / l.In
	return apply(&op{
		name:     "dense",
		diffable: []bool{forInput, true},
		do:       func(y []float32, in [][]float32) { l.forward(in[0], rows(), y) },
		diff: func(_ G.Nodes, y, grad *G.Node) G.Nodes {
			grads := make(G.Nodes, 2)
			if l.Activation != Linear {
				grad = activationGrad(l, y, grad, rows)
			}
			if forInput {
				grads[0] = inputGrad(l, grad, rows, capacity)
			}
			grads[1] = paramsGrad(l, x, grad, rows, capacity)
			return grads
		},
	}, capacity*l.Out, x, params)
}

// activationGrad takes the gradient of a layer's output y back through its activation.
func activationGrad(l *Layer, y, grad *G.Node, rows func() int) *G.Node {
	return apply(&op{name: "activation gradient", do: func(dst []float32, in [][]float32) {
		dst = dst[:rows()*l.Out]
		y, grad := in[0], in[1]
		if l.Activation == ReLU {
			gate(dst, grad, y)
			return
		}
		for i := range dst {
			dst[i] = grad[i] * (1 - y[i]*y[i]) // the derivative of tanh
		}
	}}, size(y), y, grad)
}

// inputGrad is grad·Wᵀ.
func inputGrad(l *Layer, grad *G.Node, rows func() int, capacity int) *G.Node {
	transposed := make([]float32, l.In*l.Out)
	zeros := make([]float32, l.In)
	return apply(&op{name: "input gradient", do: func(dst []float32, in [][]float32) {
		for i := range l.In {
			for j, weight := range l.Params[i*l.Out:][:l.Out] {
				transposed[j*l.In+i] = weight
			}
		}
		p := product{m: rows(), k: l.Out, n: l.In, a: in[0], b: transposed, bias: zeros, floor: noFloor, c: dst}
		p.run()
	}}, capacity*l.In, grad)
}

// paramsGrad is xᵀ·grad, then the sums of grad's columns.
func paramsGrad(l *Layer, x, grad *G.Node, rows func() int, capacity int) *G.Node {
	ones := slices.Repeat([]float32{1}, capacity)
	zeros := make([]float32, max(l.In, l.Out))
	scratch := make([]float32, l.In*l.Out)
	return apply(&op{name: "weight gradient", do: func(dst []float32, in [][]float32) {
		x, grad := in[0], in[1]
		weights := product{
			m: l.In, k: rows(), n: l.Out,
			a: x, transposed: true, b: grad, bias: zeros, floor: noFloor, c: dst, scratch: scratch,
		}
		if l.Out == 1 { // gradᵀ·x gives the same numbers, and its rows fill the vector registers
			weights = product{m: 1, k: rows(), n: l.In, a: grad, b: x, bias: zeros, floor: noFloor, c: dst}
		}
		weights.run()
		bias := product{m: 1, k: rows(), n: l.Out, a: ones, b: grad, bias: zeros, floor: noFloor, c: dst[l.In*l.Out:]}
		bias.run()
	}}, len(l.Params), x, grad)
}
