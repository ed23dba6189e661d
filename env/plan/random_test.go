package plan_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/berth/berth/baselines"
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cluster/clustertest"
	"github.com/berth/berth/env/cost"
	"github.com/berth/berth/env/plan"
)

// seeds is how many random states each planner is given.
const seeds = 60

// eachPlanner runs a test for each heuristic's planner, and for every kind of planner with random scores.
func eachPlanner(t *testing.T, test func(*testing.T, plan.Planner)) {
	noise := scorer(rand.New(rand.NewPCG(1, 2)).Float32)
	planners := map[string]plan.Planner{"noise": plan.For(noise), "assigned by noise": plan.For(assigner{noise})}
	planners["searching"] = plan.Searching(heuristic("mean-headroom"))
	planners["searching by noise"] = plan.Searching(noise)
	for _, name := range baselines.Names("consolidate") {
		planners[name] = plan.For(heuristic(name))
	}
	for _, name := range slices.Sorted(maps.Keys(planners)) {
		t.Run(name, func(t *testing.T) { test(t, planners[name]) })
	}
}

// randomCase gives a random state pins and sometimes histories of use, and draws the limits of a plan.
func randomCase(t *testing.T, seed uint64) (*cluster.State, plan.Limits) {
	random := clustertest.NewRandom(seed)
	listings := clustertest.Listings(random.State(t, 10, 30))
	sampled := random.OneIn(3)
	for _, listing := range listings {
		for i, running := range listing.Tasks {
			changed := new(*running.Task)
			if sampled {
				changed = clustertest.Sampled(changed, 4000*random.Float32(), 4000*random.Float32())
			}
			if random.OneIn(15) {
				changed = pinned(changed)
			}
			listing.Tasks[i].Task = changed
		}
	}
	limits := usual
	limits.MaxMoves = clustertest.Pick(random, 3, plan.Unlimited, plan.Unlimited)
	limits.Headroom = clustertest.Pick(random, 0, 0, 0.1)
	limits.Drain = clustertest.Pick(random, nil, nil, []cluster.HostIndex{3})
	return clustertest.State(t, clustertest.RandomResources, listings...), limits
}

// carryOut makes a plan's moves on a copy of s. Each task is taken off its host, and must then fit its target.
func carryOut(t *testing.T, s *cluster.State, made *plan.Plan) *cluster.State {
	t.Helper()
	s = s.Clone()
	for _, m := range made.Moves {
		at := slices.IndexFunc(s.Tasks(m.From), func(r cluster.Running) bool { return r.ID == m.Task.ID })
		moving := s.Tasks(m.From)[at].Task
		s.Apply(cluster.Stop{Task: moving, Host: m.From})
		if why := s.Filter(moving).Why(m.To); why != "" || m.From == m.To {
			t.Fatalf("%s goes from %s to %s: %s", moving.ID, s.Host(m.From).ID, s.Host(m.To).ID, why)
		}
		s.Apply(cluster.Start{Task: moving, Host: m.To})
	}
	return s
}

func checkLimits(t *testing.T, made *plan.Plan, limits plan.Limits) {
	t.Helper()
	if len(made.Moves) > limits.MaxMoves {
		t.Errorf("it makes %d moves of %d", len(made.Moves), limits.MaxMoves)
	}
	for _, m := range made.Moves {
		if m.Task.Pin != "" || slices.Contains(limits.Drain, m.To) {
			t.Errorf("%s is pinned, or goes to a host that is drained", m.Task.ID)
		}
	}
}

func checkSummary(t *testing.T, made *plan.Plan, before, after *cluster.State) {
	t.Helper()
	goal := cost.Of(before)
	if want := goal.Fleet(before) - goal.Fleet(after); math.Abs(made.Saving-want) > 1e-9 {
		t.Errorf("it claims to save %v, and saves %v", made.Saving, want)
	}
	if made.Bound < made.Saving-1e-9 {
		t.Errorf("it saves %v, past its bound of %v", made.Saving, made.Bound)
	}
	for _, h := range before.Hosts() {
		freed, started := !before.Empty(h) && after.Empty(h), before.Empty(h) && !after.Empty(h)
		if slices.Contains(made.Freed, h) != freed || slices.Contains(made.Started, h) != started {
			t.Errorf("host %d: it claims to free %v and start %v", h, made.Freed, made.Started)
		}
		if (made.Stays[h] == "") != after.Empty(h) {
			t.Errorf("host %d has %d tasks, and stays because %q", h, len(after.Tasks(h)), made.Stays[h])
		}
	}
}

func TestPlansForRandomStatesKeepEveryHardRule(t *testing.T) {
	eachPlanner(t, func(t *testing.T, planner plan.Planner) {
		moves := 0
		for seed := range uint64(seeds) {
			s, limits := randomCase(t, seed)
			before := clustertest.Describe(s)
			made := planned(t, planner, s, plan.Request{Limits: limits, Explain: true})
			clustertest.Describe(s).MustEqual(t, before, "after planning")
			checkLimits(t, made, limits)
			checkSummary(t, made, s, carryOut(t, s, made))
			if t.Failed() {
				t.Fatalf("seed %d: %s", seed, routes(s, made))
			}
			moves += len(made.Moves)
		}
		if moves == 0 {
			t.Error("no plan had a move")
		}
	})
}

