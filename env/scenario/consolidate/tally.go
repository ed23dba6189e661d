package consolidate

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/sim"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/env/workload/usage"
)

// tally is what a play counts beside the simulator's ledger.
type tally struct {
	cpu                   int
	migrations, decisions int
	deciding              time.Duration
	lostCPU, wantedCPU    float64
	waits, responses      []float64
	// unhindered is what each response would have been with no move and no overload.
	unhindered []float64
	// closed counts the responses of earlier intervals.
	closed         int
	kWh, hostHours []float64 // running totals at the start of each interval
	cost           float64

	// No fleet draws less than idleWatts for each host that it needs, and cpuWatts for each thousandth of CPU.
	needs                               workload.Needs
	idleWatts, cpuWatts, peakWatts      float64
	boundWatts, boundSince, boundJoules float64
}

func newTally(fleet *workload.Fleet, cpu int) tally {
	t := tally{
		cpu: cpu, needs: fleet.Needs(), idleWatts: math.Inf(1), cpuWatts: math.Inf(1),
		kWh: []float64{0}, hostHours: []float64{0},
	}
	for i := range fleet.Hosts {
		t.idleWatts = min(t.idleWatts, fleet.Hosts[i].Power.Watts(0))
		t.peakWatts += fleet.Hosts[i].Power.Watts(1)
	}
	for i := range fleet.Hosts {
		for tenth := 1.0; tenth <= 10; tenth++ {
			h, load := &fleet.Hosts[i], tenth/10
			t.cpuWatts = min(t.cpuWatts, (h.Power.Watts(load)-t.idleWatts)/(load*float64(max(h.Capacity[cpu], 1))))
		}
	}
	return t
}

// rebound brings the lower bound up to now, and sets its rate for the guests that run from now on.
func (t *tally) rebound(now float64, running []*live) {
	t.boundJoules += t.boundWatts * (now - t.boundSince)
	t.boundSince = now
	t.boundWatts = 0
	if len(running) == 0 {
		return
	}
	demand := make([]float64, len(t.needs))
	for _, l := range running {
		for r, use := range l.Task.Use() {
			demand[r] += float64(use)
		}
	}
	t.boundWatts = float64(max(t.needs.Hosts(demand), 1))*t.idleWatts + demand[t.cpu]*t.cpuWatts
}

// overloadPrice is what Berth's model pays, in shares of the least possible energy, for all hosts
// being overloaded all the time.
const overloadPrice = 3

// closeInterval records an interval that has ended, and returns its reward.
func (p *play) closeInterval() (reward float64) {
	s := p.sim
	p.rebound(s.State.Now, p.running)
	joules := s.Joules - p.kWh[len(p.kWh)-1]*sim.JoulesPerKWh
	p.kWh = append(p.kWh, s.KWh())
	p.hostHours = append(p.hostHours, s.HostHours())
	before := p.cost
	if alpha := p.paperAlpha; alpha.Known { // DR-CI's equations 9 to 11
		response := 0.0
		if recent := p.responses[p.closed:]; len(recent) > 0 {
			response = mean(recent) / slices.Max(p.responses)
		}
		p.cost += (alpha.Value*joules/(p.peakWatts*usage.Seconds) + (1-alpha.Value)*response) / float64(p.intervals)
	} else {
		done := float64(len(p.kWh)-1) / float64(p.intervals)
		p.cost = done * (s.Joules/max(p.boundJoules, 1) + overloadPrice*s.OverloadedSeconds/max(s.HostSeconds, 1) +
			p.migrationPrice*float64(p.migrations)/float64(max(p.decisions, 1)))
	}
	p.closed = len(p.responses)
	return (before - p.cost) * float64(p.intervals)
}

func mean(values []float64) float64 { return floats.Sum(values) / float64(max(len(values), 1)) }

func (p *play) result() *scenario.Result {
	s := p.sim
	overloaded := s.OverloadedSeconds / max(s.HostSeconds, 1)
	metrics := []scenario.Metric{
		scenario.EnergyKWh.Of(s.KWh()).Over(p.kWh, p.intervals),
		LowerBoundEnergyKWh.Of(p.boundJoules / sim.JoulesPerKWh),
		scenario.HostHours.Of(s.HostHours()).Over(p.hostHours, p.intervals),
		OverloadedTimePercent.Of(100 * overloaded),
		Migrations.Of(float64(p.migrations)),
		SLAVPPM.Of(1e6 * overloaded * p.lostCPU / max(p.wantedCPU, 1)),
		DecisionMilliseconds.Of(p.deciding.Seconds() * 1e3 / float64(p.intervals)),
	}
	if p.foreseen {
		response := scenario.MeanResponseSeconds.Of(mean(p.responses))
		response.Samples = p.responses
		metrics = append(metrics,
			MeanIntervalEnergyKWh.Of(s.KWh()/float64(p.intervals)),
			response,
			LowerBoundResponseSeconds.Of(mean(p.unhindered)),
			scenario.MeanWaitSeconds.Of(mean(p.waits)),
			TasksDone.Of(float64(len(p.responses))))
	} else {
		metrics = append(metrics, UnplacedTasks.Of(float64(len(p.waiting))))
	}
	return &scenario.Result{Cost: p.cost, Decisions: p.decisions, Finished: p.paperAlpha.Known, Metrics: metrics}
}
