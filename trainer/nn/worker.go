package nn

import (
	"fmt"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// worker is one graph of a net and its loss. It takes a share of a batch a chunk at a time, each
// small enough for its activations to stay in the processor's cache.
type worker struct {
	net  Net
	loss Loss
	// sums is the gradient of each layer, and total the loss, over the chunks so far.
	sums  [][]float32
	total float64

	// The present chunk.
	rows    int
	choices []choice

	// The graph, and the largest chunk that it takes.
	maxRows, maxChoices int
	graph               *G.ExprGraph
	machine             G.VM
	inputs              []float32
	fields              []field
	cost                G.Value
	grads               G.Nodes
}

// choice is a Choice placed in a chunk.
type choice struct {
	*Choice
	row   int // the first row of its sample
	count int // the number of its options
}

// field is a vector that holds one number for each choice.
type field struct {
	values []float32
	of     func(*Choice) float32
}

// vector adds an input to the graph, which reads values in place.
func (w *worker) vector(name string, values []float32) *G.Node {
	value := tensor.New(tensor.WithBacking(values))
	return G.NewVector(w.graph, tensor.Float32, G.WithName(name), G.WithShape(len(values)), G.WithValue(value))
}

// field adds an input to the graph, which load fills with one number from each choice.
func (w *worker) field(name string, of func(*Choice) float32) *G.Node {
	values := make([]float32, w.maxChoices)
	w.fields = append(w.fields, field{values, of})
	return w.vector(name, values)
}

// stack adds the net to the graph.
func (w *worker) stack(x *G.Node) (output *G.Node, params G.Nodes) {
	for i, l := range w.net {
		params = append(params, w.vector(fmt.Sprint("layer ", i), l.Params))
		x = dense(l, x, params[i], func() int { return w.rows }, i > 0)
	}
	return x, params
}

// build makes the graph, for chunks of at most so many rows and choices.
func (w *worker) build(rows, choices int) (err error) {
	w.maxRows = max(rows, minVector)
	w.maxChoices = max(choices, minVector)
	w.graph = G.NewGraph()
	w.fields = nil
	w.inputs = make([]float32, w.maxRows*w.net.In())
	output, params := w.stack(w.vector("input", w.inputs))
	cost := w.loss.build(w, output)
	G.Read(cost, &w.cost)
	w.grads, err = G.Grad(cost, params...)
	if err != nil {
		return fmt.Errorf("differentiating the loss: %w", err)
	}
	w.machine = G.NewTapeMachine(w.graph)
	return nil
}

// The size of a chunk. One sample that is larger still gets a chunk that holds it.
const (
	// chunkValues bounds the activations in the widest layer, but never to fewer than chunkRows rows.
	chunkValues  = 1 << 17
	chunkRows    = 64
	chunkChoices = 512
)

// chunkSize is the rows and choices that a chunk of these samples should have room for.
func (w *worker) chunkSize(samples []Sample) (rows, choices int) {
	widest := 0
	for _, l := range w.net {
		widest = max(widest, l.In, l.Out)
	}
	var mostRows, mostChoices, allRows, allChoices int
	for _, s := range samples {
		n := len(s.Input) / w.net.In()
		mostRows = max(mostRows, n)
		mostChoices = max(mostChoices, len(s.Choices))
		allRows += n
		allChoices += len(s.Choices)
	}
	rowLimit := max(chunkValues/widest, chunkRows)
	rows = max(1, mostRows, min(allRows, rowLimit))
	choices = max(1, mostChoices, min(allChoices, chunkChoices))
	return rows, choices
}

// run sets sums and total from samples.
func (w *worker) run(samples []Sample) error {
	w.total = 0
	for _, sum := range w.sums {
		clear(sum)
	}
	if rows, choices := w.chunkSize(samples); rows > w.maxRows || choices > w.maxChoices {
		spare := rows / 4 // so that a slightly larger batch needs no new graph
		if err := w.build(max(rows+spare, w.maxRows), max(choices, w.maxChoices)); err != nil {
			return err
		}
	}
	for len(samples) > 0 {
		samples = w.load(samples)
		if err := w.machine.RunAll(); err != nil {
			return fmt.Errorf("running the graph: %w", err)
		}
		w.total += float64(w.cost.Data().(float32))
		for i, grad := range w.grads {
			add(w.sums[i], grad.Value().(*tensor.Dense).Float32s(), 1)
		}
		w.machine.Reset()
	}
	return nil
}

// load copies as many samples as fit into the graph's inputs, and returns the rest.
func (w *worker) load(samples []Sample) []Sample {
	w.rows = 0
	w.choices = w.choices[:0]
	for len(samples) > 0 {
		s := &samples[0]
		rows := len(s.Input) / w.net.In()
		if w.rows+rows > w.maxRows || len(w.choices)+len(s.Choices) > w.maxChoices {
			break
		}
		copy(w.inputs[w.rows*w.net.In():], s.Input)
		for i := range s.Choices {
			c := choice{Choice: &s.Choices[i], row: w.rows, count: len(s.Choices[i].Options)}
			if c.Options == nil {
				c.count = rows * w.net.Out()
			}
			w.choices = append(w.choices, c)
		}
		w.rows += rows
		samples = samples[1:]
	}
	for _, f := range w.fields {
		clear(f.values)
		for i, c := range w.choices {
			f.values[i] = f.of(c.Choice)
		}
	}
	return samples
}
