package decide_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cluster/clustertest"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
	"github.com/berth/berth/env/rules"
)

type (
	vector = cluster.Vector
	tasks  = []*cluster.Task
)

var (
	newState = clustertest.State
	host     = clustertest.Host
	task     = clustertest.Task
)

// constant gives every action the same score.
type constant float64

func (constant) Name() string { return "constant" }

func (c constant) Score(_ context.Context, _ *decide.Decision, scores []float32) error {
	for i := range scores {
		scores[i] = float32(c)
	}
	return nil
}

// network scores each row by a function of its number.
type network func(row int) float32

func (n network) Run(_ *feature.Matrix, scores []float32) error {
	for row := range scores {
		scores[row] = n(row)
	}
	return nil
}

var (
	firstRow = decide.NewModel("first", feature.PackV1, network(func(row int) float32 { return -float32(row) }))
	lastRow  = network(func(row int) float32 { return float32(row) })
)

type wrapped struct{ decide.Policy }

func (w wrapped) Unwrap() decide.Policy { return w.Policy }

func packer(policy decide.Policy) *decide.Placer {
	return &decide.Placer{Rules: rules.Pack.Placing, Policy: policy}
}

// hostsOf gives each task's host in the order of the tasks, with "-" for none.
func hostsOf(t *testing.T, s *cluster.State, outcomes []decide.Outcome, err error) string {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	ids := slices.Repeat([]string{"-"}, len(outcomes))
	for _, o := range outcomes {
		if o.Placed() {
			ids[o.Index] = s.Host(o.Host).ID
		}
	}
	return strings.Join(ids, " ")
}

func TestHostileScoresNeverPickAnInfeasibleHost(t *testing.T) {
	for _, score := range []float64{0, math.NaN(), math.Inf(1), math.Inf(-1)} {
		s := newState(t, "cpu", host("c", vector{3}), host("b", vector{5}), host("a", vector{0}))
		// The first task fits only b, so it is placed before the policy is first asked.
		outcomes, err := packer(constant(score)).Batch(t.Context(), s, tasks{task("", 4), task("", 1), task("", 1)})
		if s.Active() != 0 {
			t.Errorf("score %v: the batch changed the state", score)
		}
		if score != 0 {
			if !errors.Is(err, decide.ErrScore) {
				t.Errorf("score %v: got %v, %v; want ErrScore", score, outcomes, err)
			}
		} else if got := hostsOf(t, s, outcomes, err); got != "b b c" {
			t.Errorf("tied scores put the tasks on %s, want b b c", got)
		}
	}
}

func twoActions(t *testing.T) *decide.Decision {
	d := new(decide.Decision)
	d.Reset(newState(t, "cpu", host("a", vector{1}), host("b", vector{1})))
	d.Offer(cluster.Place, task("", 1), 0)
	d.Offer(cluster.Place, task("", 1), 1)
	return d
}

func TestAnotherPolicyCanScoreAfterOneHasFailed(t *testing.T) {
	d := twoActions(t)
	if _, err := d.Scores(t.Context(), constant(math.NaN())); !errors.Is(err, decide.ErrScore) {
		t.Fatalf("got %v, want ErrScore", err)
	}
	if scores, err := d.Scores(t.Context(), constant(7)); err != nil || !slices.Equal(scores, []float32{7, 7}) {
		t.Errorf("got %v, %v; want the second policy's scores", scores, err)
	}
}

func TestASecondOpinionLeavesTheScores(t *testing.T) {
	d := twoActions(t)
	first, _ := d.Choose(t.Context(), firstRow)
	second, _ := d.Second(t.Context(), decide.NewModel("last", feature.PackV1, lastRow))
	scores, err := d.Scores(t.Context(), firstRow)
	if first.Host != 0 || second.Host != 1 || err != nil || !slices.Equal(scores, []float32{0, -1}) {
		t.Errorf("got the hosts %d and %d, and then the scores %v, %v", first.Host, second.Host, scores, err)
	}
}

func TestAPanicInAPolicyLeavesTheStateAsItWas(t *testing.T) {
	s := newState(t, "cpu", host("a", vector{2}), host("b", vector{5}))
	defer func() {
		if recover() == nil || s.Active() != 0 {
			t.Errorf("%d hosts are in use, want a panic and none", s.Active())
		}
	}()
	broken := decide.NewModel("broken", feature.PackV1, network(func(int) float32 { panic("broken") }))
	_, _ = packer(broken).Batch(t.Context(), s, tasks{task("", 4), task("", 1)})
}

