package pack

import (
	"math"
	"testing"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/tests/playtest"
)

// foreseenHours is what foresight adds to the cost of first-fit's play, in host-hours. The first job runs for the
// whole two hours. The other comes at the end and asks for nothing, so the mean job runs for one.
func foreseenHours(t *testing.T, request cluster.Vector, capacities ...cluster.Vector) float64 {
	return foreseenHoursIn(t, "gpu", request, capacities...)
}

func foreseenHoursIn(t *testing.T, second string, request cluster.Vector, capacities ...cluster.Vector) float64 {
	fleet := &workload.Fleet{Resources: []string{"cpu", second}}
	for i, capacity := range capacities {
		fleet.Add(cluster.Host{ID: string(rune('a' + i)), Offer: cluster.Offer{Capacity: capacity}}, 1)
	}
	trace := &workload.Trace{Resources: fleet.Resources, Jobs: []workload.Job{
		{Seconds: 2 * hour, Spec: &workload.Spec{Request: request}},
		{Arrival: 2 * hour, Seconds: 1, Spec: &workload.Spec{Request: cluster.Vector{0, 0}}},
	}}
	firstFit := playtest.Baseline(t, "pack", "first-fit")
	plain := NewEpisode(fleet.For(trace), trace, Knowledge{}, 1)
	charged := NewEpisode(fleet.For(trace), trace, Knowledge{}, 1).withForesight()
	added := playtest.Play(t, charged, firstFit).Cost - playtest.Play(t, plain, firstFit).Cost
	return added / plain.weights.hostSecond / hour
}

func TestForesightByHand(t *testing.T) {
	amounts := workload.Amounts
	playtest.Near(t, "one host of either kind holds the load",
		foreseenHours(t, amounts(1, 0), amounts(8, 0), amounts(64, 0)), 0)
	// The task fills the first host in both resources, which counts as 2^¼ hosts, and a quarter of the second.
	tight := foreseenHours(t, amounts(8, 1), amounts(8, 1), amounts(32, 4))
	if want := (1 - math.Pow(2, -0.25)) * openedJobs; math.Abs(tight-want) > 1e-5 { // shares are float32
		t.Errorf("a host that is too small for comfort costs %v, want %v", tight, want)
	}
	playtest.Near(t, "half of the idle GPUs are on smaller hosts",
		foreseenHours(t, amounts(1, 1), amounts(64, 8), amounts(64, 4), amounts(64, 4)),
		0.5*0.5*reservePrice)
	playtest.Near(t, "half of them are on a host with fewer cores",
		foreseenHours(t, amounts(1, 1), amounts(64, 8), amounts(32, 8)), math.Pow(0.5, 16)*reservePrice)
	// What is left of the card, 0.25 of the host's 2, is too small for another such task.
	playtest.Near(t, "a share of a card", foreseenHours(t, amounts(1, 0.75), amounts(64, 2)), 0.25/2*fragmentPrice)
	playtest.Near(t, "an eighth of the cores beside idle GPUs", foreseenHours(t, amounts(1, 0), amounts(8, 2)),
		crowdingPrice/8.0)
	// The host holds 8 / 2.5 mean jobs. Of the two in the sample, one does not fit the 3 cores that are left.
	playtest.Near(t, "a hole",
		foreseenHoursIn(t, "memory", amounts(5, 1), amounts(8, 8)), holePrice*(8/2.5)*0.5*3/8)
}
