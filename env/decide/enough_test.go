package decide_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cluster/clustertest"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
	"github.com/berth/berth/env/rules"
)

// seen is a network that keeps the features that it was last given.
type seen struct{ features []float32 }

func (s *seen) Run(m *feature.Matrix, scores []float32) error {
	s.features = slices.Clone(m.Data)
	clear(scores)
	return nil
}

// roomyFleet has hosts in use, empty ones, and some with GPUs. Only the last have the label late.
func roomyFleet(t *testing.T, rng *rand.Rand) *cluster.State {
	hosts := make([]cluster.Listing, 2500+rng.IntN(8000))
	for i := range hosts {
		hosts[i] = clustertest.Host(fmt.Sprintf("%05d", i), cluster.Vector{16, int64(rng.IntN(4) / 3)})
		hosts[i].Unlisted = cluster.Vector{rng.Int64N(16), 0}
		hosts[i].Unschedulable = rng.IntN(20) == 0
		if i > len(hosts)-100 {
			hosts[i].Labels = clustertest.Labels("late=yes")
		}
	}
	return clustertest.State(t, "cpu gpu", hosts...)
}

func TestStoppingShortOfALargeFleetsEndChangesNoDecision(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	thorough := *feature.PackV2
	thorough.Enough = nil
	prefersLate := &cluster.Constraints{
		PreferredHosts: []cluster.PreferredHosts{{Weight: 1, Selector: clustertest.Select("late=yes")}},
	}
	stoppedShort := 0
	for i := range 40 {
		s, task := roomyFleet(t, rng), clustertest.Task("t", 1+rng.Int64N(16), 0)
		if i%4 == 0 {
			task.Constraints = prefersLate
		}
		decideBy := func(schema *feature.Schema) (features []float32, dropped string) {
			network := new(seen)
			placer := decide.Placer{Rules: rules.Pack.Placing, Policy: decide.NewModel("m", schema, network)}
			placer.Hints.RunsFull = i%5 == 0
			placer.Watch = func(d *decide.Decision, _ decide.Outcome) error {
				dropped = fmt.Sprint(d.Filter.Dropped())
				return nil
			}
			if _, err := placer.Choose(t.Context(), s, task); err != nil {
				t.Fatal(err)
			}
			return network.features, dropped
		}
		got, dropped := decideBy(feature.PackV2)
		want, allDropped := decideBy(&thorough)
		if !slices.Equal(got, want) {
			t.Fatalf("case %d has other features", i)
		}
		if dropped != allDropped {
			stoppedShort++
		}
	}
	if stoppedShort < 5 {
		t.Errorf("only %d decisions stopped short", stoppedShort)
	}
}

func TestAFleetThatRunsFullOffersAnEvenSampleAndItsEmptyHosts(t *testing.T) {
	const share = 3 // of so many hosts in use, one is offered
	hosts := make([]cluster.Listing, share*feature.SampledHosts+1)
	for i := range hosts {
		hosts[i] = clustertest.Host(fmt.Sprintf("%05d", i), cluster.Vector{16})
		hosts[i].Unlisted = cluster.Vector{min(int64(i), 1)} // only the first is empty
	}
	placer := decide.Placer{Rules: rules.Pack.Placing, Policy: decide.NewModel("m", feature.PackV2, new(seen))}
	placer.Hints.RunsFull = true
	var offered []cluster.Action
	placer.Watch = func(d *decide.Decision, _ decide.Outcome) error {
		offered = d.Actions
		return nil
	}
	s := clustertest.State(t, "cpu", hosts...)
	if _, err := placer.Choose(t.Context(), s, clustertest.Task("t", 1)); err != nil {
		t.Fatal(err)
	}
	if len(offered) != feature.SampledHosts+1 {
		t.Fatalf("%d hosts are offered", len(offered))
	}
	for i, a := range offered {
		if int(a.Host) != share*i {
			t.Fatalf("offer %d is of host %d", i, a.Host)
		}
	}
}
