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
	risk    risk
	pricing pricing
	targets
	// These are buffers: for ranking hosts or tasks, for one task's targets, and for one question about risk.
	ranking, offered, check decide.Decision
}

// pricing says what a host's price is divided by, to tell how dear it is.
type pricing uint8

const (
	perLoad pricing = iota
	perSize
)

// maxPasses ends a plan that a policy would never let settle.
const maxPasses = 24

// Plan implements Planner. Where hosts have prices it tries two orders, and keeps the plan that saves more.
// Emptying first the hosts that are dearest for their load saves most for each move. Emptying those that are dearest
// for their size leaves the cheapest hosts on.
func (g *greedy) Plan(ctx context.Context, s *cluster.State, request Request) (*Plan, error) {
	byLoad, err := g.plan(ctx, s, request, perLoad)
	// With hosts to drain or tasks to start, a plan could save more just by doing less of that.
	if err != nil || g.Goal.Basis != cost.Price || len(request.Drain)+len(request.Arrivals) > 0 {
		return byLoad, err
	}
	bySize, err := g.plan(ctx, s, request, perSize)
	if err != nil {
		return nil, err
	}
	const rounding = 1e-9
	if bySize.Saving > byLoad.Saving+rounding && len(bySize.Overloaded) <= len(byLoad.Overloaded) {
		return bySize, nil
	}
	return byLoad, nil
}

// plan repeats until a pass finds nothing to do, so a plan for the state that it leaves is empty.
func (g *greedy) plan(ctx context.Context, s *cluster.State, request Request, pricing pricing) (*Plan, error) {
	g.begin(ctx, s, request)
	defer g.end()
	g.pricing = pricing
	g.risk = riskFor(&g.draft)
	for pass := range maxPasses {
		order := g.rank()
		if pass == 0 {
			g.startArrivals()
		}
		before := len(g.moves)
		g.relieve()
		g.drainAll(order)
		if len(g.moves) == before || g.err != nil {
			break
		}
	}
	return g.finish()
}

// ranked is a host in use, and how the policy sees emptying it.
type ranked struct {
	host  cluster.HostIndex
	score float32
	// dearness is the host's price for each unit of its load or its size, or 0 if hosts have no prices.
	dearness float64
	risky    bool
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
		order[i] = ranked{host: h, score: score, dearness: g.dearness(h), risky: g.risk.risky(decision, i)}
	}
	slices.SortFunc(order, func(a, b ranked) int {
		if a.dearness != b.dearness {
			return cmp.Compare(b.dearness, a.dearness)
		} else if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return s.Rank(b.host) - s.Rank(a.host)
	})
	g.targets = targets{hosts: g.hosts[:0]}
	var freeable []cluster.HostIndex
	for _, r := range slices.Backward(order) {
		if g.freeable(r.host) {
			freeable = append(freeable, r.host)
		} else { // hosts that must stay on in any case are filled first
			g.hosts = append(g.hosts, r.host)
		}
	}
	g.hosts = append(g.hosts, freeable...)
	return order
}

// dearness puts prices before the policy's scores, since no policy sees prices.
func (g *greedy) dearness(h cluster.HostIndex) float64 {
	if g.Goal.Basis != cost.Price {
		return 0
	}
	units := g.Goal.Size(g.state.Host(h).Capacity)
	if g.pricing == perLoad {
		units -= g.Goal.Size(g.state.Free(h))
	}
	return g.Goal.Host(g.state, h) / max(units, 1e-9)
}

func (g *greedy) freeable(h cluster.HostIndex) bool {
	return !g.state.HasUnlisted(h) && !g.hasPinned(h)
}

// startArrivals places new tasks, the largest first.
func (g *greedy) startArrivals() {
	arrivals := make([]sized, len(g.Arrivals))
	for i, t := range g.Arrivals {
		arrivals[i] = g.sizeOf(t)
	}
	slices.SortFunc(arrivals, largerFirst)
	for _, t := range arrivals {
		if to := g.anyTarget(t.Task, cluster.NoHost); to != cluster.NoHost {
			g.apply(Move{Task: t.Task, From: cluster.NoHost, To: to})
		}
	}
}
