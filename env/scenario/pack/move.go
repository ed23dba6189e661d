package pack

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/plan"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/sim"
)

// PlanSeconds is the time between plans, in an episode in which tasks may move.
const PlanSeconds = 300

// WithMoves sets the episode's MoveCostHours, and returns it.
func (e *Episode) WithMoves(costHours cluster.Optional) *Episode {
	e.MoveCostHours = costHours
	return e
}

func moveNotes(costHours cluster.Optional) []string {
	if !costHours.Known {
		return nil
	}
	const words = "Policies that move tasks may do so every five minutes. A move takes no time, and costs %g hours " +
		"of an average host."
	return []string{fmt.Sprintf(words, costHours.Value)}
}

// mover is the part of a play that moves tasks. It stays zero if the policy moves none.
type mover struct {
	planner plan.Planner
	// runs has the run of each task that is on a host.
	runs  map[*cluster.Task]*sim.Run
	moves int
}

func (p *play) startMoving(policy decide.Policy) {
	p.mover = mover{planner: plan.Paying(policy), runs: map[*cluster.Task]*sim.Run{}}
}

func (p *play) planSeconds() float64 {
	if p.options.Sampled {
		return p.sampledPlanSeconds()
	}
	return PlanSeconds
}

// sampledPlanSeconds is the time between the plans of a policy that samples. Asked every five minutes, it would soon
// empty any host that it gave a small chance, and so would not learn what it does when it takes its best choice.
func (e *Episode) sampledPlanSeconds() float64 { return max(PlanSeconds, e.MoveCostHours.Value*hour) }

// tradeReach is how many jobs arrive in the time that it takes to see whether emptying a host has paid.
func (e *Episode) tradeReach() float64 {
	const plans, fewestJobs = 30, 10
	shareOfEpisode := plans * e.sampledPlanSeconds() / max(e.Trace.Span(), 1)
	return max(shareOfEpisode*float64(len(e.Trace.Jobs)), fewestJobs)
}

// replan asks for a plan as a caller of the server would, and makes its moves.
func (p *play) replan(ctx context.Context) error {
	request := plan.Request{
		Limits:      plan.Limits{MaxMoves: plan.Unlimited, MoveCostHours: p.MoveCostHours.Value, Overload: 1},
		Goal:        p.bill.goal,
		AverageHost: p.bill.average,
		Unaided:     p.foresight != nil || p.options.Sampled,
	}
	made, err := p.planner.Plan(ctx, p.sim.State, request)
	if err != nil {
		return err
	}
	for _, m := range made.Moves {
		p.sim.Move(p.runs[m.Task], m.To)
	}
	for _, m := range made.Moves {
		p.recharge(m.From)
		p.recharge(m.To)
	}
	p.moves += len(made.Moves)
	return nil
}

// recharge charges a host for the tasks that it has now.
func (p *play) recharge(h cluster.HostIndex) {
	p.bill.refund(h)
	for _, t := range p.sim.State.Tasks(h) {
		r := p.runs[t.Task]
		p.bill.extend(h, r.Started+r.Job.Seconds)
	}
}

// movesSeconds is what the moves so far have cost, in seconds of an average host.
func (p *play) movesSeconds() float64 { return float64(p.moves) * p.MoveCostHours.Value * hour }

// avoidable is the part of the bill that moves could still take back: whatever a host has been charged from now on,
// beyond the cost of emptying it. It is left out of the rewards, and is nothing by the end of a play.
func (p *play) avoidable() (seconds float64) {
	if p.planner == nil || p.options.Reward == nil {
		return 0
	}
	for _, h := range p.sim.State.Hosts() {
		emptying := float64(len(p.sim.State.Tasks(h))) * p.MoveCostHours.Value * hour
		seconds += max(p.bill.rates[h]*p.bill.ahead(h)-emptying, 0)
	}
	return seconds
}

// moveMetrics starts with the cost of the hosts and the moves together: in money if hosts have prices.
func (p *play) moveMetrics() (metrics []scenario.Metric) {
	withMoves := func(m scenario.Measure, value float64, totals []float64, perMove float64) scenario.Metric {
		totals = floats.AddScaledTo(make([]float64, len(totals)), totals, perMove, p.moved)
		return m.Of(value+perMove*float64(p.moves)).Over(totals, spans)
	}
	hours := p.MoveCostHours.Value
	if p.sim.Priced() {
		metrics = append(metrics, withMoves(CostWithMoves, p.sim.Money, p.money, hours*p.bill.average))
	}
	return append(metrics,
		withMoves(HostHoursWithMoves, p.sim.HostHours(), p.hostHours, hours),
		Moves.Of(float64(p.moves)).Over(p.moved, spans))
}
