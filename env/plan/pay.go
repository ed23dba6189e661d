package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
)

// paying empties a host only if the policy expects the saving to outlast what its moves cost. Moves that must be made,
// for a broken rule, an overload or a drain that was asked for, are made whatever they cost.
type paying struct {
	greedy
	successors
	trading decide.Decision
	// attempts has, for each host, the next way of emptying it to offer.
	attempts []attempt
}

// attempt is a way of emptying a host. One that makes room has been rehearsed, and so its moves are known.
type attempt struct {
	way
	moves int
}

// way is how a host is emptied. The ways are offered in this order, each once the last has failed.
type way uint8

const (
	ontoHostsInUse way = iota
	makingRoom
	ontoSuccessor
	noWay
)

// groupSize is how many hosts the policy chooses among at a time, so that the work grows in step with the fleet.
const groupSize = 64

// Plan implements Planner.
func (p *paying) Plan(ctx context.Context, s *cluster.State, request Request) (*Plan, error) {
	p.begin(ctx, s, request)
	defer p.end()
	p.risk = noRisk{}
	if p.AverageHost == 0 {
		p.AverageHost = p.Goal.Average(s, s.Hosts())
	}
	return p.planBy(p.makeMoves)
}

// makeMoves makes the moves that must be made, and then those that pay.
func (p *paying) makeMoves() {
	order := p.quickestFirst()
	p.listTargets(order)
	p.mend(func() []ranked { return order })
	p.relieve()
	p.drainAll(nil)

	p.attempts = cluster.Resize(p.attempts, p.state.Slots())
	clear(p.attempts)
	p.listSuccessors(&p.draft)
	p.trading.Recent = new(feature.LoadByAge)
	for group := range slices.Chunk(order, groupSize) {
		p.tradeAmong(group)
	}
}

// quickestFirst lists the hosts in use, first those whose emptying would pay soonest.
func (p *paying) quickestFirst() []ranked {
	s, order := p.state, make([]ranked, 0, p.state.Active())
	for _, h := range s.Hosts() {
		if !s.Empty(h) {
			savingPerMove := p.Goal.Typical(s.Host(h)) / float64(max(len(s.Tasks(h)), 1))
			order = append(order, ranked{host: h, score: float32(savingPerMove)})
		}
	}
	slices.SortStableFunc(order, func(a, b ranked) int { return cmp.Compare(b.score, a.score) })
	return order
}

// tradeAmong empties the host that the policy chooses, again and again until it would rather wait.
func (p *paying) tradeAmong(group []ranked) {
	for failures := 0; failures < maxFailures; {
		decision := p.offerTrades(group)
		if len(decision.Trades) == 0 {
			return
		}
		scores := p.scores(decision)
		if scores == nil {
			return
		}
		p.ruleOutEnding(decision, scores)
		best := decide.Best(scores)
		if decision.Actions[best].Verb == cluster.Wait {
			break
		}
		mayRehearse := failures == 0 // making room is slow, so only the first host that resists gets the chance
		if !p.try(decision.Actions[best].Host, decision.Trades[best], mayRehearse) {
			failures++
		}
	}
	p.explainWaiting(&p.trading)
}

// try empties a host as a trade says. If it cannot, it changes nothing, and prepares the next way.
func (p *paying) try(h cluster.HostIndex, trade feature.Trade, mayRehearse bool) bool {
	if trade.Replaces {
		p.attempts[h].way = noWay
		return p.replace(&p.draft, h)
	}
	p.attempts[h].way = ontoSuccessor
	before := p.mark()
	if trade.MakesRoom { // other moves since the rehearsal may have made it dearer
		if p.drain(h, thorough) && len(p.moves)-before.moves <= trade.Moves {
			return true
		}
	} else if p.drain(h, direct) {
		return true
	} else if mayRehearse && p.drain(h, thorough) {
		p.attempts[h] = attempt{way: makingRoom, moves: len(p.moves) - before.moves}
	}
	p.rewind(before)
	return false
}

// offerTrades offers the hosts that nothing rules out emptying, and then waiting.
func (p *paying) offerTrades(group []ranked) *decide.Decision {
	decision := p.newDecision(&p.trading)
	for _, r := range group {
		if trade, possible := p.tradeOf(r.host); possible {
			decision.Offer(cluster.Drain, nil, r.host)
			decision.Trades = append(decision.Trades, trade)
		}
	}
	decision.Offer(cluster.Wait, nil, cluster.NoHost)
	return decision
}

// tradeOf describes the next way of emptying a host.
func (p *paying) tradeOf(h cluster.HostIndex) (trade feature.Trade, possible bool) {
	s := p.state
	next := p.attempts[h]
	if s.Empty(h) || p.closed[h] || next.way == noWay {
		return trade, false
	}
	if r := p.shortage(h); r >= 0 {
		p.stay(h, func() string { return p.lackOfRoom(h, r) })
		next.way = ontoSuccessor
	}
	saving := p.Goal.Typical(s.Host(h))
	trade = feature.Trade{Moves: len(s.Tasks(h))}
	switch next.way {
	case makingRoom:
		trade = feature.Trade{Moves: next.moves, MakesRoom: true}
	case ontoSuccessor:
		trade.Replaces = true
		saving = p.savingByReplacing(&p.draft, h)
	}
	if saving <= 0 && !p.Explain {
		return trade, false
	}
	if why := p.obstacle(h, forced); why != nil {
		p.stay(h, why)
		return trade, false
	}
	trade.PaybackSeconds = time.Hour.Seconds() * float64(trade.Moves) * p.MoveCostHours * p.AverageHost / saving
	return trade, saving > 0
}

// explainWaiting gives the reason of each host that was on offer and stays.
func (p *paying) explainWaiting(decision *decide.Decision) {
	for i, trade := range decision.Trades {
		if h := decision.Actions[i].Host; p.Explain && (p.stays[h] == "" || !trade.Replaces) {
			p.stays[h] = fmt.Sprintf("its moves would take %.3g hours to pay, and the policy would rather wait",
				trade.PaybackSeconds/time.Hour.Seconds())
		}
	}
}
