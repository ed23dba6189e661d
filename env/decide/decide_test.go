package decide

import (
	"context"
	"errors"
	"math"
	"testing"

	"github.com/berth/berth/env/cluster"
)

type constant float64

func (constant) Name() string { return "constant" }

func (c constant) Score(_ context.Context, _ *Decision, scores []float32) error {
	for i := range scores {
		scores[i] = float32(c)
	}
	return nil
}

func TestHostileScoresNeverPickAnInfeasibleHost(t *testing.T) {
	for _, score := range []float64{0, math.NaN(), math.Inf(1), math.Inf(-1)} {
		s, _ := cluster.NewState([]string{"cpu"}, []cluster.Host{
			{ID: "c", Capacity: cluster.Vector{3}}, {ID: "b", Capacity: cluster.Vector{5}}, {ID: "a", Capacity: cluster.Vector{0}}})
		placer := Placer{Rules: &Rules{}, Policy: constant(score)}
		// The first task fits only b, so it is placed before the policy is first asked.
		outcomes, err := placer.Batch(t.Context(), s, []*cluster.Task{{Request: cluster.Vector{4}}, {Request: cluster.Vector{1}}, {Request: cluster.Vector{1}}})
		if s.Active() != 0 {
			t.Errorf("score %v: the batch changed the state", score)
		}
		if score != 0 {
			if !errors.Is(err, ErrScore) {
				t.Errorf("score %v: got %v, %v; want ErrScore", score, outcomes, err)
			}
			continue
		}
		for i, want := range []string{"b", "b", "c"} {
			if got := s.Hosts[outcomes[i].Host].ID; got != want {
				t.Errorf("tied scores put task %d on %s, want %s", i, got, want)
			}
		}
	}
}
