package baselines

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
)

// genetic searches whole assignments for the least power, with charges for overload and for moves.
// It starts from the present assignment, keeps its best, and besides single genes mutates by
// emptying a host, which single genes would seldom manage.
func genetic(seed uint64) scorer {
	const population, generations = 24, 40
	return func(d *decide.Decision, scores []float32) {
		g := newGenome(d, rand.New(rand.NewPCG(seed, uint64(d.State.Now))))
		pool := make([]individual, 2*population)
		for i := range pool {
			pool[i].hosts = slices.Clone(g.present)
			g.finish(&pool[i], i > 0)
		}
		for range generations {
			slices.SortStableFunc(pool, func(a, b individual) int { return cmp.Compare(a.cost, b.cost) })
			for i := population; i < len(pool); i++ {
				mother, father := pool[min(g.rng.IntN(population), g.rng.IntN(population))], pool[g.rng.IntN(population)]
				cut := g.rng.IntN(len(g.present) + 1)
				copy(pool[i].hosts, mother.hosts)
				copy(pool[i].hosts[cut:], father.hosts[cut:])
				g.finish(&pool[i], true)
			}
		}
		best, task := slices.MinFunc(pool, func(a, b individual) int { return cmp.Compare(a.cost, b.cost) }), 0
		for start, end := range d.Choices {
			for i := start; i < end; i++ {
				// A host that has no room yet is not on offer; the task then stays where it is.
				if scores[i] = 0; d.Actions[i].Host == best.hosts[task] {
					scores[i] = 2
				} else if d.Actions[i].Host == g.present[task] {
					scores[i] = 1
				}
			}
			task++
		}
	}
}

type individual struct {
	hosts []int32 // of each task
	cost  float64
}

// genome is what a search needs of a decision.
type genome struct {
	state   *cluster.State
	rng     *rand.Rand
	options [][]cluster.Action // of each task
	present []int32
	load    []int64 // [host][resource], scratch
	on      []bool
	used    []int32
}

func newGenome(d *decide.Decision, rng *rand.Rand) *genome {
	s := d.State
	g := &genome{state: s, rng: rng, load: make([]int64, len(s.Hosts)*len(s.Resources)), on: make([]bool, len(s.Hosts))}
	for start, end := range d.Choices {
		options := d.Actions[start:end]
		at := slices.IndexFunc(options, func(a cluster.Action) bool { return slices.Contains(s.Hosts[a.Host].Tasks, a.Task) })
		if at < 0 { // a new task starts on the first host in use, or else on any
			if at = slices.IndexFunc(options, func(a cluster.Action) bool { return !s.Hosts[a.Host].Empty() }); at < 0 {
				at = rng.IntN(len(options))
			}
		}
		g.options, g.present = append(g.options, options), append(g.present, options[at].Host)
	}
	return g
}

// finish mutates an individual, if asked to, and sets its cost.
func (g *genome) finish(one *individual, mutate bool) {
	if task := g.rng.IntN(len(one.hosts)); mutate {
		from, to := one.hosts[task], g.options[task][g.rng.IntN(len(g.options[task]))].Host
		switch kind := g.rng.IntN(4); kind {
		case 0:
			one.hosts[task] = to
		case 1:
			one.hosts[task] = one.hosts[g.rng.IntN(len(one.hosts))]
		default: // scatter a host's tasks, or move them all to another
			for i, host := range one.hosts {
				if host == from && kind == 2 {
					one.hosts[i] = one.hosts[g.rng.IntN(len(one.hosts))]
				} else if host == from {
					one.hosts[i] = to
				}
			}
		}
	}
	one.cost = g.cost(one.hosts)
}

func (g *genome) cost(hosts []int32) (watts float64) {
	const wattsPerMove, wattsPerOverload, safeLoad = 0.5, 2000, 0.9
	s, n := g.state, len(g.state.Resources)
	g.used = g.used[:0]
	for task, host := range hosts {
		if !g.on[host] {
			g.on[host], g.used = true, append(g.used, host)
		}
		for r, use := range g.options[task][0].Task.Use() {
			g.load[n*int(host)+r] += use
		}
		if host != g.present[task] {
			watts += wattsPerMove
		}
	}
	for _, host := range g.used {
		for r, perUnit := range s.Shape(int(host)).PerUnit {
			share := float64(g.load[n*int(host)+r]) * float64(perUnit)
			if watts += wattsPerOverload * max(0, share-safeLoad); r == s.CPU {
				watts += s.Hosts[host].Power.Watts(share)
			}
			g.load[n*int(host)+r] = 0
		}
		g.on[host] = false
	}
	return watts
}