func TestSoftRulesAndTheFloorNarrowWhatAModelRanks(t *testing.T) {
	west := []cluster.PreferredHosts{{Selector: clustertest.Select(clustertest.Zone + "=west"), Weight: 1}}
	for name, test := range map[string]struct {
		rules cluster.Constraints
		want  string
	}{
		"no rules":         {cluster.Constraints{}, "a a a a"},
		"the floor":        {cluster.Constraints{Service: "web"}, "a c a b"},
		"a floor of hosts": {cluster.Constraints{Service: "web", Floor: cluster.FloorHosts}, "a b a b"},
		"a preference":     {cluster.Constraints{PreferredHosts: west}, "c c c c"},
		"both":             {cluster.Constraints{Service: "web", PreferredHosts: west}, "c a c a"},
	} {
		s := newState(t, "cpu", clustertest.InZone("east", host("a", vector{9})),
			clustertest.InZone("east", host("b", vector{9})), clustertest.InZone("west", host("c", vector{9})))
		replica := func() *cluster.Task { return clustertest.Constrained("", &test.rules, 1) }
		outcomes, err := packer(firstRow).Batch(t.Context(), s, tasks{replica(), replica(), replica(), replica()})
		if got := hostsOf(t, s, outcomes, err); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestOnlyHostsOnOfferAreChosen(t *testing.T) {
	s := newState(t, "cpu", host("a", vector{1}), host("b", vector{1}))
	placer := packer(firstRow)
	placer.Among = cluster.NewHostSet(s)
	placer.Among.Add(s.Find("b"))
	outcomes, err := placer.Batch(t.Context(), s, tasks{task("", 1), task("", 1)})
	if got := hostsOf(t, s, outcomes, err); got != "b -" {
		t.Errorf("got %s, want b -", got)
	}
}

func TestAFlatModelSeesEveryHostOfItsOwnFleetSize(t *testing.T) {
	s := newState(t, "cpu", host("a", vector{1}), host("b", vector{1}), host("c", vector{0}))
	flat := func(hosts int) *decide.Placer {
		return packer(wrapped{decide.NewModel("flat", feature.ACTS(hosts), lastRow)})
	}
	if o, err := flat(3).Choose(t.Context(), s, task("", 1)); err != nil || o.Host != s.Find("b") {
		t.Errorf("got %+v, %v; want the last host that fits", o, err)
	}
	if _, err := flat(4).Choose(t.Context(), s, task("", 1)); !errors.Is(err, decide.ErrUnsuited) {
		t.Errorf("got %v, want ErrUnsuited", err)
	}
}

func TestATaskThatIsPassedOverHasALastTurn(t *testing.T) {
	// The last row is Wait if that is on offer, so each task is passed over once, unless no other is left to wait.
	s := newState(t, "cpu", host("a", cluster.Vector{10}))
	batch := tasks{task("x", 6), task("y", 6), task("z", 4)}
	for i := range batch {
		batch[i].Lifetime = cluster.Lasting(1)
	}
	watched := 0
	placer := decide.Placer{Rules: rules.Colocate.Placing, Policy: decide.NewModel("last", feature.ColocateV2, lastRow)}
	placer.Watch = func(*decide.Decision, decide.Outcome) error {
		watched++
		return nil
	}
	outcomes, err := placer.Batch(t.Context(), s, batch)
	// The order is z, y, x, and then again z, y, x.
	if got := hostsOf(t, s, outcomes, err); got != "- a a" || watched != len(batch) {
		t.Errorf("got %q, and %d outcomes were watched", got, watched)
	}
}

func TestALongBatchEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	s := newState(t, "cpu", host("a", vector{1000}))
	_, err := packer(firstRow).Batch(ctx, s, slices.Repeat(tasks{task("", 1)}, 200))
	if !errors.Is(err, context.Canceled) || s.Active() != 0 {
		t.Errorf("got %v with %d hosts in use", err, s.Active())
	}
}

func TestOnlyAModelSearchesForABetterOrder(t *testing.T) {
	s := newState(t, "cpu", host("a", vector{10}), host("b", vector{10}), host("c", vector{10}))
	batch := tasks{task("", 3), task("", 3), task("", 7), task("", 7)}
	for name, test := range map[string]struct {
		policy decide.Policy
		want   string
	}{
		"a heuristic":     {constant(0), "a a b c"},
		"a model":         {firstRow, "a b a b"}, // the largest go first
		"a wrapped model": {wrapped{firstRow}, "a b a b"},
	} {
		placer, watched := packer(test.policy), make([]decide.Outcome, len(batch))
		placer.Watch = func(_ *decide.Decision, o decide.Outcome) error {
			watched[o.Index] = o
			return nil
		}
		outcomes, err := placer.Search(t.Context(), s, batch)
		if got, seen := hostsOf(t, s, outcomes, err), hostsOf(t, s, watched, nil); got != test.want || seen != got {
			t.Errorf("%s: got %s and showed %s, want %s", name, got, seen, test.want)
		}
	}
}

// play starts the outcomes on a copy of s, each of which must be feasible at its turn.
func play(t *testing.T, s *cluster.State, outcomes []decide.Outcome) (placed map[int]bool, hostsInUse int) {
	t.Helper()
	s, placed = s.Clone(), map[int]bool{}
	for _, o := range outcomes {
		if !o.Placed() {
			continue
		}
		if why := s.Filter(o.Task).Why(o.Host); why != "" {
			t.Fatalf("%s was put on %s, although %s", o.Task.ID, s.Host(o.Host).ID, why)
		}
		s.Apply(cluster.Start{Task: o.Task, Host: o.Host, Cards: o.Cards})
		placed[o.Index] = true
	}
	return placed, s.Active()
}

func TestASearchIsFeasibleAndNeverWorseThanTheGivenOrder(t *testing.T) {
	for seed := range uint64(60) {
		random := clustertest.NewRandom(seed)
		s := random.State(t, 8, 6)
		before, batch := clustertest.Describe(s), make(tasks, 16)
		for i := range batch {
			batch[i] = random.Task()
		}
		plain, plainErr := packer(firstRow).Batch(t.Context(), s, batch)
		searched, err := packer(firstRow).Search(t.Context(), s, batch)
		if err := errors.Join(plainErr, err); err != nil {
			t.Fatal(err)
		}
		clustertest.Describe(s).MustEqual(t, before, "after a search")
		plainPlaced, plainHosts := play(t, s, plain)
		placed, hosts := play(t, s, searched)
		for index := range plainPlaced {
			if !placed[index] {
				t.Errorf("seed %d: the search left out task %d", seed, index)
			}
		}
		if len(placed) == len(plainPlaced) && hosts > plainHosts {
			t.Errorf("seed %d: the search uses %d hosts, and the given order %d", seed, hosts, plainHosts)
		}
	}
}
