package consolidate

import (
	"math"
	"slices"
	"testing"

	"github.com/berth/berth/baselines"
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/sim"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/env/workload/usage"
	"github.com/berth/berth/tests/playtest"
)

// hostsOf is hosts of so many MIPS, which draw 100 W idle and 200 W at full load.
func hostsOf(mips float64, hosts int) *workload.Fleet {
	fleet := &workload.Fleet{Resources: []string{"cpu", "memory"}}
	fleet.Add(measuredHost("host", cluster.Power{100, 200}, mips, ampleMB), hosts)
	return fleet
}

// percents returns one series for each VM. The first has 2,500 MIPS and 870 MB, and the second 2,000 and 1,740.
func percents(vms ...[]float32) (series []usage.Series) {
	for _, cpu := range vms {
		series = append(series, usage.Series{CPU: cpu})
	}
	return series
}

func TestEnergyFollowsUseByHand(t *testing.T) {
	// The VM takes a tenth of its host, and then half. The other host stays off.
	e := dataCentre(hostsOf(5000, 2), percents([]float32{20, 100}))
	got := playtest.Play(t, e, playtest.Baseline(t, "consolidate", "thr-mmt"))
	const kWh = (110 + 150) * 300 / sim.JoulesPerKWh
	playtest.Expect(t, got.Result, playtest.Figures{
		scenario.EnergyKWh:    kWh,
		LowerBoundEnergyKWh:   kWh,
		scenario.HostHours:    2 * 300.0 / 3600,
		OverloadedTimePercent: 0,
		Migrations:            0,
		UnplacedTasks:         0,
	})
	playtest.Near(t, "the cost at the lower bound", got.Cost, 1)
}

func TestAGuestThatFitsNowhereIsCounted(t *testing.T) {
	e := dataCentre(hostsOf(4000, 1), percents([]float32{100}, []float32{100})) // 2,500 + 2,000 MIPS
	got := playtest.Play(t, e, playtest.Baseline(t, "consolidate", "thr-mmt"))
	playtest.Expect(t, got.Result, playtest.Figures{UnplacedTasks: 1, OverloadedTimePercent: 0})
}

func TestAGuestThatWasPackedByItsPastUseOverloadsItsHost(t *testing.T) {
	// Their declared sizes keep the VMs apart at first. They then use little, and are packed just as both surge.
	e := dataCentre(hostsOf(4000, 2), percents([]float32{10, 100}, []float32{20, 100}))
	got := playtest.Play(t, e, playtest.Baseline(t, "consolidate", "thr-mmt"))
	const migrating = 870 / 62.5 // the less busy VM's megabytes, over half a gigabit a second
	const hostSeconds = 2*300 + migrating + 300
	playtest.Expect(t, got.Result, playtest.Figures{
		Migrations:            1,
		scenario.HostHours:    hostSeconds / 3600,
		OverloadedTimePercent: 100 * (300 - migrating) / hostSeconds,
	})
}

func TestAStretchKeepsAtLeastOneSample(t *testing.T) {
	series := percents([]float32{1, 2, 3, 4, 5})
	for _, test := range []struct {
		from, to float64
		want     []float32
	}{
		{0, 0.6, []float32{1, 2, 3}},
		{0.8, 1, []float32{5}},
		{0.4, 0.5, []float32{3}},
	} {
		if got := stretch(series, test.from, test.to)[0].CPU; !slices.Equal(got, test.want) {
			t.Errorf("from %g to %g: got %v, want %v", test.from, test.to, got, test.want)
		}
	}
}

func TestEachSeedReplaysTheNextDayOfPlanetLab(t *testing.T) {
	cpu := []float32{10}
	load := New().planetLab([]usage.Series{
		{Name: "mon/a", CPU: cpu}, {Name: "mon/b", CPU: cpu}, {Name: "tue/a", CPU: cpu},
	})
	for seed, vms := range map[uint64]int{1: 2, 2: 1, 3: 2} {
		if got := len(playtest.Draw(t, load.Source, seed).(*episode).jobs); got != vms {
			t.Errorf("seed %d has %d VMs, want %d", seed, got, vms)
		}
	}
	if load.Seeds != 2 || load.Replay {
		t.Errorf("two days gave %+v", load)
	}
}

func TestASnapshotEndsBetweenItsBoundAndItsStart(t *testing.T) {
	for seed := range uint64(6) {
		for _, name := range []string{"mean-headroom", "greedy-drain", "thr-mmt"} {
			got := playtest.Play(t, NewSnapshot(seed, 20), playtest.Baseline(t, "consolidate", name))
			after := got.Metric(HostsAfter.Name).Value
			if after < got.Metric(LowerBoundHosts.Name).Value || after > got.Metric(HostsBefore.Name).Value {
				t.Errorf("seed %d, %s: got %v", seed, name, got.Metrics)
			}
		}
	}
}

func TestNoPolicyBeatsTheBoundInTheFog(t *testing.T) {
	c := New()
	c.Intervals = 10
	episode := playtest.Draw(t, c.fogSource(nil, cluster.Optional{}), 1)
	for _, name := range baselines.Names("consolidate") {
		got := playtest.Play(t, episode, playtest.Baseline(t, "consolidate", name))
		// A host that is overloaded for a moment serves less than is wanted, and so can draw a little less.
		if got.Metric(scenario.EnergyKWh.Name).Value < 0.9999*got.Metric(LowerBoundEnergyKWh.Name).Value {
			t.Errorf("%s: got %v", name, got.Metrics)
		}
		playtest.Near(t, "the cost of "+name, got.Cost, -got.Rewards/10)
	}
}

func TestAnUnknownSetupIsRefused(t *testing.T) {
	c := New()
	c.Setup = "cloud"
	_, err := c.Load(scenario.Input{})
	playtest.Refused(t, err, `--consolidate-setup "cloud" is not`)
}

// The DR-CI paper measured about 0.198 kWh an interval for its LR-MMT, ten times what a consolidating one needs.
func TestCOSCOsBaselinesUseWhatThePaperMeasured(t *testing.T) {
	episode := playtest.Draw(t, New().fogSource(nil, cluster.Optional{}), 1)
	for _, name := range []string{"cosco-lr-mmt", "cosco-mad-mc", "cosco-pond"} {
		baseline, _ := baselines.FindAny("consolidate", name)
		got := playtest.Play(t, episode, baseline.New(1))
		value := func(m scenario.Measure) float64 { return got.Metric(m.Name).Value }
		if math.Abs(value(MeanIntervalEnergyKWh)/0.198-1) > 0.1 || value(Migrations) == 0 ||
			value(scenario.MeanResponseSeconds) < value(LowerBoundResponseSeconds) {
			t.Errorf("%s: got %v", name, got.Metrics)
		}
	}
}
