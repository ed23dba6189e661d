package nn

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func noise(rng *rand.Rand, n int) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(rng.NormFloat64())
	}
	return values
}

func TestKernelsAgreeWithGonum(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	widths := []int{1, 1, 5, 16, 23, 32, 40}
	floors := []float32{0, noFloor}
	for range 2000 {
		p := product{
			m: 1 + rng.IntN(19), k: 1 + rng.IntN(33), n: widths[rng.IntN(len(widths))],
			transposed: rng.IntN(2) == 0, floor: floors[rng.IntN(len(floors))],
		}
		p.a = noise(rng, p.m*p.k)
		p.b = noise(rng, p.k*p.n)
		p.bias = noise(rng, p.n)
		p.c = noise(rng, p.m*p.n+20) // the tail shows a write past the end
		oracle := p
		oracle.c = slices.Clone(p.c)
		p.run()
		oracle.portable()
		for i := range p.c {
			if math.Abs(float64(p.c[i]-oracle.c[i])) > 1e-4 {
				t.Fatalf("%d×%d×%d, transposed %v: element %d is %v, want %v",
					p.m, p.k, p.n, p.transposed, i, p.c[i], oracle.c[i])
			}
		}
		got, want, grad := noise(rng, len(p.c)), noise(rng, len(p.c)), noise(rng, len(p.c))
		gate(got, grad, p.c)
		gatePortable(want, grad, p.c)
		if !slices.Equal(got, want) {
			t.Fatalf("gate gave %v, want %v", got, want)
		}
	}
}

func TestExpAgreesWithTheStandardLibrary(t *testing.T) {
	x, got, want := make([]float32, 4003), make([]float32, 4003), make([]float32, 4003)
	for i := range x {
		x[i] = -float32(i) / 100
	}
	x[9] = noFloor
	exp(got, x)
	expPortable(want, x)
	for i := range x {
		if !(math.Abs(float64(got[i]-want[i])) <= 1e-6*float64(want[i])) {
			t.Fatalf("e to the %v is %v, want %v", x[i], got[i], want[i])
		}
	}
}

func TestAdamWByHand(t *testing.T) {
	net := Net{{In: 1, Out: 1, Params: []float32{2, -1}}}
	o := NewOptimiser(net, nil, 0.1)
	o.Decay = 0.5
	o.Apply([][]float32{{3, -0.25}})
	// Decay keeps 1 - 0.1×0.5 of each weight. Adam's first step is the rate against the gradient's sign.
	for i, want := range []float64{2*0.95 - 0.1, -1*0.95 + 0.1} {
		if got := net[0].Params[i]; math.Abs(float64(got)-want) > 1e-5 {
			t.Errorf("parameter %d is %v, want %v", i, got, want)
		}
	}
}
