package pack

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/berth/berth/baselines"
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/workload"
)

func TestMetricsByHand(t *testing.T) {
	fleet := &workload.Fleet{Resources: []string{"cpu"}}
	fleet.Add(cluster.Host{ID: "h", Capacity: cluster.Vector{4}, Power: cluster.Power{1000, 2000}}, 2)
	job := func(hour, hours float64, cpu int64) workload.Job {
		return workload.Job{Arrival: 3600 * hour, Seconds: 3600 * hours, Spec: &workload.Spec{Request: cluster.Vector{cpu}}}
	}
	trace := &workload.Trace{Resources: fleet.Resources, Jobs: []workload.Job{
		job(0, 9, 1), job(0, 2, 2), job(1, 9, 3), job(1.5, 0.25, 2), job(3, 1, 5), job(4, 1, 1)}}
	bestFit, _ := baselines.Find("pack", "best-fit")
	result, err := NewEpisode(fleet, trace, Knowledge{}, 1).Play(t.Context(), bestFit.New(0), scenario.Options{Report: true})
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]float64{
		"host_hours":             4 + 3,                       // the clock stops at the last arrival
		"lower_bound_host_hours": 1 + 2 + 2,                   // 3 CPUs for an hour, 6 to 8 for one, then 4
		"energy_kwh":             2*1.75 + 2*1.25 + 3*1.75,    // the first host at 3/4 then 1/4, the second at 3/4
		"rejections":             2,                           // one finds 1 + 1 free, and one is larger than any host
		"stranded_percent":       100 * (8 - (1 + 2 + 3)) / 8, // the fourth job brings demand to 8 and does not fit
	} {
		m := result.Metric(name)
		if math.Abs(m.Value-want) > 1e-9 || m.Series != nil && math.Abs(floats.Sum(m.Series)-want) > 1e-9 {
			t.Errorf("%s is %v, and its series sums to %v; want %v", name, m.Value, floats.Sum(m.Series), want)
		}
	}
}

func TestNoPolicyBeatsTheBoundAndRewardsAddUp(t *testing.T) {
	for seed := range uint64(12) {
		episode, _ := New().Training()(seed)
		for _, name := range baselines.Names("pack") {
			b, _ := baselines.Find("pack", name)
			rewards := 0.0
			result, err := episode.Play(t.Context(), b.New(seed), scenario.Options{Report: true, Reward: func(r float64) { rewards += r }})
			if err != nil {
				t.Fatal(err)
			}
			if got, bound := result.Metric("host_hours").Value, result.Metric("lower_bound_host_hours").Value; got < bound-1e-6 && result.Metric("rejections").Value == 0 {
				t.Errorf("seed %d: %s used %v host-hours, under the bound of %v", seed, name, got, bound)
			}
			if cost := -rewards / float64(result.Decisions); math.Abs(cost-result.Cost) > 1e-6 {
				t.Errorf("seed %d: %s: rewards add up to a cost of %v, not %v", seed, name, cost, result.Cost)
			}
		}
	}
}
