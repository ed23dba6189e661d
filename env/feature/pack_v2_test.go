package feature

import (
	"strconv"
	"testing"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cluster/clustertest"
)

// octave returns the seconds whose logTime is a whole number.
func octave(power int) float64 { return float64(int(1)<<power) - minute }

func aged(seconds float64, t *cluster.Task) *cluster.Task {
	t.Born = cluster.Some(-seconds)
	return t
}

func TestPackV2PlacesByHand(t *testing.T) {
	running := aged(octave(8), clustertest.Lasting("", octave(10), 4, 8))
	s := newState(t, "cpu memory", host("a", vector{16, 16}, running), host("b", vector{16, 16}))
	in := placing(s, clustertest.Lasting("", octave(12), 4, 4))
	in.RunsFull = true
	e := encode(t, PackV2, in)
	// With the task, 8 of cpu and 12 of memory are in use, so memory is first. Half a host of it is free on a.
	both := values{
		"fleet_first": 12.0 / 32, "fleet_second": 8.0 / 32, "runs_full": 1, "spare_hosts": 0.5,
		"takes_first": 0.5, "takes_second": 0.5, "size": 1, "holds_load": 1,
		"lifetime_stated": 1, "lifetime": 12 - 10,
	}
	e.is(0, both, values{ // 4 of memory are left, which need 8/3 of the 8 of cpu; before, 8 needed 16/3 of 12
		"left_first": 0.5, "left_second": sqrt(0.5), "left_least": 0.5,
		"stranded_second": 1.0 / 3, "strands_second": -sqrt(5.0/12 - 1.0/3), "tasks": 1,
		"large_before": 1.0 / 2, "large_after": 0.5 / 1.5, // memory holds 1 task like the one that runs, and then half
		"age_known": 1, "lifetime_over_age": 12 - 8,
		"end_known": 1, "all_timed": 1, "lifetime_over_end": 12 - 10, "extends": sqrt(1 - octave(10)/octave(12)),
	})
	e.is(1, both, values{ // 12 of memory are left, which need 8 of the 12 of cpu
		"left_first": sqrt(0.75), "left_second": sqrt(0.75), "left_least": sqrt(0.75),
		"stranded_second": 0.25, "strands_second": -sqrt(1.0/3 - 0.25), "opens": 1,
		"large_before": 2.0 / 3, "large_after": 1.5 / 2.5,
	})
}

func TestPackV2ComparesKindsOfHostByTheirCost(t *testing.T) {
	small, large := host("a", vector{4}), host("b", vector{16})
	for name, test := range map[string]struct {
		hosts        []cluster.Listing
		small, large values
	}{
		"with no prices each host counts as one": {
			[]cluster.Listing{small, large},
			values{"cost": 0, "cost_of_load": 2, "cost_of_task": 2},
			values{"cost": 0, "cost_of_load": 0, "cost_of_task": 0},
		},
		"four times the size at eight times the price": {
			[]cluster.Listing{clustertest.Priced(1, small), clustertest.Priced(8, large)},
			values{"cost": 0, "cost_of_load": 0, "cost_of_task": 0},
			values{"cost": 3, "cost_of_load": 1, "cost_of_task": 1},
		},
		"a missing price follows from the size": {
			[]cluster.Listing{clustertest.Priced(1, small), large},
			values{"cost": 0, "cost_of_load": 0},
			values{"cost": 2, "cost_of_load": 0},
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := encode(t, PackV2, placing(newState(t, "cpu", test.hosts...), task("", 2)))
			e.has(0, test.small)
			e.has(1, test.large)
		})
	}
}

func TestPackV2SeesWhichHostsAreTheLastOfTheirSize(t *testing.T) {
	s := newState(t, "cpu memory", host("a", vector{4, 16}), host("b", vector{12, 16}))
	e := encode(t, PackV2, placing(s, task("", 2, 1)))
	// In sixteenths of the largest, the two have 5 and 16 of cpu. Each sum has 1 added, so that none is zero.
	e.has(0, values{"spends_first": 0, "spends_second": 0})
	e.has(1, values{"spends_first": float64(Log2(22.0 / 17)), "spends_second": 0})
}

