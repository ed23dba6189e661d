package cluster_test

import (
	"strings"
	"testing"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cluster/clustertest"
)

// softCase is a pod with some rules, and the hosts that are left to it.
type softCase struct {
	name  string
	hosts hosts
	rules *constraints
	want  string
}

func checkCandidates(t *testing.T, cases []softCase) {
	t.Helper()
	for _, test := range cases {
		s := newState(t, "cpu", test.hosts...)
		if got := clustertest.IDs(s, s.Filter(pod(test.rules)).Candidates(nil, false)); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func preferring(name string, weight int) cluster.PreferredHosts {
	return cluster.PreferredHosts{Selector: selector(zone + "=" + name), Weight: weight}
}

func spreadOver(key string, maxSkew int, soft bool) *constraints {
	spread := cluster.Spread{Selector: selector("app=web"), TopologyKey: key, MaxSkew: maxSkew, Soft: soft}
	return app("web", constraints{Spread: []cluster.Spread{spread}})
}

func TestSoftRulesNarrowTheCandidates(t *testing.T) {
	web := app("web", constraints{})
	shy := app("db", constraints{AntiAffinity: terms("web", hostname, 1)})
	fleet := hosts{node("a", "east", web, web), node("b", "west", web), node("c", "west"), node("d", "")}
	wanting := func(preferred ...cluster.PreferredHosts) *constraints { return &constraints{PreferredHosts: preferred} }
	spot := cluster.Taint{Key: "spot", Effect: cluster.PreferNoSchedule}
	checkCandidates(t, []softCase{
		{"the heavier preference", fleet, wanting(preferring("east", 10), preferring("west", 11)), "b c"},
		{
			"preferences add up", fleet,
			wanting(preferring("east", 6), preferring("east", 6), preferring("west", 11)), "a",
		},
		{"a preference that no host meets", fleet, wanting(preferring("north", 100)), "a b c d"},
		{"affinity", fleet, &constraints{Affinity: terms("web", hostname, 1)}, "a b"},
		{"anti-affinity", fleet, shy, "c d"},
		{"the fewest peers, where all have some", fleet[:2], shy, "b"},
		{"another's anti-affinity", hosts{node("a", "", shy), node("b", "")}, web, "b"},
		{"spread", fleet, spreadOver(zone, 1, true), "b c"},
		{"spread within its skew", fleet, spreadOver(zone, 2, true), "a b c"}, // 2+1-1 is allowed
		{"a soft taint", hosts{tainted(node("a", ""), spot), node("b", "")}, nil, "b"},
		{"a soft taint on the only host", hosts{tainted(node("a", ""), spot)}, nil, "a"},
		{
			"a soft taint outweighs a preference", hosts{tainted(node("a", "east"), spot), node("b", "west")},
			wanting(preferring("east", 100)), "b",
		},
	})
}

func TestTheSpreadFloor(t *testing.T) {
	web := &constraints{Service: "web"}
	byHosts := &constraints{Service: "web", Floor: cluster.FloorHosts}
	off := &constraints{Service: "web", Floor: cluster.FloorOff}
	oneIn := func(c *constraints) hosts { return hosts{node("a", "east", c), node("b", "east"), node("c", "west")} }
	clingy := app("web", constraints{Service: "web", Affinity: terms("web", hostname, 100)})
	checkCandidates(t, []softCase{
		{"the first replica", oneIn(nil), web, "a b c"},
		{"the second takes another zone", oneIn(web), web, "c"},
		{"or another host, if no other zone has room", append(oneIn(web)[:2], host("c", vector{0})), web, "b"},
		{"or the same host, if there is no other", oneIn(web)[:1], web, "a"},
		{"2 of 3 may share a host", hosts{node("a", "east", web), node("b", "west", web)}, web, "a b"},
		{"3 of 4 may not", hosts{node("a", "east", web, web), node("b", "west", web)}, web, "b"},
		{"3 of 5 may", hosts{node("a", "east", web, web), node("b", "west", web, web)}, web, "a b"},
		{"hosts without zones", hosts{node("a", "", web), node("b", "")}, web, "b"},
		{"loosened to hosts", oneIn(byHosts), byHosts, "b c"},
		{"turned off", oneIn(off), off, "a b c"},
		{"a job has no service", oneIn(&constraints{}), &constraints{}, "a b c"},
		{"replicas need not share their constraints", oneIn(&constraints{Service: "web"}), web, "c"},
		{"a terminating replica", oneIn(&constraints{Service: "web", Terminating: true}), web, "a b c"},
		{"a namesake in another namespace", oneIn(&constraints{Service: "web", Namespace: "other"}), web, "a b c"},
		{"the floor outranks the task's own soft rules", oneIn(clingy), clingy, "c"},
	})
}

func TestAssumedRequestsPreferRoomAndThenTheLeastOverfull(t *testing.T) {
	assuming := &cluster.Task{Request: vector{20}, Assumed: vector{20}}
	fleet := hosts{ // the task would put them 20%, 10% and 0% over
		host("a", vector{100}, task("", 100)), host("b", vector{100}, task("", 90)),
		host("c", vector{100}, task("", 80)),
	}
	for n, want := range []string{"a", "b", "c"} {
		s := newState(t, "cpu", fleet[:n+1]...)
		if got := clustertest.IDs(s, s.Filter(assuming).Candidates(nil, false)); got != want {
			t.Errorf("of %d hosts: got %q, want %q", n+1, got, want)
		}
	}
}

// In each case the first pod on the first host moves, and want is the other hosts that it may move to.
func TestAMoveNeverLeavesARuleLessMet(t *testing.T) {
	web, db := &constraints{Service: "web"}, app("db", constraints{})
	apart := app("web", constraints{AntiAffinity: terms("web", zone, 0)})
	needsDB := func(weight int) *constraints { return app("web", constraints{Affinity: terms("db", zone, weight)}) }
	flock := app("web", constraints{Affinity: terms("web", zone, 0)})
	level, loose := spreadOver(zone, 1, false), spreadOver(zone, 2, false)
	avoidsDB := func(service string) *constraints {
		return &constraints{Service: service, AntiAffinity: terms("db", zone, 1)}
	}
	sole := &constraints{Volumes: []cluster.Volume{{ID: "data", Exclusive: true}}}
	for _, test := range []struct {
		name  string
		hosts hosts
		want  string
	}{
		{
			"the floor",
			hosts{node("a", "1", web), node("b", "1"), node("c", "2", web), node("d", "2"), node("e", "3")},
			"b e",
		},
		{"a floor that is broken already", hosts{node("a", "1", web, web), node("b", "1")}, "b"},
		{"it does not avoid itself", hosts{node("a", "1", apart), node("b", "1"), node("c", "2", apart)}, "b"},
		{"it does not hold its volume against itself", hosts{node("a", "", sole), node("b", "")}, "b"},
		{"its own soft affinity", hosts{node("a", "1", needsDB(1), db), node("b", "1"), node("c", "2")}, "b"},
		{"another's soft affinity", hosts{node("a", "1", db), node("b", "1", needsDB(1)), node("c", "2")}, "b"},
		{"another's hard affinity", hosts{node("a", "1", db), node("b", "1", needsDB(0)), node("c", "2")}, "b"},
		{
			"one service's relief for another's harm",
			hosts{node("a", "1", db, avoidsDB("web")), node("b", "2", avoidsDB("api")), node("c", "3")}, "c",
		},
		{"another peer stays behind", hosts{node("a", "1", db), node("b", "1", needsDB(0), db), node("c", "2")}, "b c"},
		{
			"a replica left alone", hosts{node("a", "1", flock), node("b", "1", flock), node("c", "2", flock, flock)},
			"b",
		},
		{"spread, from 2 1 to 1 2", hosts{node("a", "1", level, level), node("b", "2", level)}, "b"},
		{"spread, from 1 1 to 0 2", hosts{node("a", "1", level), node("b", "1"), node("c", "2", level)}, "b"},
		{
			"spread, from 1 0 1 3 to 0 0 2 3, which is no wider",
			hosts{node("a", "1", loose), node("b", "2"), node("c", "3", loose), node("d", "4", loose, loose, loose)},
			"b c",
		},
		{
			"spread, from 1 1 3 to 0 2 3",
			hosts{node("a", "1", loose), node("b", "1"), node("c", "2", loose), node("d", "3", loose, loose, loose)},
			"b",
		},
	} {
		s := newState(t, "cpu", test.hosts...)
		var filter cluster.Filter
		filter.Reset(s, s.Tasks(0)[0].Task, 0)
		var allowed []string
		for _, h := range s.Hosts()[1:] {
			if filter.Fits(h) && filter.NoWorse(h) {
				allowed = append(allowed, s.Host(h).ID)
			}
		}
		if got := strings.Join(allowed, " "); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestATaskKeepsOffTheShareThatGoesWithIdleDevices(t *testing.T) {
	const resources = "cpu gpu.example.com/devices"
	sized := func(id string, cores, devices int64) *cluster.Task {
		return clustertest.Task(id, cores*cluster.Unit, devices*cluster.Unit)
	}
	host := func(id string, devices int64, running ...*cluster.Task) cluster.Listing {
		return clustertest.Host(id, cluster.Vector{8 * cluster.Unit, devices * cluster.Unit}, running...)
	}
	s := clustertest.State(t, resources,
		host("half", 2, sized("a", 1, 1)), // 7 cores are free, and 4 go with the idle device
		host("idle", 2),
		host("plain", 0, sized("b", 3, 0)),
		host("taken", 2, sized("c", 3, 2)))
	for _, test := range []struct {
		task *cluster.Task
		want string
	}{
		{sized("within the share", 3, 0), "half plain taken"},
		{sized("past the share", 4, 0), "plain taken"},
		{sized("with no other room", 6, 0), "half idle"},
		{sized("with a device", 4, 1), "half idle"},
	} {
		var got []string
		for _, a := range s.Filter(test.task).Candidates(nil, false) {
			got = append(got, s.Host(a.Host).ID)
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("%s: got %v, want %s", test.task.ID, got, test.want)
		}
	}
}
