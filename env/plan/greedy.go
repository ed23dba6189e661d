package plan

import (
	"cmp"
	"context"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cost"
	"github.com/berth/berth/env/decide"
)

// greedy relieves overloaded hosts and empties one host at a time, in the policy's order.
type greedy struct {
	draft
	risk risk
	// makesRoom lets it move other tasks out of the way of those of a host that it empties.
	makesRoom bool
	// pays is true if the policy is one of pack, which knows nothing of overloads.
	pays bool
	// hasty lets it settle for fewer targets on a large fleet, since a search will follow.
	hasty bool
	// With byRelief, what emptying a host is worth comes before the policy's score. relief has that for each host.
	byRelief bool
	relief   []int
	targets
	// These are buffers: for ranking hosts or tasks, for one task's targets, and for one question about risk.
	ranking, offered, check decide.Decision
}

// maxPasses ends a plan that a policy would never let settle.
const maxPasses = 24

// Plan implements Planner.
func (g *greedy) Plan(ctx context.Context, s *cluster.State, request Request) (*Plan, error) {
	g.begin(ctx, s, request)
	defer g.end()
	g.risk = riskFor(&g.draft)
	g.makesRoom = !g.risk.applies() // where use varies, packing every gap only leads to overloads
	g.byRelief = g.priced()
	return g.planBy(func() { g.settle() })
}

// priced reports whether hosts have prices, which no policy sees.
func (g *greedy) priced() bool { return g.Goal.Basis == cost.Price }

// settle repeats until a pass finds nothing to do, so a plan for the state that it leaves is empty. It returns the
// order of the last pass.
func (g *greedy) settle() (order []ranked) {
	g.relief = nil
	if g.byRelief {
		g.relief = g.reliefs()
	}
	for range maxPasses {
		order = g.rank()
		g.startArrivals()
		before := len(g.moves)
		g.relieve()
		g.drainAll(order)
		if len(g.moves) == before || g.err != nil {
			return order
		}
	}
	return g.rank()
}

// ranked is a host in use, and how the policy sees emptying it.
type ranked struct {
	host  cluster.HostIndex
	score float32
	risky bool
}

// rank returns the hosts in use in the order in which to empty them. Targets are sought from the other end.
func (g *greedy) rank() []ranked {
	s, decision := g.state, g.newDecision(&g.ranking)
	for _, h := range s.Hosts() {
		if !s.Empty(h) {
			decision.Offer(cluster.Drain, nil, h)
		}
	}
	scores := g.scores(decision)
	order := make([]ranked, len(scores))
	for i, score := range scores {
		h := decision.Actions[i].Host
		order[i] = ranked{host: h, score: score, risky: g.risk.risky(decision, i)}
	}
	slices.SortFunc(order, func(a, b ranked) int {
		if g.relief != nil && g.relief[a.host] != g.relief[b.host] {
			return g.relief[b.host] - g.relief[a.host]
		} else if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return s.Rank(b.host) - s.Rank(a.host)
	})
	g.listTargets(order)
	return order
}

// listTargets takes the hosts in use in the order in which to empty them.
func (g *greedy) listTargets(order []ranked) {
	g.targets = targets{pool: pool{hosts: g.hosts[:0]}}
	var freeable []cluster.HostIndex
	for _, r := range slices.Backward(order) {
		if g.freeable(r.host) {
			freeable = append(freeable, r.host)
		} else { // hosts that must stay on in any case are filled first
			g.hosts = append(g.hosts, r.host)
		}
	}
	g.hosts = append(g.hosts, freeable...)
	g.pools = newPools(g.hosts, g.state.Slots())
	if g.searches || g.pays { // a published heuristic tries every host
		g.shutOut = map[family]int{}
	}
}

// startArrivals places new tasks, the largest first.
func (g *greedy) startArrivals() {
	arrivals := make([]sized, len(g.Arrivals))
	for i, t := range g.Arrivals {
		arrivals[i] = g.sizeOf(t)
	}
	g.Arrivals = nil
	slices.SortFunc(arrivals, largerFirst)
	for _, t := range arrivals {
		if to := g.anyTarget(t.Task, cluster.NoHost); to != cluster.NoHost {
			g.apply(Move{Task: t.Task, From: cluster.NoHost, To: to})
		}
	}
}
