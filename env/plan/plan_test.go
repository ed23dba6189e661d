package plan_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/baselines"
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cluster/clustertest"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/plan"
)

type hosts = []cluster.Listing

var (
	task   = clustertest.Task
	priced = clustertest.Priced

	usual = plan.Limits{MaxMoves: plan.Unlimited, Overload: 0.9}
)

// node returns a host of ten cores.
func node(id string, running ...*cluster.Task) cluster.Listing {
	return clustertest.Host(id, cluster.Vector{10 * cluster.Unit}, running...)
}

// pod returns a task of so many cores.
func pod(id string, cores int64) *cluster.Task { return task(id, cores*cluster.Unit) }

func ruled(t *cluster.Task, c *cluster.Constraints) *cluster.Task {
	t.Constraints = c
	return t
}

func pinned(t *cluster.Task) *cluster.Task {
	t.Pin = "is a job"
	return t
}

func using(t *cluster.Task, cores int64) *cluster.Task {
	t.Usage = &cluster.Usage{Now: cluster.Vector{cores * cluster.Unit}}
	return t
}

func heuristic(name string) decide.Policy {
	b, _ := baselines.Find("consolidate", name)
	return b.New(1)
}

// planned returns a plan that has passed Verify.
func planned(t *testing.T, planner plan.Planner, s *cluster.State, request plan.Request) *plan.Plan {
	t.Helper()
	made, err := planner.Plan(t.Context(), s, request)
	if err != nil {
		t.Fatal(err)
	}
	if err := plan.Verify(t.Context(), s, made.Moves, request.Limits); err != nil {
		t.Fatal(err)
	}
	return made
}

// routes gives each move as "task>host".
func routes(s *cluster.State, made *plan.Plan) string {
	var all []string
	for _, m := range made.Moves {
		all = append(all, m.Task.ID+">"+s.Host(m.To).ID)
	}
	return strings.Join(all, " ")
}