// service returns the constraints of a service that has the floor, and at most one rule of its own.
func service(random *clustertest.Random, name, other string) *cluster.Constraints {
	c := &cluster.Constraints{Service: name, Labels: clustertest.Labels("app=" + name)}
	key, weight := clustertest.Pick(random, clustertest.Hostname, clustertest.Zone), clustertest.Pick(random, 0, 50)
	switch random.IntN(6) {
	case 0:
		c.Affinity = clustertest.Terms(clustertest.Pick(random, name, other), key, weight)
	case 1:
		c.AntiAffinity = clustertest.Terms(clustertest.Pick(random, name, other), key, weight)
	case 2:
		peers := clustertest.Select("app=" + name)
		c.Spread = []cluster.Spread{{Selector: peers, TopologyKey: key, MaxSkew: 1 + random.IntN(2), Soft: weight > 0}}
	case 3:
		c.PreferredHosts = []cluster.PreferredHosts{{Selector: clustertest.Select(clustertest.Zone + "=0"), Weight: 1}}
	}
	return c
}

// scatter puts the replicas of a few services on random hosts, whatever their rules say.
func scatter(t *testing.T, seed uint64) *cluster.State {
	const fleet, services = 12, 5
	random, listings := clustertest.NewRandom(seed), make(hosts, fleet)
	for i := range listings {
		listings[i] = clustertest.InZone(fmt.Sprint(i%3), node(fmt.Sprintf("%02d", i)))
	}
	s := clustertest.State(t, "cpu", listings...)
	for i := range services {
		c := service(random, fmt.Sprint(i), fmt.Sprint((i+1)%services))
		for replica := range 1 + random.IntN(7) {
			replica := ruled(pod(fmt.Sprint(i, "-", replica), 1), c)
			s.Apply(cluster.Start{Task: replica, Host: clustertest.Pick(random, s.Hosts()...)})
		}
	}
	return s
}

// layout is the hosts of each service's replicas.
type layout struct {
	state *cluster.State
	hosts map[*cluster.Constraints][]*cluster.Host
}

func domain(h *cluster.Host, key string) string {
	value, _ := h.Labels.Get(key)
	return value
}

// peers counts the replicas that a selector matches in a host's domain.
func (l layout) peers(selector cluster.Selector, key string, near *cluster.Host) (count int) {
	for c, replicas := range l.hosts {
		for _, h := range replicas {
			if selector.Matches("", c.Labels) && domain(h, key) == domain(near, key) {
				count++
			}
		}
	}
	return count
}

// others is peers for a term of a replica, which is not its own peer.
func (l layout) others(c *cluster.Constraints, term cluster.Term, h *cluster.Host) int {
	count := l.peers(term.Selector, term.TopologyKey, h)
	if term.Selector.Matches("", c.Labels) {
		count--
	}
	return count
}

// skew is how many more peers the fullest domain has than the emptiest.
func (l layout) skew(spread cluster.Spread) int {
	var counts []int
	for _, h := range l.state.Hosts() {
		counts = append(counts, l.peers(spread.Selector, spread.TopologyKey, l.state.Host(h)))
	}
	return slices.Max(counts) - slices.Min(counts)
}

// addReplica counts how far one replica falls short of each of its rules.
func (l layout) addReplica(shortfalls map[string]int, c *cluster.Constraints, h *cluster.Host) {
	own, replicas := clustertest.Select("app="+c.Service), len(l.hosts[c])
	if replicas > 1 && l.peers(own, clustertest.Zone, h) == replicas {
		shortfalls[c.Service+" is in one zone"] = 1
	}
	crowded := c.Service + " has over half on a host"
	shortfalls[crowded] = max(shortfalls[crowded], l.peers(own, clustertest.Hostname, h)-(replicas+1)/2)
	for _, term := range c.Affinity {
		shortfalls[c.Service+" lacks a peer"] += 1 - min(l.others(c, term, h), 1)
	}
	for _, term := range c.AntiAffinity {
		shortfalls[c.Service+" is near what it avoids"] += l.others(c, term, h)
	}
	for _, spread := range c.Spread {
		shortfalls[c.Service+" is skewed"] = max(l.skew(spread)-spread.MaxSkew, 0)
	}
	for _, preferred := range c.PreferredHosts {
		if !preferred.Selector.Matches(h.ID, h.Labels) {
			shortfalls[c.Service+" is off its preferred hosts"]++
		}
	}
}

// shortfalls measures how far each rule of each service is from being met, without the help of a Filter.
func shortfalls(s *cluster.State) map[string]int {
	l := layout{s, map[*cluster.Constraints][]*cluster.Host{}}
	for _, h := range s.Hosts() {
		for _, running := range s.Tasks(h) {
			l.hosts[running.Constraints] = append(l.hosts[running.Constraints], s.Host(h))
		}
	}
	all := map[string]int{}
	for c, replicas := range l.hosts {
		for _, h := range replicas {
			l.addReplica(all, c, h)
		}
	}
	return all
}

func TestAPlanNeverLeavesARuleOrTheFloorLessMet(t *testing.T) {
	eachPlanner(t, func(t *testing.T, planner plan.Planner) {
		freed := 0
		for seed := range uint64(seeds) {
			s := scatter(t, seed)
			made := planned(t, planner, s, plan.Request{Limits: usual})
			before := shortfalls(s)
			for rule, after := range shortfalls(carryOut(t, s, made)) {
				if after > before[rule] {
					t.Errorf("seed %d: service %s by %d, and was by %d", seed, rule, after, before[rule])
				}
			}
			freed += len(made.Freed)
		}
		if freed == 0 {
			t.Error("no plan freed a host")
		}
	})
}

func TestASecondPlanFindsNothingToDo(t *testing.T) {
	policy := heuristic("mean-headroom")
	for _, planner := range []plan.Planner{plan.For(policy), plan.Searching(policy)} {
		for seed := range uint64(seeds) {
			s := scatter(t, seed)
			s = carryOut(t, s, planned(t, planner, s, plan.Request{Limits: usual}))
			if again := planned(t, planner, s, plan.Request{Limits: usual}); len(again.Moves) > 0 {
				t.Errorf("seed %d: it still moves %s", seed, routes(s, again))
			}
		}
	}
}
