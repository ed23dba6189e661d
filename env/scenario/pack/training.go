package pack

import (
	"math"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/workload"
)

// Training implements scenario.Scenario. It mixes roomy fleets, tight ones and fleets that fill up, with prices and
// without, every cost of a move, and every degree of knowledge that a caller may have.
func (p *Scenario) Training() scenario.Source { return p.training(cluster.Optional{}) }

// TrainingWithMoves implements scenario.Mover.
func (p *Scenario) TrainingWithMoves(costHours float64) scenario.Source {
	return p.training(cluster.Some(costHours))
}

// training draws the cost of a move, and whether tasks may move at all, unless it is given one.
func (p *Scenario) training(moveCostHours cluster.Optional) scenario.Source {
	return func(seed uint64) (scenario.Episode, error) {
		r := workload.NewRand(seed, 1)
		switch {
		case r.Chance(p.FillShare):
			return p.drawFill(r, seed), nil
		case moveCostHours.Known:
			return p.drawSteady(r, seed, moveCostHours), nil
		case r.Chance(p.MoveShare):
			return p.drawSteady(r, seed, cluster.Some(r.LogBetween(0.1, 6))), nil
		}
		return p.drawSteady(r, seed, cluster.Optional{}), nil
	}
}

// drawFamily adds, now and then, a fleet with GPUs on which cores run out first.
func drawFamily(r workload.Rand) workload.Family {
	if r.Chance(0.13) {
		return workload.InferencePods
	}
	return workload.Usual
}

// drawFill returns an episode in which nothing leaves. Policies are told that the fleet will run full, except on some
// fleets with GPUs, whose owners expect that without saying. Those cost what any other fleet does.
func (p *Scenario) drawFill(r workload.Rand, seed uint64) *Episode {
	size := workload.Size{
		Hosts: r.LogBetween(10, 50), Spare: 1, Turnover: 1, MaxJobs: 2000,
		Seconds: r.LogBetween(4*hour, 40*day), Endless: true, Family: drawFamily(r),
	}
	known := p.drawKnowledge(r)
	known.Unlisted = r.Chance(0.4)
	known.RunsFull = r.Chance(0.8)
	if known.RunsFull {
		fleet, trace := workload.Generate(seed, size)
		return NewFill(fleet, trace, known, seed)
	}
	size.Family = workload.GPUPods
	size.Hosts *= 2
	known = Knowledge{Unlisted: known.Unlisted, NoAges: r.Chance(0.4)}
	fleet, trace := workload.Generate(seed, size)
	dropSomeWatts(r, fleet)
	return NewEpisode(fleet, Filling(fleet, trace), known, seed).withForesight()
}

// dropSomeWatts leaves three fleets in four with no power figures, so that each of their hosts counts as one.
func dropSomeWatts(r workload.Rand, fleet *workload.Fleet) {
	if r.Chance(0.5) {
		for i := range fleet.Hosts {
			fleet.Hosts[i].Power = nil
		}
	}
}

func (p *Scenario) drawSteady(r workload.Rand, seed uint64, moveCostHours cluster.Optional) *Episode {
	size := workload.Size{
		Hosts:   r.LogBetween(12, 70),
		Spare:   r.Between(1.4, 3),
		MaxJobs: int(r.LogBetween(2500, 8000)),
		Seconds: r.LogBetween(4*hour, 40*day),
		Family:  drawFamily(r),
	}
	if r.Chance(0.25) {
		size.Longest = r.LogBetween(0.03, 0.5)
	}
	known := p.drawKnowledge(r)
	if r.Chance(0.08) {
		size.Spare = r.Between(1, 1.2)
		known.RunsFull = r.Chance(0.5)
	}
	if moveCostHours.Known {
		// Only the ratio of the run times to a move's cost matters. Long episodes would take many plans.
		size.Seconds = min(max(moveCostHours.Value, 0.1)*hour*r.LogBetween(8, 1500), 14*day)
		known.Unlisted = false
		known.NoAges = r.Chance(0.05)
	}
	fleet, trace := workload.Generate(seed, size)
	if moveCostHours.Known && r.Chance(0.2) {
		batchArrivals(trace)
	}
	dropSomeWatts(r, fleet)
	// Plans weigh hosts by their cost, so where tasks move they always have one.
	if r.Chance(0.25) || moveCostHours.Known && fleet.Hosts[0].Power == nil {
		drawPrices(r, fleet)
	}
	return NewEpisode(fleet, trace, known, seed).WithMoves(moveCostHours).withForesight()
}

func (p *Scenario) drawKnowledge(r workload.Rand) Knowledge {
	k := Knowledge{NoAges: r.Chance(0.12), Unlisted: r.Chance(0.08)}
	if r.Chance(0.45) {
		k.Timed = workload.Pick(r, 1, 1, 1, 1, 0.95, 0.6, 0.15)
		k.Noise = workload.Pick(r, 0, 0.25, 0.5, 0.5, 0.5, 1)
	}
	k.Lifetimes = !k.NoAges && !k.Unlisted && r.Chance(0.4) && p.Lifetimes
	return k
}

// batchArrivals has jobs come in batches, each just after a plan. The room that a plan sees is then soon taken.
func batchArrivals(trace *workload.Trace) {
	for i := range trace.Jobs {
		job := &trace.Jobs[i]
		job.Arrival = PlanSeconds * math.Floor(job.Arrival/PlanSeconds)
	}
}

// drawPrices charges for each resource much as a public cloud does, with a premium or a discount for each shape.
func drawPrices(r workload.Rand, fleet *workload.Fleet) {
	perUnit := map[string]float64{"cpu": 1, "memory": r.LogBetween(0.07, 0.2), "gpu": r.LogBetween(10, 60)}
	spread := workload.Pick(r, 0.03, 0.1, 0.3)
	var price float64
	for i := range fleet.Hosts {
		host := &fleet.Hosts[i]
		if i == 0 || !slices.Equal(host.Capacity, fleet.Hosts[i-1].Capacity) {
			price = 0
			for res, name := range fleet.Resources {
				price += perUnit[name] * float64(host.Capacity[res]) / cluster.Unit
			}
			price *= r.LogNormal(spread)
		}
		host.Price = cluster.Some(price)
	}
}
