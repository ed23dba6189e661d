package nn

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func near(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-4 }

func TestAFoldedNetTakesRawInputs(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	scale := &Scale{Mean: []float32{3, -1, 0}, Deviation: []float32{2, 0.5, 10}}
	net, raw := New(rng, 3, 8, 1), noise(rng, 3*20)
	standardised := slices.Clone(raw)
	scale.Standardise(standardised)

	want := net.Forward(standardised, new(Scratch))
	if got := scale.Fold(net).Forward(raw, new(Scratch)); !slices.EqualFunc(got, want, near) {
		t.Errorf("the scores are %v, want %v", got, want)
	}
	if got := scale.Unfold(scale.Fold(net))[0].Params; !slices.EqualFunc(got, net[0].Params, near) {
		t.Errorf("unfolding gave %v, want %v", got, net[0].Params)
	}
}

func TestALongGradientIsShortenedAsAWhole(t *testing.T) {
	for limit, want := range map[float64][]float32{1: {0.6, 0, -0.8}, 6: {3, 0, -4}} {
		grads := [][]float32{{3, 0}, {-4}}
		clipNorm(grads, limit)
		if got := slices.Concat(grads...); !slices.EqualFunc(got, want, near) {
			t.Errorf("a limit of %v gave %v, want %v", limit, got, want)
		}
	}
}
