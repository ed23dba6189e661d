package nn

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// The same seed must give the same model on a processor with AVX-512 and on one without.
func TestBothInstructionSetsGiveTheSameBits(t *testing.T) {
	has := hasAVX512
	rng := rand.New(rand.NewPCG(3, 3))
	defer func() { hasAVX512 = has }()
	for range 200 {
		net := New(rng, 1+rng.IntN(40), 1+rng.IntN(70), 1)
		rows := noise(rng, net.In()*(1+rng.IntN(30)))
		hasAVX512 = has
		wide := net.Forward(rows, new(Scratch))
		hasAVX512 = false
		if narrow := net.Forward(rows, new(Scratch)); !slices.Equal(wide, narrow) {
			t.Fatalf("got %v and %v", wide, narrow)
		}
	}
}
