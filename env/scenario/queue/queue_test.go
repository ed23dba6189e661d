package queue

import (
	"math"
	"testing"

	"github.com/berth/berth/baselines"
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/sim"
	"github.com/berth/berth/tests/playtest"
)

// equalVMs is VMs of speed 1, and tasks that arrive a second apart from time 0.
func equalVMs(vms int, tasks ...facts) *episode {
	q := New(nil)
	q.VMs = vms
	q.Spread = 0
	q.Tasks = len(tasks)
	e := q.episode(1)
	e.facts = tasks
	for i := range e.jobs {
		e.jobs[i].Arrival = float64(i)
	}
	return e
}

func TestMetricsByHand(t *testing.T) {
	for policy, want := range map[string]playtest.Figures{
		// The tasks run from 0 to 4, from 4 to 6 and from 6 to 7.
		"fcfs": {
			scenario.MeanResponseSeconds: (4 + 5 + 5) / 3.0,
			scenario.MeanWaitSeconds:     (0 + 3 + 4) / 3.0,
			scenario.MissedDeadlines:     1,
			scenario.UtilisationPercent:  100,
			scenario.EnergyKWh:           50 * 7 / sim.JoulesPerKWh,
			LongestWaitSeconds:           4,
			WaitedPercent:                100 * 2 / 3.0,
			MeanTasksInSystem:            (4 + 5 + 5) / 7.0,
			MeanQueueLength:              (0 + 3 + 4) / 7.0,
		},
		// The last overtakes the second, and runs from 4 to 5.
		"shortest-first": {
			scenario.MeanResponseSeconds: (4 + 6 + 3) / 3.0,
			scenario.MeanWaitSeconds:     (0 + 4 + 2) / 3.0,
			scenario.MissedDeadlines:     0,
		},
	} {
		t.Run(policy, func(t *testing.T) {
			e := equalVMs(1,
				facts{length: 4, deadline: 9}, facts{length: 2, deadline: 9}, facts{length: 1, deadline: 6})
			playtest.Expect(t, playtest.Play(t, e, playtest.Baseline(t, "queue", policy)).Result, want)
		})
	}
}

func TestWithSeparateQueuesATaskWaitsBesideAnIdleVM(t *testing.T) {
	e := equalVMs(2, facts{length: 3, deadline: 9, vm: 0}, facts{length: 1, deadline: 9, vm: 0})
	e.Separate = true
	// One of the machine's two VMs is busy for 4 s. Each VM draws half of 50 W, and the rest by the root of the load.
	playtest.Expect(t, playtest.Play(t, e, playtest.Baseline(t, "queue", "fcfs")).Result, playtest.Figures{
		LongestWaitSeconds: 3 - 1,
		scenario.EnergyKWh: 2 * 25 * (1 + math.Sqrt(0.5)) * 4 / sim.JoulesPerKWh,
	})
}

func TestMachinesHaveTwoAndThreeVMsInTurn(t *testing.T) {
	q := &Scenario{VMs: 8}
	for vm, want := range [][2]cluster.HostIndex{{0, 2}, {0, 2}, {2, 5}, {2, 5}, {2, 5}, {5, 7}, {5, 7}, {7, 8}} {
		if first, end := q.machine(cluster.HostIndex(vm)); first != want[0] || end != want[1] {
			t.Errorf("VM %d shares its machine with those from %d to %d, want %v", vm, first, end, want)
		}
	}
}

func TestTheCostChargesForStarvationAndLateness(t *testing.T) {
	e := equalVMs(1, make([]facts, 10)...)
	reference := &play{episode: e, responses: 100, longestWait: 20, missed: 1}
	p := &play{episode: e, responses: 80, longestWait: 60, missed: 3}
	// The longest wait is twice the 1.5 × 20 that is tolerated, and two more tasks in ten are late.
	playtest.Near(t, "the cost", p.costAgainst(reference), 80.0/100+0.1*(2-1)+2*0.2)
}

func TestInTrainingFirstComeCostsOne(t *testing.T) {
	firstCome := playtest.Baseline(t, "queue", "fcfs")
	for seed := range uint64(3) {
		episode := playtest.Draw(t, New(firstCome).Training(), seed)
		playtest.Near(t, "the cost", playtest.Play(t, episode, firstCome).Cost, 1)
	}
}

func TestLittlesLawHoldsUnderEveryPolicy(t *testing.T) {
	q := New(nil)
	q.Tasks = 500
	for _, name := range baselines.Names("queue") {
		got := playtest.Play(t, q.episode(1), playtest.Baseline(t, "queue", name))
		value := func(m scenario.Measure) float64 { return got.Metric(m.Name).Value }
		// Both ratios are the rate of arrivals.
		playtest.Near(t, name+"'s tasks in the queue for each second of waiting",
			value(MeanQueueLength)/value(scenario.MeanWaitSeconds),
			value(MeanTasksInSystem)/value(scenario.MeanResponseSeconds))
	}
}
