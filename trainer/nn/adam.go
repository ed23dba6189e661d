package nn

import "math"

// These are Adam's usual constants (Kingma and Ba 2015).
const (
	meanDecay   = 0.9
	squareDecay = 0.999
	adamEpsilon = 1e-8
)

// negligible is where a moment is taken as zero. One that only decays would become denormal, and be many times slower.
const negligible = 1e-30

// adam holds the moments of one layer's gradient. It gives the numbers of Gorgonia's solver, in one pass over the
// parameters where that makes a dozen and copies them four times.
type adam struct {
	steps          float64
	means, squares []float32
}

func newAdam(params int) *adam {
	return &adam{means: make([]float32, params), squares: make([]float32, params)}
}

// step moves params against a gradient.
func (a *adam) step(params, grads []float32, rate float64) {
	a.steps++
	meanCorrection := 1 / float32(1-math.Pow(meanDecay, a.steps))
	squareCorrection := 1 / float32(1-math.Pow(squareDecay, a.steps))
	downhill := -float32(rate)
	means, squares, grads := a.means[:len(params)], a.squares[:len(params)], grads[:len(params)]
	for i, grad := range grads {
		mean := grad*(1-float32(meanDecay)) + means[i]*meanDecay
		square := grad*grad*(1-float32(squareDecay)) + squares[i]*squareDecay
		if math.Abs(float64(mean)) < negligible {
			mean = 0
		}
		if square < negligible {
			square = 0
		}
		means[i] = mean
		squares[i] = square
		deviation := float32(math.Sqrt(float64(square * squareCorrection)))
		params[i] += mean * meanCorrection * downhill / (deviation + adamEpsilon)
	}
}
