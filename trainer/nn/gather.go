package nn

import G "gorgonia.org/gorgonia"

// copier is told that element to of a gathered vector is element from of one of its inputs.
type copier func(to, input, from int)

// gather builds a vector of n elements, otherwise zero, from the elements of its inputs that route
// names. Gradients flow to the first input.
func gather(n int, route func(copier), in ...*G.Node) *G.Node {
	forward := func(out []float32, in [][]float32) {
		clear(out)
		route(func(to, input, from int) { out[to] = in[input][from] })
	}
	backward := func(dst []float32, in [][]float32) {
		grad := in[0]
		clear(dst)
		route(func(to, input, from int) {
			if input == 0 {
				dst[from] += grad[to]
			}
		})
	}
	diff := func(in G.Nodes, _, grad *G.Node) G.Nodes {
		grads := make(G.Nodes, len(in))
		grads[0] = apply(&op{name: "scatter", do: backward}, size(in[0]), grad)
		return grads
	}
	diffable := make([]bool, len(in))
	diffable[0] = true
	return apply(&op{name: "gather", diffable: diffable, do: forward, diff: diff}, n, in...)
}

// taken is the output that each choice took.
func taken(w *worker, output *G.Node) *G.Node {
	width := size(output) / w.maxRows
	return gather(w.maxChoices, func(visit copier) {
		for i, c := range w.choices {
			visit(i, 0, c.row*width+c.Output(c.Taken))
		}
	}, output)
}

// inputBeside is [rows][In+Out]: each row of the network's input, followed by that row of action.
func inputBeside(w *worker, action *G.Node) *G.Node {
	const fromAction, fromInput = 0, 1
	in, out := w.net.In(), w.net.Out()
	width := in + out
	return gather(size(action)/out*width, func(visit copier) {
		for row := range w.rows {
			for column := range in {
				visit(row*width+column, fromInput, row*in+column)
			}
			for column := range out {
				visit(row*width+in+column, fromAction, row*out+column)
			}
		}
	}, action, w.input)
}
