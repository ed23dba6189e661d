package nn

import (
	"math/rand/v2"
	"slices"
	"testing"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

type solved struct{ value, grad *tensor.Dense }

func (s solved) Value() G.Value         { return s.value }
func (s solved) Grad() (G.Value, error) { return s.grad, nil }

func TestAdamGivesTheNumbersOfGorgoniasSolver(t *testing.T) {
	const size, rate = 100, 0.003
	rng := rand.New(rand.NewPCG(1, 2))
	ours, grads := noise(rng, size), make([]float32, size)
	theirs := slices.Clone(ours)
	model := []G.ValueGrad{solved{tensor.New(tensor.WithBacking(theirs)), tensor.New(tensor.WithBacking(grads))}}
	a, solver := newAdam(size), G.NewAdamSolver(G.WithLearnRate(rate))
	for step := range 2000 {
		copy(grads, noise(rng, size))
		if step > 10 {
			clear(grads[:size/2]) // as for inputs that are seldom set
		}
		a.step(ours, grads, rate)
		if err := solver.Step(model); err != nil {
			t.Fatal(err)
		}
	}
	if !slices.Equal(ours, theirs) {
		t.Errorf("got %v, want %v", ours, theirs)
	}
}
