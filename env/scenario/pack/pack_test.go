package pack

import (
	"math"
	"testing"

	"github.com/berth/berth/baselines"
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/tests/playtest"
)

func job(hour, hours float64, cpu int64) workload.Job {
	return workload.Job{Arrival: 3600 * hour, Seconds: 3600 * hours, Spec: &workload.Spec{Request: cluster.Vector{cpu}}}
}

func episodeOn(hosts int, offer cluster.Offer, jobs ...workload.Job) *Episode {
	fleet := &workload.Fleet{Resources: []string{"cpu"}}
	fleet.Add(cluster.Host{ID: "h", Offer: offer}, hosts)
	return NewEpisode(fleet, &workload.Trace{Resources: fleet.Resources, Jobs: jobs}, Knowledge{}, 1)
}

func TestMetricsByHand(t *testing.T) {
	e := episodeOn(2, cluster.Offer{Capacity: cluster.Vector{4}, Power: cluster.Power{1000, 2000}},
		job(0, 9, 1), job(0, 2, 2), job(1, 9, 3), job(1.5, 0.25, 2), job(3, 1, 5), job(4, 1, 1))
	got := playtest.Play(t, e, playtest.Baseline(t, "pack", "best-fit"))
	playtest.Expect(t, got.Result, playtest.Figures{
		// The clock stops at the last arrival.
		scenario.HostHours: 4 + 3,
		// There are 3 CPUs for an hour, 6 to 8 for one, and then 4.
		scenario.LowerBoundHostHours: 1 + 2 + 2,
		// The first host is at 3/4 and then 1/4, and the second at 3/4.
		scenario.EnergyKWh: 2*1.75 + 2*1.25 + 3*1.75,
		// One job finds 1 + 1 free, and one is larger than any host.
		Rejections: 2,
		// The fourth job brings demand to 8 and does not fit.
		StrandedPercent: 100 * (8 - (1 + 2 + 3)) / 8,
	})
	if first := got.Metrics[0].Measure; first != scenario.HostHours {
		t.Errorf("with no prices, the goal is %s", first.Name)
	}
}

func TestNoPolicyBeatsTheBoundAndRewardsAddUp(t *testing.T) {
	for seed := range uint64(12) {
		episode := playtest.Draw(t, New(Readers{}).Training(), seed)
		for _, name := range baselines.Names("pack") {
			got := playtest.Play(t, episode, playtest.Baseline(t, "pack", name))
			used := got.Metric(scenario.HostHours.Name).Value
			bound := got.Metric(scenario.LowerBoundHostHours.Name).Value
			if used < bound-1e-6 && got.Metric(Rejections.Name).Value == 0 {
				t.Errorf("seed %d: %s used %v host-hours, under the bound of %v", seed, name, used, bound)
			}
			if cost := -got.Rewards / float64(got.Decisions); math.Abs(cost-got.Cost) > 1e-6 {
				t.Errorf("seed %d: %s: rewards add up to a cost of %v, not %v", seed, name, cost, got.Cost)
			}
		}
	}
}

// indifferent is a network that scores every host alike, and so takes the first that fits.
type indifferent struct{}

func (indifferent) Run(_ *feature.Matrix, scores []float32) error {
	clear(scores)
	return nil
}

func TestAModelSearchesABatchAsTheServerDoes(t *testing.T) {
	// In the order given, hosts of 10 take 4 + 4, 6 and 6. Largest first, they take 6 + 4 twice.
	together := []workload.Job{job(0, 9, 4), job(0, 9, 4), job(0, 9, 6), job(0, 9, 6), job(1, 1, 0)}
	apart := []workload.Job{job(0, 9, 4), job(0, 9, 4), job(0.5, 9, 6), job(0.5, 9, 6), job(1, 1, 0)}
	model := decide.NewModel("first", feature.PackV1, indifferent{})
	for _, test := range []struct {
		name   string
		policy decide.Policy
		jobs   []workload.Job
		batch  int
		hosts  float64
	}{
		{"one at a time", model, together, 1, 3},
		{"all four as one request", model, together, 4, 2},
		{"requests of two", model, together, 2, 3},
		{"jobs of different instants are not held back", model, apart, 4, 3},
		{"a heuristic keeps the order", playtest.Baseline(t, "pack", "first-fit"), together, 4, 3},
	} {
		t.Run(test.name, func(t *testing.T) {
			e := episodeOn(4, cluster.Offer{Capacity: cluster.Vector{10}}, test.jobs...)
			got, err := e.Play(t.Context(), test.policy, scenario.Options{Batch: test.batch})
			if err != nil {
				t.Fatal(err)
			}
			playtest.Expect(t, got, playtest.Figures{PeakHosts: test.hosts, Rejections: 0})
		})
	}
}
