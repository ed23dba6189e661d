package plan_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cluster/clustertest"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/plan"
)

// patient empties any host whose moves pay within so many hours, the quickest first. It takes the first target.
type patient float64

func (patient) Name() string { return "patient" }
func (patient) Trades() bool { return true }

func (hours patient) Score(_ context.Context, d *decide.Decision, scores []float32) error {
	clear(scores)
	for i, trade := range d.Trades {
		scores[i] = float32(float64(hours) - trade.PaybackSeconds/3600)
	}
	return nil
}

func paying(costHours float64) plan.Request {
	request := plan.Request{Limits: usual, Explain: true}
	request.MoveCostHours = costHours
	return request
}

func TestOnlyMovesThatPayAreMade(t *testing.T) {
	twoAndThree := hosts{node("a", pod("a0", 1), pod("a1", 1)), node("b", pod("b0", 1), pod("b1", 1), pod("b2", 1))}
	// The average host costs 2. A move of an hour takes 2 hours to pay on a, and 2/3 on b.
	cheapAndDear := hosts{priced(1, node("a", pod("a0", 1))), priced(3, node("b", pod("b0", 1)))}
	// The average host costs 3, and replacing a saves 2.
	spare := hosts{priced(4, node("a", pod("a0", 9))), priced(2, node("b"))}
	// No host has room for a0 until b1 has gone to c.
	scattered := hosts{
		node("a", pod("a0", 4)), node("b", pinned(pod("b0", 6)), pod("b1", 2)), node("c", pinned(pod("c0", 8))),
	}
	for name, test := range map[string]struct {
		hosts    hosts
		patience patient
		moves    string
	}{
		"two moves take two hours":         {twoAndThree, 1.9, ""},
		"the host with fewer tasks goes":   {twoAndThree, 3.1, "a0>b a1>b"},
		"the dear host pays sooner":        {cheapAndDear, 0.7, "b0>a"},
		"even the dear host is too slow":   {cheapAndDear, 0.6, ""},
		"a cheaper empty host takes over":  {spare, 1.6, "a0>b"},
		"only the difference is saved":     {spare, 1.4, ""},
		"room is made":                     {scattered, 2.1, "b1>c a0>b"},
		"the move that makes room is paid": {scattered, 1.9, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := clustertest.State(t, "cpu", test.hosts...)
			if got := routes(s, planned(t, plan.Paying(test.patience), s, paying(1))); got != test.moves {
				t.Errorf("the moves are %q, want %q", got, test.moves)
			}
		})
	}
}

func TestAHostThatIsNotWorthEmptyingSaysWhy(t *testing.T) {
	s := clustertest.State(t, "cpu", node("a", pod("a0", 1), pod("a1", 1)), node("b", pod("b0", 1)))
	why := planned(t, plan.Paying(patient(1)), s, paying(4)).Stays[s.Find("a")]
	if !strings.Contains(why, "would take 8 hours to pay") {
		t.Errorf("a stays because %s", why)
	}
}

func TestADrainThatWasAskedForIsMadeAtAnyCost(t *testing.T) {
	s := clustertest.State(t, "cpu", node("a", pod("a0", 1)), node("b", pod("b0", 1)))
	request := paying(1000)
	request.Drain = []cluster.HostIndex{s.Find("b")}
	if got := routes(s, planned(t, plan.Paying(patient(1)), s, request)); got != "b0>a" {
		t.Errorf("the moves are %q", got)
	}
}

func TestAPayingPlanReachesEveryPartOfALargeFleetWithinItsBudget(t *testing.T) {
	var fleet hosts
	for i := range 500 {
		fleet = append(fleet, node(fmt.Sprint("h", i), pod(fmt.Sprint("t", i), 5)))
	}
	for budget, want := range map[int]int{plan.Unlimited: 250, 70: 70} {
		request := paying(1)
		request.MaxMoves = budget
		made := planned(t, plan.Paying(patient(1.5)), clustertest.State(t, "cpu", slices.Clone(fleet)...), request)
		if len(made.Freed) != want || len(made.Moves) != want {
			t.Errorf("%d moves freed %d hosts, want %d of each", len(made.Moves), len(made.Freed), want)
		}
	}
}
