package pack

import (
	"testing"

	"github.com/berth/berth/baselines"
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/tests/playtest"
)

// stragglers fills two hosts of 10. After an hour each has one task left, of so many CPUs. The clock stops at 10 hours.
func stragglers(cpu int64) []workload.Job {
	return []workload.Job{job(0, 1, 10-cpu), job(0, 99, cpu), job(0, 1, 10-cpu), job(0, 99, cpu), job(10, 1, 0)}
}

func TestWhenEachRuleMovesAStraggler(t *testing.T) {
	const never = 10
	for _, test := range []struct {
		policy    string
		cpu       int64
		moveCost  float64
		movedHour float64
	}{
		{"best-fit", 2, 1, never},
		{"karpenter", 2, 1, 1},
		{"karpenter-balanced", 2, 1, 1}, // each has half of the disruption and half of the cost
		{"balanced:0.8:0", 2, 1, never},
		{"cluster-autoscaler", 5, 1, 1 + 10.0/60},
		{"threshold:0.3:3600", 3, 1, 2},
		{"threshold:0.3:3600", 4, 1, never},
		// It waits until the task has run for longer than the move takes to pay, and an hour more.
		{baselines.ExpectedTime, 2, 1.95, 3},
		{baselines.ExpectedTime, 2, 5.5, never},
	} {
		t.Run(test.policy, func(t *testing.T) {
			offer := cluster.Offer{Capacity: cluster.Vector{10}, Price: cluster.Some(3)}
			e := episodeOn(2, offer, stragglers(test.cpu)...).WithMoves(cluster.Some(test.moveCost))
			baseline, _ := baselines.FindAny("pack", test.policy)
			moves := 1.0
			if test.movedHour == never {
				moves = 0
			}
			hours := 10 + test.movedHour
			playtest.Expect(t, playtest.Play(t, e, baseline.New(1)).Result, playtest.Figures{
				scenario.HostHours: hours,
				Moves:              moves,
				HostHoursWithMoves: hours + moves*test.moveCost,
				CostWithMoves:      3 * (hours + moves*test.moveCost),
			})
		})
	}
}

func TestAMovedTaskEndsWhenItWouldHave(t *testing.T) {
	jobs := []workload.Job{job(0, 1, 8), job(0, 4, 2), job(0, 1, 8), job(0, 4, 2), job(10, 1, 0)}
	e := episodeOn(2, cluster.Offer{Capacity: cluster.Vector{10}}, jobs...).WithMoves(cluster.Some(0.5))
	karpenter, _ := baselines.FindAny("pack", "karpenter")
	got := playtest.Play(t, e, karpenter.New(1))
	playtest.Expect(t, got.Result, playtest.Figures{scenario.HostHours: 4 + 1, scenario.LowerBoundHostHours: 2 + 3})
	playtest.Near(t, "the cost", got.Cost, (4+1+0.5)/5)
	playtest.Near(t, "the rewards", -got.Rewards/float64(got.Decisions), got.Cost)
}
