package cluster_test

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cluster/clustertest"
)

func TestPowerInterpolates(t *testing.T) {
	curve := cluster.Power{50, 90, 100}
	for load, want := range map[float64]float64{0: 50, 0.25: 70, 0.75: 95, 1: 100, 1.5: 100} {
		if got := curve.Watts(load); got != want {
			t.Errorf("at load %v: %v W, want %v", load, got, want)
		}
	}
}

func TestFreeForFollowsTheForecastAndTheEnds(t *testing.T) {
	listing := host("a", vector{10}, &cluster.Task{Request: vector{3}, Lifetime: cluster.Lasting(15)})
	listing.Online = &cluster.Forecast{StepSeconds: 10, Steps: []vector{{2}, {5}, {7}, {9}}}
	s := newState(t, "cpu", listing)
	// Free in each step: 10-2-3, 10-5-3, then without the task 10-7 and 10-9.
	for seconds, want := range map[float64]int64{0: 5, 10: 5, 11: 2, 30: 2, 31: 1, 1e9: 1} {
		if got := s.FreeFor(0, seconds)[0]; got != want {
			t.Errorf("for %v s: %d free, want %d", seconds, got, want)
		}
	}
}

func TestCPUUseSumsTheHistories(t *testing.T) {
	history := cluster.NewHistory([]float32{1, 2, 3, 4, 5, 6, 7, 8, 9, 10})
	rising := &cluster.Task{Request: vector{0}, Usage: &cluster.Usage{History: history}}
	s := newState(t, "cpu", host("a", vector{100}, rising, task("steady", 20)))
	s.Measure(nil)
	// The task with no history counts as a steady 20. The other's variance is (10² - 1)/12.
	got, want := s.CPUUse(0, nil), cluster.CPUUse{Now: 0.30, Mean: 0.255, Trend: 0.31, Variance: 8.25e-4}
	gaps := []float32{got.Now - want.Now, got.Mean - want.Mean, got.Trend - want.Trend, got.Variance - want.Variance}
	for i, gap := range gaps {
		if math.Abs(float64(gap)) > 1e-6 {
			t.Errorf("figure %d: got %+v, want %+v", i, got, want)
		}
	}
}

func TestMeasureSharesAHostsUseByRequest(t *testing.T) {
	listing := host("a", vector{100}, task("small", 10), task("large", 30))
	listing.Usage = vector{80}
	s := newState(t, "cpu", listing)
	s.Measure(nil)
	small, large := s.Tasks(0)[0].Use()[0], s.Tasks(0)[1].Use()[0]
	if small != 20 || large != 60 || s.Load(0) != 0.8 { // 80 × 10/40 and 80 × 30/40
		t.Errorf("the tasks use %d and %d, and the load is %v; want 20, 60 and 0.8", small, large, s.Load(0))
	}
}

func TestARepeatedHostIsRefused(t *testing.T) {
	_, err := cluster.NewState(nil, []cluster.Host{{ID: "a"}, {ID: "b"}, {ID: "a"}})
	if want := `hosts[2].id: "a" is repeated`; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestAMovedTaskKeepsItsEnd(t *testing.T) {
	timed := &cluster.Task{Request: vector{1}, Lifetime: cluster.Lasting(100)}
	s := newState(t, "cpu", node("a", ""), node("b", ""))
	s.Now = 10
	s.Apply(cluster.Start{Task: timed, Host: 0})
	s.Now = 50
	s.Apply(cluster.Move{Task: timed, From: 0, To: 1})
	if s.LastEnd(0).Known || s.LastEnd(1) != cluster.Some(110) {
		t.Errorf("the hosts end at %v and %v, want never and 110", s.LastEnd(0), s.LastEnd(1))
	}
}

func TestTotalsDoNotOverflow(t *testing.T) {
	const most = cluster.MaxAmount
	full := func(id string) cluster.Listing { return host(id, vector{most}, task("", most)) }
	if got := newState(t, "disk", full("a"), full("b"), full("c")).TotalUsed(0); got != 3*most {
		t.Errorf("got %v, want %v", got, float64(3*most))
	}
}

func TestDaemonsDoNotKeepAHostInUse(t *testing.T) {
	s := newState(t, "cpu", withDaemon(node("a", ""), app("logs", constraints{})))
	if !s.Empty(0) || s.Active() != 0 {
		t.Errorf("%d hosts are in use, want none", s.Active())
	}
}

func TestAHostCanLoseACardThatIsHeld(t *testing.T) {
	s := newState(t, "cpu gpu", carded("a", 0, 500))
	s.Apply(cluster.SetHost{At: 0, Host: carded("a", 0).Host})
	s.Apply(cluster.Stop{Task: s.Tasks(0)[0].Task, Host: 0})
	if !slices.Equal(s.CardUse(0), []int64{0}) || !slices.Equal(s.Free(0), vector{100, 1000}) {
		t.Errorf("the cards have %v in use and %v is free, want an empty host of one card", s.CardUse(0), s.Free(0))
	}
}

func TestRewindCallsBackInReverseAndPastACommit(t *testing.T) {
	s := newState(t, "cpu", node("a", ""))
	var calls string
	outer := s.Mark()
	s.OnRewind(func() { calls += "first" })
	inner := s.Mark()
	s.OnRewind(func() { calls += "second " })
	s.Commit(inner)
	s.Rewind(outer)
	if calls != "second first" {
		t.Errorf("got %q", calls)
	}
}

func TestTypicalShapesCoverMostTasks(t *testing.T) {
	var census cluster.Census
	census.Count(8, 1000, 72)
	census.Count(4, 500, 24)
	census.Count(1, 0, 4) // the others cover 96%
	want := []cluster.TaskShape{{CPU: 4, GPU: 500, Share: 0.25}, {CPU: 8, GPU: 1000, Share: 0.75}}
	if got := census.Typical(10); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAShareIsOfferedEachDifferentlyUsedCard(t *testing.T) {
	s := newState(t, "cpu gpu", carded("a", 0, 300, 900, 300, 500))
	var cards []uint8
	for _, a := range s.Filter(task("", 1, 400)).Candidates(nil, true) {
		cards = append(cards, a.Card)
	}
	if want := []uint8{5, 2, 1}; !slices.Equal(cards, want) { // 500, 300 and 0 in use; 900 has no room
		t.Errorf("got the cards %v, want %v", cards, want)
	}
}

func TestOnlyEmptyHostsThatAreAlikeToTheTaskAreMerged(t *testing.T) {
	s := newState(t, "cpu",
		tainted(node("a", "east"), cluster.Taint{Key: "spot", Effect: cluster.NoSchedule}),
		node("b", "east"), node("c", "east"), node("d", "west"), node("e", "west"),
		clustertest.Priced(1, node("f", "west")), clustertest.Priced(2, node("g", "west")))
	for name, test := range map[string]struct {
		rules *constraints
		want  string
	}{
		"a tainted host stands for no other": {nil, "b f g"},
		"nor does one outside a selector":    {&constraints{HostSelector: selector(zone + "=west")}, "d f g"},
		"nor one that is less preferred": {
			&constraints{PreferredHosts: []cluster.PreferredHosts{preferring("west", 1)}}, "d f g",
		},
	} {
		if got := clustertest.IDs(s, s.Filter(pod(test.rules)).Candidates(nil, true)); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
