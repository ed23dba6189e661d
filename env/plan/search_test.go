package plan_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cluster/clustertest"
	"github.com/berth/berth/env/cost"
	"github.com/berth/berth/env/plan"
)

func searched(t *testing.T, s *cluster.State, maxMoves int) *plan.Plan {
	t.Helper()
	limits := usual
	limits.MaxMoves = maxMoves
	return planned(t, plan.Searching(heuristic("mean-headroom")), s, plan.Request{Limits: limits, Explain: true})
}

func TestSearchByHand(t *testing.T) {
	small := func(id string, price float64, cores int64) cluster.Listing {
		return priced(price, clustertest.Host(id, cluster.Vector{4 * cluster.Unit}, pod(id+"1", cores)))
	}
	reserved := node("reserved", pinned(pod("p", 1)))
	reserved.Restrictions = &cluster.Restrictions{Taints: []cluster.Taint{{Key: "k", Effect: cluster.NoSchedule}}}
	three := hosts{
		priced(3, node("dear", pod("d1", 1), pod("d2", 1), pod("d3", 1))),
		priced(2, node("fair", pod("f1", 1))),
		priced(1, node("kept", pinned(pod("p", 1)))),
	}
	for _, test := range []struct {
		name          string
		hosts         hosts
		budget        int
		moves         int
		saving, bound float64
	}{
		{
			"an empty host is cheaper than two small ones",
			hosts{small("a", 2, 3), small("b", 2, 3), priced(3, node("large"))}, plan.Unlimited, 2, 1, 1,
		},
		{"not if it costs as much", hosts{small("a", 2, 3), small("b", 2, 3), priced(4, node("large"))}, 9, 0, 0, 0},
		{"with every move, both go", three, 4, 4, 5, 5},
		// A third of the dear host for each move that is left: 2 + 2 × 1.
		{"with three moves, the dear one", three, 3, 3, 3, 4},
		{"with two, the other", three, 2, 1, 2, 2},
		{
			"of equal hosts, the one with fewest tasks goes",
			hosts{node("a", pod("a1", 1), pod("a2", 1)), node("b", pod("b1", 8))}, plan.Unlimited, 1, 1, 1,
		},
		{
			// 6+4 and 5+3+2 fill two hosts. No host can be emptied straight into the others.
			"tasks change places",
			hosts{node("a", pod("6", 6), pod("3", 3)), node("b", pod("5", 5), pod("2", 2)), node("c", pod("4", 4))},
			plan.Unlimited, 2, 1, 1,
		},
		{
			"the room of a tainted host is not for others",
			hosts{node("a", pod("x", 5), pod("y", 1)), node("b", pod("z", 5)), reserved}, plan.Unlimited, 0, 0, 0,
		},
		{
			"bulky tasks cannot share, whatever the sum of the room",
			hosts{node("a", pod("x", 6)), node("b", pod("y", 6)), node("c", pod("z", 6))}, plan.Unlimited, 0, 0, 0,
		},
	} {
		s := clustertest.State(t, "cpu", test.hosts...)
		made := searched(t, s, test.budget)
		asExpected := math.Abs(made.Saving-test.saving) < 1e-9 && math.Abs(made.Bound-test.bound) < 0.01
		if len(made.Moves) != test.moves || !asExpected {
			t.Errorf("%s: %q saves %v of at most %v; want %d moves, %v and %v",
				test.name, routes(s, made), made.Saving, made.Bound, test.moves, test.saving, test.bound)
		}
	}
}

func TestATaskGivesUpAHostThatItPrefersToOneThatNeedsIt(t *testing.T) {
	onB := clustertest.Select(clustertest.Hostname + "=b")
	prefers := &cluster.Constraints{PreferredHosts: []cluster.PreferredHosts{{Selector: onB, Weight: 100}}}
	notOnC := cluster.Selector{cluster.Require(clustertest.Hostname, cluster.NotIn, "c")}
	needs := &cluster.Constraints{HostSelector: notOnC}
	s := clustertest.State(t, "cpu",
		node("a", ruled(pod("x", 3), prefers), ruled(pod("y", 2), needs)),
		node("b", pinned(pod("p", 7))),
		node("c", pinned(pod("q", 6))))
	if got := routes(s, searched(t, s, plan.Unlimited)); got != "x>c y>b" {
		t.Errorf("got %q", got)
	}
}

