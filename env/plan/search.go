package plan

import (
	"context"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/plan/repack"
)

// searching plans in rounds. Each empties hosts greedily, in the policy's order, and then searches for a cheaper
// packing. A round depends only on the state that it starts from, and the last one finds nothing. So a plan for the
// state that this one leaves is empty.
type searching struct{ greedy }

const (
	// maxRounds is a bound that the rule of leastGain keeps far off.
	maxRounds = 24
	// leastGain is the share of the cost that a search must save to be worth a round of its own. It lets a plan for a
	// large fleet end, where there is always one more host to be had for more work.
	leastGain = 0.004
)

// Plan implements Planner.
func (p *searching) Plan(ctx context.Context, s *cluster.State, request Request) (*Plan, error) {
	p.begin(ctx, s, request)
	defer p.end()
	p.risk = riskFor(&p.draft)
	// Where use varies, packing every gap only leads to overloads. The policy's judgement of risk then rules.
	repacks := !p.risk.applies() && !p.Direct
	p.byRelief = repacks || p.priced()
	p.hasty = repacks
	return p.planBy(func() { p.playRounds(repacks) })
}

// playRounds ends with the first round that finds nothing. Unless it repacks, each is only greedy.
func (p *searching) playRounds(repacks bool) {
	for range maxRounds {
		start := p.mark()
		p.relief = nil
		p.mend(p.rank)
		order := p.settle()
		if repacks && p.err == nil {
			p.improve(start, order)
		}
		if len(p.moves) == start.moves || p.err != nil {
			return
		}
	}
}

// improve replaces the moves since start with better ones, if the search finds any.
func (p *searching) improve(start mark, order []ranked) {
	w := newWorld(&p.draft, p.hostOrder(order), slices.Clone(p.moves[start.moves:]))
	p.rewind(start)
	if len(w.best) == 0 {
		w.toBeat *= 1 - leastGain
	}
	if err := repack.Search(p.ctx, &w.Problem); err != nil {
		p.err = err
	}
	p.applyAll(w.best)
}

// hostOrder lists every host, from those best emptied to those best kept on. It puts the empty ones among the others.
func (p *searching) hostOrder(inUse []ranked) []cluster.HostIndex {
	s := p.state
	var all []ranked
	for _, h := range s.Hosts() {
		if s.Empty(h) {
			all = append(all, ranked{host: h})
		}
	}
	all = append(all, inUse...)
	slices.SortStableFunc(all, func(a, b ranked) int { return p.relief[b.host] - p.relief[a.host] })
	hosts := make([]cluster.HostIndex, len(all))
	for i, r := range all {
		hosts[i] = r.host
	}
	return hosts
}
