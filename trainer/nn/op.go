package nn

import (
	"fmt"
	"hash"
	"hash/fnv"
	"slices"

	"github.com/chewxy/hm"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// minVector is the least length of a vector, since Gorgonia takes a vector of one for a scalar.
const minVector = 2

// compute writes an op's output from its inputs.
type compute func(out []float32, in [][]float32)

// op is a fused Gorgonia operation from vectors to a vector. It owns its output.
//
// A graph's shapes are fixed, but batches differ in size. So a vector is as long as the largest
// batch, and each op works only on the part that the present batch fills.
type op struct {
	name   string
	arity  int
	output *tensor.Dense
	values []float32 // the output's backing
	do     compute
	// diff returns the gradient for each input, nil where there is none.
	diff func(in G.Nodes, out, grad *G.Node) G.Nodes
	// diffable says which inputs have a gradient.
	diffable []bool
	inputs   [][]float32
}

var _ G.SDOp = (*op)(nil)

// apply adds an op with an output of the given size to the inputs' graph.
func apply(o *op, size int, in ...*G.Node) *G.Node {
	o.values = make([]float32, max(size, minVector))
	o.output = tensor.New(tensor.WithBacking(o.values))
	o.arity = len(in)
	o.inputs = make([][]float32, len(in))
	return G.Must(G.ApplyOp(o, in...))
}

// unary adds an op of one input, with n outputs. The inputs of backward are the op's output and the
// gradient of that output.
func unary(name string, x *G.Node, n int, forward, backward compute) *G.Node {
	diff := func(_ G.Nodes, out, grad *G.Node) G.Nodes {
		return G.Nodes{apply(&op{name: name + " gradient", do: backward}, size(x), out, grad)}
	}
	return apply(&op{name: name, diffable: []bool{true}, do: forward, diff: diff}, n, x)
}

func (o *op) Arity() int { return o.arity }

func (o *op) Type() hm.Type {
	return hm.NewFnType(slices.Repeat([]hm.Type{G.TensorType{Dims: 1, Of: tensor.Float32}}, o.arity+1)...)
}

func (o *op) InferShape(...G.DimSizer) (tensor.Shape, error) { return o.output.Shape().Clone(), nil }

func (o *op) Do(in ...G.Value) (G.Value, error) {
	for i, value := range in {
		o.inputs[i] = value.(*tensor.Dense).Float32s()
	}
	o.do(o.values, o.inputs)
	return o.output, nil
}

func (*op) ReturnsPtr() bool     { return false }
func (*op) CallsExtern() bool    { return false }
func (*op) OverwritesInput() int { return -1 }
func (o *op) String() string     { return o.name }

// WriteHash uses the op's address, since Gorgonia merges nodes whose hashes are equal.
func (o *op) WriteHash(h hash.Hash) { _, _ = fmt.Fprintf(h, "%s %p", o.name, o) }

func (o *op) Hashcode() uint32 {
	h := fnv.New32a()
	o.WriteHash(h)
	return h.Sum32()
}

func (o *op) DiffWRT(int) []bool { return o.diffable }

func (o *op) SymDiff(in G.Nodes, out, grad *G.Node) (G.Nodes, error) {
	return o.diff(in, out, grad), nil
}

func size(n *G.Node) int { return n.Shape().TotalSize() }
