package nn

import (
	"slices"

	G "gorgonia.org/gorgonia"
)

// dense adds a layer to the graph. rows returns the rows of the present batch. params is the node
// of l.Params. The flags say which gradients anything needs.
func dense(l *Layer, x, params *G.Node, rows func() int, forInput, forParams bool) *G.Node {
	capacity := size(x) / l.In
	return apply(&op{
		name:     "dense",
		diffable: []bool{forInput, forParams},
		do:       func(y []float32, in [][]float32) { l.forward(in[0], rows(), y) },
		diff: func(_ G.Nodes, y, grad *G.Node) G.Nodes {
			grads := make(G.Nodes, 2)
			if l.Activation != Linear {
				grad = activationGrad(l, y, grad, rows)
			}
			if forInput {
				grads[0] = inputGrad(l, grad, rows, capacity)
			}
			if forParams {
				grads[1] = paramsGrad(l, x, grad, rows, capacity)
			}
			return grads
		},
	}, capacity*l.Out, x, params)
}

func activationGrad(l *Layer, y, grad *G.Node, rows func() int) *G.Node {
	return apply(&op{name: "activation gradient", do: func(dst []float32, in [][]float32) {
		dst, y, grad := dst[:rows()*l.Out], in[0], in[1]
		if l.Activation == ReLU {
			gate(dst, grad, y)
			return
		}
		for i := range dst {
			dst[i] = grad[i] * (1 - y[i]*y[i])
		}
	}}, size(y), y, grad)
}

// inputGrad is grad·Wᵀ.
func inputGrad(l *Layer, grad *G.Node, rows func() int, capacity int) *G.Node {
	transposed, zeros := make([]float32, l.In*l.Out), make([]float32, l.In)
	return apply(&op{name: "input gradient", do: func(dst []float32, in [][]float32) {
		for i := range l.In {
			for j, weight := range l.Params[i*l.Out:][:l.Out] {
				transposed[j*l.In+i] = weight
			}
		}
		(&product{m: rows(), k: l.Out, n: l.In, a: in[0], b: transposed, bias: zeros, floor: noFloor, c: dst}).run()
	}}, capacity*l.In, grad)
}

// paramsGrad is xᵀ·grad, then the sums of grad's columns.
func paramsGrad(l *Layer, x, grad *G.Node, rows func() int, capacity int) *G.Node {
	ones, zeros := slices.Repeat([]float32{1}, capacity), make([]float32, max(l.In, l.Out))
	return apply(&op{name: "weight gradient", do: func(dst []float32, in [][]float32) {
		p := product{m: l.In, k: rows(), n: l.Out, a: in[0], transposed: true, b: in[1], bias: zeros, floor: noFloor, c: dst}
		if l.Out == 1 { // the same numbers as gradᵀ·x, whose rows fill the vector registers
			p.m, p.n, p.a, p.b, p.transposed = 1, l.In, in[1], in[0], false
		}
		p.run()
		(&product{m: 1, k: rows(), n: l.Out, a: ones, b: in[1], bias: zeros, floor: noFloor, c: dst[l.In*l.Out:]}).run()
	}}, len(l.Params), x, grad)
}
