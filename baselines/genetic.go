package baselines

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
)

// geneticSearch searches whole assignments for the least power, with charges for overload and for moves. It starts
// from the present assignment and keeps its best. Besides single genes it mutates by emptying a host, which single
// genes would seldom manage.
type geneticSearch struct{ seed uint64 }

func genetic(seed uint64) decide.Policy { return geneticSearch{seed} }

func (geneticSearch) Name() string { return "genetic" }

// AssignsAll implements plan.Assigner.
func (geneticSearch) AssignsAll() {}

// Score prefers each task's host in the best assignment. If that host has no room yet, and so is not on offer, the
// task stays where it is.
func (search geneticSearch) Score(_ context.Context, d *decide.Decision, scores []float32) error {
	g := newGenome(d, rand.New(rand.NewPCG(search.seed, uint64(d.State.Now))))
	best, task := g.evolve(), 0
	for start, end := range d.Choices {
		for i := start; i < end; i++ {
			switch d.Actions[i].Host {
			case best[task]:
				scores[i] = 2
			case g.present[task]:
				scores[i] = 1
			default:
				scores[i] = 0
			}
		}
		task++
	}
	return nil
}

// assignment is the host of each task.
type assignment []cluster.HostIndex

type individual struct {
	hosts assignment
	cost  float64
}

func cheaper(a, b individual) int { return cmp.Compare(a.cost, b.cost) }

// genome is what a search needs of a decision.
type genome struct {
	state *cluster.State
	rng   *rand.Rand
	// options is the actions of each task.
	options [][]cluster.Action
	present assignment
	// uses is [task][resource].
	uses []int64

	// These are buffers for cost: [host][resource] in use, whether each host is on, and those that are.
	load []int64
	on   []bool
	used []cluster.HostIndex
}

func newGenome(d *decide.Decision, rng *rand.Rand) *genome {
	s := d.State
	g := &genome{state: s, rng: rng, load: make([]int64, s.Slots()*len(s.Resources)), on: make([]bool, s.Slots())}
	runsThere := func(a cluster.Action) bool {
		return slices.ContainsFunc(s.Tasks(a.Host), func(r cluster.Running) bool { return r.Task == a.Task })
	}
	for start, end := range d.Choices {
		// A new task starts on the first host in use, or else on any.
		options := d.Actions[start:end]
		at := slices.IndexFunc(options, runsThere)
		if at < 0 {
			at = slices.IndexFunc(options, func(a cluster.Action) bool { return !s.Empty(a.Host) })
		}
		if at < 0 {
			at = rng.IntN(len(options))
		}
		g.options = append(g.options, options)
		g.uses = append(g.uses, options[0].Task.Use()...)
		g.present = append(g.present, options[at].Host)
	}
	return g
}

// evolve keeps the better half of a pool, and breeds the other half from it.
func (g *genome) evolve() assignment {
	const parents, generations = 24, 40
	pool := make([]individual, 2*parents)
	for i := range pool {
		pool[i].hosts = slices.Clone(g.present)
		if task := g.rng.IntN(len(g.present)); i > 0 {
			g.mutate(pool[i].hosts, task)
		}
		pool[i].cost = g.cost(pool[i].hosts)
	}
	for range generations {
		slices.SortStableFunc(pool, cheaper)
		for i := parents; i < len(pool); i++ {
			mother := pool[min(g.rng.IntN(parents), g.rng.IntN(parents))]
			father := pool[g.rng.IntN(parents)]
			cut, child := g.rng.IntN(len(g.present)+1), pool[i].hosts
			copy(child, mother.hosts)
			copy(child[cut:], father.hosts[cut:])
			g.mutate(child, g.rng.IntN(len(child)))
			pool[i].cost = g.cost(child)
		}
	}
	return slices.MinFunc(pool, cheaper).hosts
}

// The mutations, each as likely as the others.
const (
	moveTask = iota
	joinAnotherTask
	scatterHost
	moveHost
	mutations
)

func (g *genome) mutate(hosts assignment, task int) {
	from, to := hosts[task], g.options[task][g.rng.IntN(len(g.options[task]))].Host
	switch mutation := g.rng.IntN(mutations); mutation {
	case moveTask:
		hosts[task] = to
	case joinAnotherTask:
		hosts[task] = hosts[g.rng.IntN(len(hosts))]
	default:
		for i, h := range hosts {
			if h == from && mutation == scatterHost {
				hosts[i] = hosts[g.rng.IntN(len(hosts))]
			} else if h == from {
				hosts[i] = to
			}
		}
	}
}

func (g *genome) cost(hosts assignment) (watts float64) {
	const wattsPerMove, wattsPerOverload, safeLoad = 0.5, 2000, 0.9
	s, n := g.state, len(g.state.Resources)
	g.used = g.used[:0]
	for task, h := range hosts {
		if !g.on[h] {
			g.on[h] = true
			g.used = append(g.used, h)
		}
		for r, use := range g.uses[n*task:][:n] {
			g.load[n*int(h)+r] += use
		}
		if h != g.present[task] {
			watts += wattsPerMove
		}
	}
	for _, h := range g.used {
		load := g.load[n*int(h):][:n]
		for r, perUnit := range s.Shape(h).PerUnit {
			share := float64(load[r]) * float64(perUnit)
			watts += wattsPerOverload * max(0, share-safeLoad)
			if r == s.CPU {
				watts += s.Host(h).Power.Watts(share)
			}
		}
		clear(load)
		g.on[h] = false
	}
	return watts
}
