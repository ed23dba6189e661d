// Package nn is dense networks, their losses and their optimiser, on Gorgonia. No other package
// imports Gorgonia.
package nn

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// Activation is what a layer applies to its output. The values are ONNX operator names.
type Activation string

// The activations.
const (
	Linear Activation = ""
	ReLU   Activation = "Relu"
	Tanh   Activation = "Tanh"
)

// Layer is one dense layer.
type Layer struct {
	In         int        `json:"in"`
	Out        int        `json:"out"`
	Activation Activation `json:"activation"`
	// Params is [In+1][Out]: the weights, then the bias as a last row.
	Params []float32 `json:"params"`
}

// Weights is [In][Out].
func (l *Layer) Weights() []float32 { return l.Params[:l.In*l.Out] }

// Bias is [Out].
func (l *Layer) Bias() []float32 { return l.Params[l.In*l.Out:] }

// noFloor is the floor of a product that has no ReLU.
var noFloor = float32(math.Inf(-1))

// forward writes rows×Out values to y.
func (l *Layer) forward(x []float32, rows int, y []float32) {
	p := product{m: rows, k: l.In, n: l.Out, a: x, b: l.Weights(), bias: l.Bias(), floor: noFloor, c: y}
	if l.Activation == ReLU {
		p.floor = 0
	}
	p.run()
	if l.Activation == Tanh {
		for i, value := range y[:rows*l.Out] {
			y[i] = float32(math.Tanh(float64(value)))
		}
	}
}

// Net is a stack of layers. Two nets share a layer by holding the same pointer.
type Net []*Layer

// New returns a net with the given widths, input first: ReLU between layers and a linear output.
// The last layer starts small, so that a new policy is close to uniform.
func New(rng *rand.Rand, widths ...int) Net {
	const lastLayerShrink = 10
	net := make(Net, len(widths)-1)
	for i := range net {
		in, out := widths[i], widths[i+1]
		l := &Layer{In: in, Out: out, Activation: ReLU, Params: make([]float32, (in+1)*out)}
		deviation := math.Sqrt(2 / float64(in)) // He et al. 2015
		if i == len(net)-1 {
			l.Activation = Linear
			deviation /= lastLayerShrink
		}
		for j := range l.Weights() {
			l.Params[j] = float32(deviation * rng.NormFloat64())
		}
		net[i] = l
	}
	return net
}

// In is the width of an input row.
func (n Net) In() int { return n[0].In }

// Out is the width of an output row.
func (n Net) Out() int { return n[len(n)-1].Out }

// Clone returns a net that shares nothing with n.
func (n Net) Clone() Net {
	clone := make(Net, len(n))
	for i, l := range n {
		clone[i] = &Layer{In: l.In, Out: l.Out, Activation: l.Activation, Params: slices.Clone(l.Params)}
	}
	return clone
}

// Approach moves every parameter by a share tau of the way to its value in other.
func (n Net) Approach(other Net, tau float32) {
	for i, l := range n {
		for j, target := range other[i].Params {
			l.Params[j] += tau * (target - l.Params[j])
		}
	}
}

// Check reports a net whose layers do not fit together or hold a value that is not finite.
func (n Net) Check() error {
	if len(n) == 0 {
		return errors.New("the network has no layers")
	}
	for i, l := range n {
		if !l.wellFormed() || (i > 0 && l.In != n[i-1].Out) {
			return fmt.Errorf("layer %d of the network is malformed", i)
		}
		if slices.ContainsFunc(l.Params, notFinite) {
			return fmt.Errorf("layer %d of the network has a weight that is not finite", i)
		}
	}
	return nil
}

// wellFormed reports whether there is a layer, with a known activation and the parameters of its shape.
func (l *Layer) wellFormed() bool {
	if l == nil || l.In < 1 || l.Out < 1 || len(l.Params) != (l.In+1)*l.Out {
		return false
	}
	return l.Activation == Linear || l.Activation == ReLU || l.Activation == Tanh
}

func notFinite(value float32) bool {
	return math.IsNaN(float64(value)) || math.IsInf(float64(value), 0)
}

// Scratch is the memory of a forward pass. The zero value is ready to use.
type Scratch [2][]float32

// Forward maps input rows to output rows. The result is valid until scratch is used again.
func (n Net) Forward(x []float32, scratch *Scratch) []float32 {
	rows := len(x) / n.In()
	for i, l := range n {
		y := &scratch[i%2] // the layers take turns, so none writes over its input
		*y = resized(*y, rows*l.Out)
		l.forward(x, rows, *y)
		x = *y
	}
	return x
}

// resized returns n values of no set content, in buffer's memory if they fit.
func resized(buffer []float32, n int) []float32 { return slices.Grow(buffer[:0], n)[:n] }
