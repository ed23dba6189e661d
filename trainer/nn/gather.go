package nn

import G "gorgonia.org/gorgonia"

// copier is told that element to of a gathered vector is element from of its input.
type copier func(to, from int)

// gather builds a vector of n elements, otherwise zero, from the elements of its input that route names.
func gather(n int, route func(copier), input *G.Node) *G.Node {
	forward := func(out []float32, in [][]float32) {
		clear(out)
		route(func(to, from int) { out[to] = in[0][from] })
	}
	backward := func(dst []float32, in [][]float32) {
		grad := in[0]
		clear(dst)
		route(func(to, from int) { dst[from] += grad[to] })
	}
	diff := func(_ G.Nodes, _, grad *G.Node) G.Nodes {
		return G.Nodes{apply(&op{name: "scatter", do: backward}, size(input), grad)}
	}
	return apply(&op{name: "gather", diffable: []bool{true}, do: forward, diff: diff}, n, input)
}

// taken is the output that each choice took.
func taken(w *worker, output *G.Node) *G.Node {
	width := size(output) / w.maxRows
	return gather(w.maxChoices, func(visit copier) {
		for i, c := range w.choices {
			visit(i, c.row*width+c.Output(c.Taken))
		}
	}, output)
}