func TestMovesByHand(t *testing.T) {
	limited := func(change func(*plan.Limits)) plan.Limits {
		limits := usual
		change(&limits)
		return limits
	}
	two := hosts{node("a", pod("x", 2)), node("b", pod("y", 7))}
	// No host has room for a task of 4 until the task of 1 has made way.
	scattered := hosts{
		node("a", pod("x", 4)), node("b", pinned(pod("p", 6)), pod("y", 1)), node("c", pinned(pod("q", 8))),
	}
	for _, test := range []struct {
		name   string
		hosts  hosts
		limits plan.Limits
		want   string
	}{
		{"the emptier host is freed", two, usual, "x>b"},
		{"no moves are allowed", two, limited(func(l *plan.Limits) { l.MaxMoves = 0 }), ""},
		{"just enough headroom", two, limited(func(l *plan.Limits) { l.Headroom = 0.1 }), "x>b"},
		{"too little headroom", two, limited(func(l *plan.Limits) { l.Headroom = 0.11 }), ""},
		{"it saves the idle 100 W", two, limited(func(l *plan.Limits) { l.MinGainWatts = 99 }), "x>b"},
		{"and no more", two, limited(func(l *plan.Limits) { l.MinGainWatts = 101 }), ""},
		{"a drain", two, limited(func(l *plan.Limits) { l.Drain = []cluster.HostIndex{1} }), "y>a"},
		{
			"a drain starts an empty host", hosts{node("a", pod("x", 2)), node("b")},
			limited(func(l *plan.Limits) { l.Drain = []cluster.HostIndex{0} }), "x>b",
		},
		{"a pinned task's host is filled", hosts{node("a", pinned(pod("x", 2))), node("b", pod("y", 7))}, usual, "y>a"},
		{"room is made", scattered, usual, "y>c x>b"},
		{"unless the budget has one move for both", scattered, limited(func(l *plan.Limits) { l.MaxMoves = 1 }), ""},
		{"or moves must be direct", scattered, limited(func(l *plan.Limits) { l.Direct = true }), ""},
		{
			"measured use leaves no room", hosts{node("a", using(pod("x", 1), 5)), node("b", using(pod("y", 1), 5))},
			usual, "",
		},
		{
			"an overload is relieved", hosts{node("a", using(pod("x", 1), 4), using(pod("y", 1), 6)), node("b")},
			usual, "y>b",
		},
	} {
		s := clustertest.State(t, "cpu", test.hosts...)
		made := planned(t, plan.For(heuristic("mean-headroom")), s, plan.Request{Limits: test.limits})
		if got := routes(s, made); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestPricesDecideWhichHostIsFreed(t *testing.T) {
	for _, test := range []struct {
		name   string
		hosts  hosts
		want   string
		saving float64
	}{
		{"the first is dearer", hosts{priced(3, node("a", pod("x", 4))), priced(1, node("b", pod("y", 4)))}, "x>b", 3},
		{"the second is dearer", hosts{priced(1, node("a", pod("x", 4))), priced(3, node("b", pod("y", 4)))}, "y>a", 3},
		{"the dearer is fuller", hosts{priced(1, node("a", pod("x", 1))), priced(3, node("b", pod("y", 8)))}, "y>a", 3},
		{"equal prices", hosts{priced(2, node("a", pod("x", 1))), priced(2, node("b", pod("y", 8)))}, "x>b", 2},
		{"no prices: one average host", hosts{node("a", pod("x", 1)), node("b", pod("y", 8))}, "x>b", 1},
	} {
		s := clustertest.State(t, "cpu", test.hosts...)
		made := planned(t, plan.For(heuristic("mean-headroom")), s, plan.Request{Limits: usual})
		if got := routes(s, made); got != test.want || math.Abs(made.Saving-test.saving) > 1e-9 {
			t.Errorf("%s: got %q, which saves %v; want %q and %v", test.name, got, made.Saving, test.want, test.saving)
		}
	}
}

func TestAPlanSaysWhyAHostStays(t *testing.T) {
	web := &cluster.Constraints{Service: "web"}
	db := &cluster.Constraints{Labels: clustertest.Labels("app=db")}
	avoidsDB := &cluster.Constraints{AntiAffinity: clustertest.Terms("db", clustertest.Hostname, 0)}
	unlisted := node("a")
	unlisted.Unlisted = cluster.Vector{1}
	for want, test := range map[string]struct {
		first cluster.Listing
		other *cluster.Constraints
	}{
		`task "x" is a job (1 of its 2 tasks cannot move)`: {
			node("a", pinned(pod("x", 1)), pod("y", 1)), nil,
		},
		"load that is not listed cannot be moved":                         {unlisted, nil},
		"its tasks request 6 cpu, and the other hosts in use have 5 free": {node("a", pod("x", 6)), nil},
		`on "b", a soft rule or the spread floor would be less well met`:  {node("a", ruled(pod("x", 1), web)), web},
		"has 1 of the tasks that it must avoid": {
			node("a", ruled(pod("x", 1), avoidsDB)), db,
		},
	} {
		s := clustertest.State(t, "cpu", test.first, node("b", ruled(pinned(pod("p", 5)), test.other)))
		made := planned(t, plan.For(heuristic("mean-headroom")), s, plan.Request{Limits: usual, Explain: true})
		if got := made.Stays[0]; len(made.Moves) > 0 || !strings.Contains(got, want) {
			t.Errorf("got %q after %d moves, want %q", got, len(made.Moves), want)
		}
	}
}

func TestArrivalsAreStartedOutsideTheMoveBudget(t *testing.T) {
	s := clustertest.State(t, "cpu", node("a", pod("x", 6)), node("b"))
	request := plan.Request{Arrivals: []*cluster.Task{pod("huge", 11), pod("small", 4), pod("large", 7)}}
	made := planned(t, plan.For(heuristic("mean-headroom")), s, request)
	if got := routes(s, made); got != "large>b small>a" || !slices.Equal(made.Started, []cluster.HostIndex{1}) {
		t.Errorf("got %q, which starts the hosts %v", got, made.Started)
	}
}

func TestVerifyNamesTheFirstMoveThatIsNotAllowed(t *testing.T) {
	const a, b, c = 0, 1, 2
	web := &cluster.Constraints{Service: "web"}
	s := clustertest.State(t, "cpu",
		node("a", pod("x", 3), pinned(pod("job", 1)), ruled(pod("web-1", 1), web)),
		node("b", pod("y", 7), ruled(pod("web-2", 1), web)),
		node("c", pod("db-1", 1), pod("db-2", 1)))
	before := clustertest.Describe(s)
	move := func(id string, from, to cluster.HostIndex) plan.Move {
		return plan.Move{Task: pod(id, 9), From: from, To: to} // only an arrival is taken at its word
	}
	for want, moves := range map[string][]plan.Move{
		"<nil>": {move("y", b, c), move("x", a, b)},
		`move 0, of task "x" to host "b": needs 3 cpu, and 8 of 10 is used`:       {move("x", a, b), move("y", b, c)},
		`move 1: task "x" is not on host "a"`:                                     {move("x", a, c), move("x", a, c)},
		`move 0, of task "job" to host "c": the task is a job`:                    {move("job", a, c)},
		`move 0, of task "web-1" to host "b": a soft rule would be less well met`: {move("web-1", a, b)},
		`move 2, of task "x" to host "c": the move budget is spent`: {
			move("x", a, c), move("x", c, a), move("x", a, c),
		},
		`move 0, of task "new" to host "c": needs 9 cpu, and 2 of 10 is used`: {move("new", cluster.NoHost, c)},
	} {
		if got := fmt.Sprint(plan.Verify(t.Context(), s, moves, plan.Limits{MaxMoves: 2})); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		clustertest.Describe(s).MustEqual(t, before, "after "+want)
	}
}

// scorer is a policy that takes each score from a function.
type scorer func() float32

func (scorer) Name() string { return "scorer" }

func (next scorer) Score(_ context.Context, _ *decide.Decision, scores []float32) error {
	for i := range scores {
		scores[i] = next()
	}
	return nil
}

type assigner struct{ scorer }

func (assigner) AssignsAll() {}

func TestATaskWhoseFirstHostHasFilledTakesItsNext(t *testing.T) {
	s := clustertest.State(t, "cpu", node("a"), node("b"), node("c"))
	score := float32(0)
	earlierIsBetter := assigner{func() float32 {
		score--
		return score
	}}
	request := plan.Request{Arrivals: []*cluster.Task{pod("x", 6), pod("y", 6), pod("z", 4)}}
	if got := routes(s, planned(t, plan.For(earlierIsBetter), s, request)); got != "x>a y>b z>a" {
		t.Errorf("got %q", got)
	}
}

func TestAFaultGivesNoPlan(t *testing.T) {
	s := clustertest.State(t, "cpu", node("a", pod("x", 1)), node("b", pod("y", 1)))
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	hostile := scorer(func() float32 { return float32(math.NaN()) })
	for _, policy := range []decide.Policy{hostile, assigner{hostile}} {
		for want, ctx := range map[error]context.Context{decide.ErrScore: t.Context(), context.Canceled: cancelled} {
			made, err := plan.For(policy).Plan(ctx, s, plan.Request{Limits: usual})
			if made != nil || !errors.Is(err, want) {
				t.Errorf("%T: got %v, %v; want %v", policy, made, err, want)
			}
		}
	}
}

func TestEachSmallPoolOfALargeFleetIsPacked(t *testing.T) {
	const pools, hostsOfPool = 200, 5
	var fleet hosts
	for p := range pools {
		label := fmt.Sprint("pool=", p)
		keptThere := &cluster.Constraints{HostSelector: clustertest.Select(label)}
		for i := range hostsOfPool {
			id := fmt.Sprint(i, "-", p) // so that a pool's hosts lie far apart
			host := node(id, ruled(pod(id, 2), keptThere))
			host.Labels = clustertest.Labels(label)
			fleet = append(fleet, host)
		}
	}
	s := clustertest.State(t, "cpu", fleet...)
	made := planned(t, plan.For(heuristic("mean-headroom")), s, plan.Request{Limits: usual})
	if len(made.Freed) != pools*(hostsOfPool-1) {
		t.Errorf("%d hosts are freed", len(made.Freed))
	}
}

func TestTasksThatEveryHostRefusesKeepNoOtherHostOn(t *testing.T) {
	const guarded, plain = 400, 50
	onePerHost := &cluster.Constraints{MaxPerHost: 1}
	var fleet hosts
	for i := range guarded {
		agent := ruled(pod(fmt.Sprint("agent-", i), 1), onePerHost)
		agent.Workload = "agent"
		fleet = append(fleet, node(fmt.Sprint("guarded-", i), agent))
	}
	for i := range plain { // too full for an agent
		fleet = append(fleet, node(fmt.Sprint("plain-", i), pod(fmt.Sprint("a-", i), 5), pod(fmt.Sprint("b-", i), 5)))
	}
	s := clustertest.State(t, "cpu", fleet...)
	made := planned(t, plan.Searching(heuristic("mean-headroom")), s, plan.Request{Limits: usual, Explain: true})
	if len(made.Freed) != plain {
		t.Errorf("%d hosts are freed", len(made.Freed))
	}
	if why := made.Stays[s.Find("guarded-7")]; !strings.Contains(why, `"agent-7" [1 cpu] among up to 256`) {
		t.Errorf("it stays because %s", why)
	}
}

// countdown is a context that ends once it has been asked so many times.
type countdown struct {
	context.Context
	left int
}

func (c *countdown) Err() error {
	c.left--
	if c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestAPlanThatIsStoppedAtAnyPointLeavesNoTrace(t *testing.T) {
	s := clustertest.NewRandom(3).State(t, 30, 120)
	before := clustertest.Describe(s)
	for looks := 0; ; looks += 1 + looks/4 {
		ctx := &countdown{t.Context(), looks}
		made, err := plan.Searching(heuristic("mean-headroom")).Plan(ctx, s, plan.Request{Limits: usual})
		clustertest.Describe(s).MustEqual(t, before, fmt.Sprint("after ", looks))
		if ctx.left >= 0 && err == nil {
			return
		}
		if made != nil || !errors.Is(err, context.Canceled) {
			t.Fatalf("after %d looks at the context: %v, %v", looks, made, err)
		}
	}
}
