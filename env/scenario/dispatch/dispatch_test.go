package dispatch

import (
	"math"
	"testing"

	"github.com/berth/berth/baselines"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/sim"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/tests/playtest"
)

// twoVMs is a compute VM and an io VM of 100 MIPS, which draw 20 W idle and 40 W busy. The tasks arrive at time 0.
func twoVMs(tasks ...facts) *episode {
	d := New()
	d.VMs = 2
	d.SlowestMIPS = 100
	d.FastestMIPS = 100
	d.Length = 100
	e := &episode{Scenario: *d, fleet: d.fleet(), facts: tasks}
	for range tasks {
		e.jobs = append(e.jobs, workload.Job{Spec: &workload.Spec{Request: workload.Amounts(1)}})
	}
	return e
}

func TestMetricsByHand(t *testing.T) {
	e := twoVMs(
		facts{length: 100, deadline: 9},   // the compute VM, from 0 to 1
		facts{length: 50, deadline: 0.9},  // the io VM, at half speed, from 0 to 1: late
		facts{length: 200, deadline: 9},   // the compute VM, from 1 to 3
		facts{length: 100, deadline: 0.5}, // refused, since it needs a second even with no wait
	)
	got := playtest.Play(t, e, playtest.Baseline(t, "dispatch", "earliest-finish"))
	playtest.Expect(t, got.Result, playtest.Figures{
		scenario.MeanResponseSeconds: (1 + 1 + 3) / 3.0,
		scenario.MeanWaitSeconds:     1 / 3.0,
		scenario.EnergyKWh:           (40*3 + 40*1 + 20*2) / sim.JoulesPerKWh,
		scenario.UtilisationPercent:  100 * (3 + 1) / (2 * 3.0),
		UtilisationDeviationPercent:  100 * 1 / 3.0, // 3 s and 1 s are each 1 s from their mean
		Refusals:                     1,
		scenario.MissedDeadlines:     1,
	})
	playtest.Near(t, "the cost", got.Cost, (1+1+3)/4.0)
}

func TestAWindowSendsTheShortTaskFirst(t *testing.T) {
	e := twoVMs(facts{length: 400, deadline: 9}, facts{length: 100, deadline: 9})
	e.Window = 1
	// Both go to the compute VM: the long one ends there at 5, and on the io VM it would at 8.
	got := playtest.Play(t, e, playtest.Baseline(t, "dispatch", "earliest-finish"))
	playtest.Expect(t, got.Result, playtest.Figures{scenario.MeanResponseSeconds: (1 + 5) / 2.0})
}

func TestThePapersRewardWeighsResponseAndEnergy(t *testing.T) {
	e := twoVMs(facts{length: 200, deadline: 9})
	e.paper = true
	e.Transfer = 1
	// The response is 1 + 2 s, and the energy that of two mean tasks.
	got := playtest.Play(t, e, playtest.Baseline(t, "dispatch", "earliest-finish"))
	playtest.Near(t, "the reward", got.Rewards, -0.5*math.Log(3)-0.5*math.Log(2))
}

func TestRewardsAddUpToTheCost(t *testing.T) {
	for seed := range uint64(4) {
		episode := playtest.Draw(t, New().Training(), seed)
		for _, name := range baselines.Names("dispatch") {
			got := playtest.Play(t, episode, playtest.Baseline(t, "dispatch", name))
			playtest.Near(t, "the cost of "+name, got.Cost, -got.Rewards/float64(got.Decisions))
		}
	}
}

func TestATraceIsRefused(t *testing.T) {
	_, err := New().Load(scenario.Input{Trace: "trace.csv"})
	playtest.Refused(t, err, "the scenario dispatch does not take --trace")
}