func TestPackV2OffersEmptyHostsOnlyWhereTheyMayPay(t *testing.T) {
	busy := task("", 1, 0)
	plain, withGPU := vector{8, 0}, vector{8, 4}
	for name, test := range map[string]struct {
		hosts    []cluster.Listing
		runsFull bool
		want     string
	}{
		"one in use has room": {[]cluster.Listing{host("a", plain, busy), host("b", plain)}, false, "a"},
		"the fleet runs full": {[]cluster.Listing{host("a", plain, busy), host("b", plain)}, true, "a b"},
		"none is in use":      {[]cluster.Listing{host("a", withGPU), host("b", plain)}, false, "a b"},
		"it would spare the GPUs": {
			[]cluster.Listing{host("a", withGPU, busy), host("b", plain), host("c", withGPU)}, false, "a b",
		},
	} {
		s := newState(t, "cpu accelerator", test.hosts...)
		in := placing(s, task("", 1, 0))
		in.RunsFull = test.runsFull
		if got := clustertest.IDs(s, PackV2.Shortlist(in)); got != test.want {
			t.Errorf("where %s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestPackV2OffersEnoughHostsAndNoMore(t *testing.T) {
	var hosts []cluster.Listing
	for i := range EnoughHosts + 10 {
		hosts = append(hosts, host(strconv.Itoa(i), vector{8}, task("", 1)))
	}
	if got := len(PackV2.Shortlist(placing(newState(t, "cpu", hosts...), task("", 1)))); got != EnoughHosts {
		t.Errorf("got %d", got)
	}
}

func TestPackV2LooksPastEnoughHostsWithIdleGPUsForOneWithout(t *testing.T) {
	hosts := []cluster.Listing{host("last", vector{8, 0}, task("", 1, 0))}
	for i := range EnoughHosts + 10 {
		hosts = append(hosts, host(strconv.Itoa(i), vector{8, 1}, task("", 1, 0)))
	}
	s := newState(t, "cpu gpu", hosts...)
	got := PackV2.Shortlist(placing(s, task("", 1, 0)))
	if len(got) != EnoughHosts+1 || got[EnoughHosts].Host != s.Find("last") {
		t.Errorf("got %d hosts", len(got))
	}
}

func TestPackV2SeesARareResourceThatTheTaskLeavesIdle(t *testing.T) {
	s := newState(t, "cpu accelerator", host("a", vector{8, 4}, task("", 1, 3)), host("b", vector{8, 0}))
	e := encode(t, PackV2, placing(s, task("", 1, 0)))
	e.has(0, values{"has_rare": 1, "fleet_rare": 0.75, "left_rare": 0.5, "unasked_rare": 0.5})
	e.has(1, values{"has_rare": 1, "left_rare": 0, "unasked_rare": 0})
}

func TestPackV2TradesByHand(t *testing.T) {
	s := newState(t, "cpu",
		host("a", vector{16}, aged(octave(8), task("", 2)), aged(octave(12), task("", 2))),
		host("b", vector{16}, aged(octave(14), task("", 4))),
		host("c", vector{16}, aged(octave(11), task("", 8))))
	e := encode(t, PackV2, &Input{
		State:   s,
		Actions: []cluster.Action{{Verb: cluster.Drain, Host: s.Find("a")}, {Verb: cluster.Wait}},
		Trades:  []Trade{{Moves: 2, PaybackSeconds: octave(10)}},
		Recent:  new(LoadByAge),
	})
	e.is(0, values{
		"empties": 1, "tasks": 1.5, "hosts_in_use": 1.5, "left_least": sqrt(0.75),
		"age_known": 1, "age_over_payback": 12 - 10, "total_age": 196.0 / 4096, "young_tasks": 0.5,
		"endings": float64(Log2((964.0/256 + 964.0/4096) / 2)),
		// 32 are free on hosts in use, which is a host more than a itself.
		"spare_after": 1,
		// Within the payback 2 have come, and within eight times that 12.
		"recent_load": 2.0 / 16, "longer_load": 12.0 / 16,
		"since_opened": 11 - 10,
	})
	e.is(1, values{"waits": 1})
}
