package apply

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/berth/berth/serve/kube/objects"
)

func TestAQueuedNodesMovesWaitForAllEarlierOnes(t *testing.T) {
	first, second := &move{service: "a", from: "x", to: "y"}, &move{service: "b", from: "queued", to: "z"}
	if got := due([]*move{first, second}, 2, "queued"); !slices.Equal(got, []*move{first}) {
		t.Errorf("got %v", got)
	}
	if got := due([]*move{second, first}, 1, "queued"); !slices.Equal(got, []*move{second}) {
		t.Errorf("a move that comes first must not wait for ever, and got %v", got)
	}
}

func TestWhichMovesAreDue(t *testing.T) {
	shared := []string{"shared"}
	// Each case has a move of the service a from x to y, and then one more.
	for name, c := range map[string]struct {
		first, second move
		window        int
		want          []int
	}{
		"two services go at once":          {second: move{service: "b", to: "z"}, window: 2, want: []int{0, 1}},
		"the window holds the second back": {second: move{service: "b", to: "z"}, window: 1, want: []int{0}},
		"a move under way fills the window": {
			first: move{stage: landed}, second: move{service: "b", to: "z"}, window: 1,
		},
		"a service waits until its replacement is ready": {
			first: move{stage: landed, gone: true}, second: move{service: "a", to: "z"}, window: 2,
		},
		"a service does not wait for its old pod to go": {
			first: move{stage: ready}, second: move{service: "a", to: "z"}, window: 1, want: []int{1},
		},
		"two services under one budget take turns": {
			first: move{budgets: shared}, second: move{service: "b", to: "z", budgets: shared}, window: 2,
			want: []int{0},
		},
		"a target expects one pod at a time": {
			first: move{stage: evicted}, second: move{service: "b", to: "y"}, window: 2,
		},
		"a target takes the next once the last has landed": {
			first: move{stage: landed}, second: move{service: "b", to: "y"}, window: 2, want: []int{1},
		},
		"room is not free while the old pod stops": {
			first: move{stage: ready}, second: move{service: "b", to: "x"}, window: 2,
		},
		"room is free once the old pod has gone": {
			first: move{stage: evicted, gone: true}, second: move{service: "b", to: "x"}, window: 2, want: []int{1},
		},
		"a move that failed its check out of turn waits for its turn": {
			first: move{stage: landed}, second: move{service: "b", to: "z", inTurn: true}, window: 2,
		},
		"an abandoned move holds nothing up": {
			first: move{abandoned: true}, second: move{service: "a", to: "x", inTurn: true}, window: 1, want: []int{1},
		},
		"a later move that is under way keeps its target": {
			second: move{service: "b", to: "y", stage: steered}, window: 2,
		},
	} {
		t.Run(name, func(t *testing.T) {
			c.first.service = "a"
			c.first.from = "x"
			c.first.to = "y"
			moves := []*move{&c.first, &c.second}
			var got []int
			for _, m := range due(moves, c.window) {
				got = append(got, slices.Index(moves, m))
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("the moves %v are due; want %v", got, c.want)
			}
		})
	}
}

func TestANodeIsCordonedOnlyAfterItsLastArrival(t *testing.T) {
	for _, c := range []struct {
		arrival, departure stage
		want               string
	}{
		{waiting, waiting, ""},
		{evicted, waiting, ""},
		{landed, waiting, objects.Draining},
		{ready, landed, objects.Draining},
		{ready, ready, objects.Freed},
	} {
		moves := []*move{{to: "n", stage: c.arrival}, {from: "n", stage: c.departure}}
		if got := stageOfNode(moves, "n"); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

// The random plans are for so many nodes, each with room for so many pods.
const testNodes, testRoom = 6, 3

// randomPlan returns moves that each fit at their turn, and the number of pods on each node before them.
func randomPlan(rng *rand.Rand) (moves []*move, before map[string]int) {
	const pods, services = 14, 7
	where, load := make([]string, pods), map[string]int{}
	for pod := range where {
		where[pod] = fmt.Sprint(pod % testNodes)
		load[where[pod]]++
	}
	before = maps.Clone(load)
	for range 60 {
		pod, to := rng.IntN(pods), fmt.Sprint(rng.IntN(testNodes))
		if load[to] == testRoom || to == where[pod] {
			continue
		}
		moves = append(moves, &move{from: where[pod], to: to, service: types.UID(fmt.Sprint(pod % services))})
		load[where[pod]]--
		load[to]++
		where[pod] = to
	}
	return moves, before
}

// happen lets one thing happen to a move: it goes a stage further, or its old pod goes.
func happen(rng *rand.Rand, m *move, load map[string]int) {
	switch {
	case m.stage >= evicted && !m.gone && rng.IntN(2) == 0:
		m.gone = true
		load[m.from]--
	case m.underWay():
		m.stage++
		if m.stage == landed {
			load[m.to]++
		}
	}
}

func TestEveryPlanEndsAndOverfillsNoNodeWhateverTheTiming(t *testing.T) {
	for seed := range uint64(200) {
		rng := rand.New(rand.NewPCG(seed, 0))
		moves, load := randomPlan(rng)
		for steps := 0; slices.ContainsFunc(moves, func(m *move) bool { return !m.finished() }); steps++ {
			for _, m := range due(moves, 1+rng.IntN(maxWindow)) {
				m.stage = admitted
			}
			m := moves[rng.IntN(len(moves))]
			happen(rng, m, load)
			sameService := func(o *move) bool { return o != m && o.underWay() && o.service == m.service }
			switch {
			case load[m.to] > testRoom:
				t.Fatalf("seed %d: node %s has %d pods", seed, m.to, load[m.to])
			case m.underWay() && slices.ContainsFunc(moves, sameService):
				t.Fatalf("seed %d: two pods of service %s move at once", seed, m.service)
			case steps > 100_000:
				t.Fatalf("seed %d: the plan has stalled", seed)
			}
		}
	}
}