func TestABrokenHardRuleIsMended(t *testing.T) {
	apart := &cluster.Constraints{
		Labels:       clustertest.Labels("app=web"),
		AntiAffinity: clustertest.Terms("web", clustertest.Hostname, 0),
	}
	tainted := func(effect cluster.Effect) cluster.Listing {
		host := node("a", pinned(pod("p", 1)), pod("x", 1))
		host.Restrictions = &cluster.Restrictions{Taints: []cluster.Taint{{Key: "k", Effect: effect}}}
		return host
	}
	onB := &cluster.Constraints{HostSelector: clustertest.Select(clustertest.Hostname + "=b")}
	for _, test := range []struct {
		name string
		host cluster.Listing
		want string
	}{
		{"anti-affinity", node("a", ruled(pinned(pod("p", 1)), apart), ruled(pod("x", 1), apart)), "x>b"},
		{"a selector", node("a", pinned(pod("p", 1)), ruled(pod("x", 1), onB)), "x>b"},
		{"a NoExecute taint", tainted(cluster.NoExecute), "x>b"},
		{"a NoSchedule taint is not broken by what already runs", tainted(cluster.NoSchedule), ""},
	} {
		s := clustertest.State(t, "cpu", test.host, node("b"))
		if got := routes(s, searched(t, s, plan.Unlimited)); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestATaskOnACardMovesToACardWithRoom(t *testing.T) {
	carded := func(id string, cards cluster.Cards, shares ...int64) cluster.Listing {
		host := clustertest.Host(id, cluster.Vector{8 * cluster.Unit, 2 * cluster.Unit})
		host.Cards = 2
		for i, share := range shares {
			running := cluster.Running{Task: task(fmt.Sprint(id, i), cluster.Unit, share), Cards: cards << i}
			host.Tasks = append(host.Tasks, running)
		}
		return host
	}
	for _, test := range []struct {
		name  string
		hosts hosts
		want  string
	}{
		{"to the second card", hosts{carded("a", 1, 500), carded("b", 1, 600, 500)}, "a0>b [2]"},
		{"the free shares are on two cards", hosts{carded("a", 1, 700), carded("b", 1, 600, 600)}, " []"},
		{"its own card is not known", hosts{carded("a", 0, 100), carded("b", 0, 100)}, " []"},
	} {
		s := clustertest.State(t, "cpu gpu", test.hosts...)
		made := searched(t, s, plan.Unlimited)
		if got := fmt.Sprint(routes(s, made), " ", made.Cards); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

// pricedFleet draws hosts of three kinds, and fills them to about a half with tasks of two resources.
func pricedFleet(random *rand.Rand, size, tasks int) hosts {
	kinds := []struct {
		cpu, memory int64
		price       float64
	}{{8, 16, 0.4}, {16, 16, 0.5}, {8, 32, 0.7}}
	fleet := make(hosts, size)
	free := make([]cluster.Vector, size)
	for i := range fleet {
		kind := kinds[random.IntN(len(kinds))]
		free[i] = cluster.Vector{kind.cpu, kind.memory}
		fleet[i] = priced(kind.price, clustertest.Host(fmt.Sprintf("h%02d", i), slices.Clone(free[i])))
	}
	for n := range tasks {
		t, i := task(fmt.Sprint("t", n), 1+random.Int64N(5), 1+random.Int64N(10)), random.IntN(size)
		if t.Request.Within(free[i]) {
			fleet[i].Tasks = append(fleet[i].Tasks, cluster.Running{Task: t})
			free[i] = cluster.Vector{free[i][0] - t.Request[0], free[i][1] - t.Request[1]}
		}
	}
	return fleet
}

// cheapest tries every host for each task in turn, and returns the least cost within so many moves.
func cheapest(s *cluster.State, goal *cost.Objective, tasks []plan.Move, moves int) float64 {
	if len(tasks) == 0 {
		return goal.Fleet(s)
	}
	least := math.Inf(1)
	for _, h := range s.Hosts() {
		left := moves
		if h != tasks[0].From {
			left--
		}
		if left >= 0 && tasks[0].Task.Request.Within(s.Free(h)) {
			mark := s.Mark()
			s.Apply(cluster.Start{Task: tasks[0].Task, Host: h})
			least = min(least, cheapest(s, goal, tasks[1:], left))
			s.Rewind(mark)
		}
	}
	return least
}

func optimalSaving(s *cluster.State, moves int) float64 {
	goal, emptied := cost.Of(s), s.Clone()
	var tasks []plan.Move
	for _, h := range s.Hosts() {
		for _, running := range s.Tasks(h) {
			tasks = append(tasks, plan.Move{Task: running.Task, From: h})
			emptied.Apply(cluster.Stop{Task: running.Task, Host: h})
		}
	}
	return goal.Fleet(s) - cheapest(emptied, goal, tasks, moves)
}

// The optimum need not have an order in which its moves fit, so a plan may at times fall short of it.
func TestSmallPlansAreOptimalAndTheBoundHolds(t *testing.T) {
	var saved, possible float64
	for seed := range uint64(seeds) {
		random := rand.New(rand.NewPCG(seed, 0))
		s := clustertest.State(t, "cpu memory", pricedFleet(random, 5, 8)...)
		moves := 1 + random.IntN(8)
		made, best := searched(t, s, moves), optimalSaving(s, moves)
		if made.Saving > best+1e-9 || made.Bound < best-1e-9 {
			t.Errorf("seed %d: it saves %v of at most %v, and the optimum is %v", seed, made.Saving, made.Bound, best)
		}
		saved += made.Saving
		possible += best
	}
	if saved < 0.99*possible || possible == 0 {
		t.Errorf("the plans save %v of %v", saved, possible)
	}
}

func TestASearchIsRepeatableAndLeavesNothingToDo(t *testing.T) {
	for seed := range uint64(5) {
		fleet := pricedFleet(rand.New(rand.NewPCG(seed, 1)), 20, 60)
		s := clustertest.State(t, "cpu memory", fleet...)
		made := searched(t, s, plan.Unlimited)

		reversed := clustertest.Listings(s)
		slices.Reverse(reversed)
		for _, host := range reversed {
			slices.Reverse(host.Tasks)
		}
		mirrored := clustertest.State(t, "cpu memory", reversed...)
		if routes(mirrored, searched(t, mirrored, plan.Unlimited)) != routes(s, made) {
			t.Errorf("seed %d: the plan depends on the order of hosts and tasks", seed)
		}
		after := carryOut(t, s, made)
		if again := searched(t, after, plan.Unlimited); len(again.Moves) > 0 || made.Saving == 0 {
			t.Errorf("seed %d: after saving %v, it still moves %s", seed, made.Saving, routes(after, again))
		}
	}
}

func TestLargeHostsThatRunOutOfPlacesForPodsAreNotKept(t *testing.T) {
	// A large host is a little cheaper by the core, but its 110 pods use only 44 of its 64 cores.
	// The 20,000 pods need 8,000 cores, and so the 1,000 small hosts at 8 each.
	const eachKind, podsOnEach, places, milliCores = 1000, 10, 110, 400
	var fleet hosts
	for i := range 2 * eachKind {
		cores, price := int64(8), 8.0
		if i < eachKind {
			cores, price = 64, 62
		}
		var running []*cluster.Task
		for j := range podsOnEach {
			running = append(running, task(fmt.Sprint(i, "-", j), milliCores, 4*milliCores, cluster.Unit))
		}
		capacity := cluster.Vector{cores * cluster.Unit, 4 * cores * cluster.Unit, places * cluster.Unit}
		fleet = append(fleet, priced(price, clustertest.Host(fmt.Sprint(i), capacity, running...)))
	}
	planner := plan.Searching(scorer(rand.New(rand.NewPCG(1, 2)).Float32)) // so that no policy's taste hides a fault
	made := planned(t, planner, clustertest.State(t, "cpu memory pods", fleet...), plan.Request{Limits: usual})
	if left := eachKind*(8+62) - made.Saving; left > 1.01*8000 {
		t.Errorf("the hosts that stay cost %v", left)
	}
}
