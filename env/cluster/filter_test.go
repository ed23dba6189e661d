package cluster_test

import (
	"testing"

	"github.com/berth/berth/env/cluster"
)

func TestOnlyWhatIsRequestedMustFit(t *testing.T) {
	assuming := func(cpu int64) *cluster.Task { return &cluster.Task{Request: vector{cpu, 0}, Assumed: vector{cpu, 0}} }
	for name, test := range map[string]struct {
		running, task *cluster.Task
		want          string
	}{
		"an exact fit":            {task("", 3000, 0), task("", 1000, 4000), ""},
		"one thousandth too much": {task("", 3000, 0), task("", 1001, 0), "needs 1.001 cpu, and 3 of 4 is used"},
		"over capacity in what the task does not request": {task("", 0, 5000), task("", 1000, 0), ""},
		"over capacity in what it does": {
			task("", 0, 5000), task("", 0, 1), "needs 0.001 memory, and 5 of 4 is used",
		},
		"an assumed request on a full host":    {task("", 4000, 0), assuming(100), ""},
		"a real request beside an assumed one": {assuming(3000), task("", 4000, 0), ""},
		"the reason leaves out what is assumed": {
			assuming(3000), task("", 5000, 0), "needs 5 cpu, and 0 of 4 is used",
		},
	} {
		filter := newState(t, "cpu memory", host("a", vector{4000, 4000}, test.running)).Filter(test.task)
		if got := filter.Why(0); got != test.want || filter.Fits(0) != (test.want == "") {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestMaxPerHostIsTheTightestOfTheWorkload(t *testing.T) {
	web := func(limit int) *cluster.Task {
		return &cluster.Task{Request: vector{1}, Workload: "web", Constraints: &constraints{MaxPerHost: limit}}
	}
	for name, test := range map[string]struct {
		running []*cluster.Task
		task    *cluster.Task
		want    cluster.Cause
	}{
		"below its own bound":    {[]*cluster.Task{web(0)}, web(2), cluster.Fits},
		"at its own bound":       {[]*cluster.Task{web(0), web(0)}, web(2), cluster.Crowded},
		"at a neighbour's bound": {[]*cluster.Task{web(1)}, web(0), cluster.Crowded},
		"another workload's bound": {
			[]*cluster.Task{web(1)}, &cluster.Task{Request: vector{1}, Workload: "db"}, cluster.Fits,
		},
	} {
		filter := newState(t, "cpu", host("a", vector{4}, test.running...)).Filter(test.task)
		if got := filter.Check(0).Cause; got != test.want || (filter.Why(0) == "") != (got == cluster.Fits) {
			t.Errorf("%s: cause %d (%q), want %d", name, got, filter.Why(0), test.want)
		}
	}
}

// ruleCase is a pod with some rules, and the reason that each host gives it, in the order of their IDs.
type ruleCase struct {
	name  string
	hosts hosts
	rules *constraints
	want  []string
}

const fits = ""

func checkRules(t *testing.T, cases []ruleCase) {
	t.Helper()
	for _, test := range cases {
		s := newState(t, "cpu", test.hosts...)
		filter := s.Filter(pod(test.rules))
		for i, h := range s.Hosts() {
			if got := filter.Why(h); got != test.want[i] || filter.Fits(h) != (got == fits) {
				t.Errorf("%s, on %s: got %q, want %q", test.name, s.Host(h).ID, got, test.want[i])
			}
		}
	}
}

func TestTaints(t *testing.T) {
	const barred, closed = `the task does not tolerate the taint "team"`, "the host is unschedulable"
	fleet := hosts{
		tainted(node("a", ""), cluster.Taint{Key: "team", Value: "ml", Effect: cluster.NoSchedule}),
		tainted(node("b", ""), cluster.Taint{Key: "team", Value: "web", Effect: cluster.NoExecute}),
		tainted(node("c", ""), cluster.Taint{Key: "team", Effect: cluster.PreferNoSchedule}),
		cordoned(node("d", "")),
	}
	tolerating := func(t cluster.Toleration) *constraints { return &constraints{Tolerations: []cluster.Toleration{t}} }
	checkRules(t, []ruleCase{
		{"no constraints at all", fleet, nil, []string{barred, barred, fits, closed}},
		{
			"one value", fleet, tolerating(cluster.Toleration{Key: "team", Value: "ml"}),
			[]string{fits, barred, fits, closed},
		},
		{"an empty value", fleet, tolerating(cluster.Toleration{Key: "team"}), []string{barred, barred, fits, closed}},
		{
			"any value", fleet, tolerating(cluster.Toleration{Key: "team", AnyValue: true}),
			[]string{fits, fits, fits, closed},
		},
		{
			"one effect", fleet, tolerating(cluster.Toleration{AnyValue: true, Effect: cluster.NoExecute}),
			[]string{barred, fits, fits, closed},
		},
		{
			"a cordon", fleet, tolerating(cluster.Toleration{Key: "node.kubernetes.io/unschedulable", AnyValue: true}),
			[]string{barred, barred, fits, fits},
		},
		{"everything", fleet, tolerating(cluster.Toleration{AnyValue: true}), []string{fits, fits, fits, fits}},
	})
}

func TestRulesOfHostLabels(t *testing.T) {
	const (
		mismatched = "the host's labels do not match host_selector"
		outside    = "the host meets no term of the task's host affinity"
		noDevice   = "the host does not have the right devices free"
		unmet      = "no host has a licence"
	)
	fleet := hosts{node("a", "east"), node("b", "west"), node("c", "")}
	east, west := selector(zone+"=east"), selector(zone+"=west")
	checkRules(t, []ruleCase{
		{"a selector", fleet, &constraints{HostSelector: east}, []string{fits, mismatched, mismatched}},
		{"either term", fleet, &constraints{HostAffinity: cluster.Choice{east, west}}, []string{fits, fits, outside}},
		{
			"both selector and affinity", fleet, &constraints{HostSelector: east, HostAffinity: cluster.Choice{west}},
			[]string{outside, mismatched, mismatched},
		},
		{"devices", fleet, &constraints{Devices: cluster.Choice{west}}, []string{noDevice, fits, noDevice}},
		{"a need that no host meets", fleet, &constraints{Unmet: "a licence"}, []string{unmet, unmet, unmet}},
	})
}

func TestAffinity(t *testing.T) {
	const (
		noPeer     = `no task that it must be near has the same "` + zone + `"`
		unlabelled = `the host lacks the label "` + zone + `", which a rule of the task needs`
	)
	db, cache := app("db", constraints{}), app("cache", constraints{})
	fleet := hosts{node("a", "east", db, cache), node("b", "east"), node("c", "west"), node("d", "")}
	near := func(peer string) constraints { return constraints{Affinity: terms(peer, zone, 0)} }
	fromElsewhere := func(peers cluster.Peers) *constraints {
		peers.Selector = selector("app=db")
		return &constraints{Namespace: "other", Affinity: []cluster.Term{{Peers: peers, TopologyKey: zone}}}
	}
	inEast, nowhere := []string{fits, fits, noPeer, unlabelled}, []string{noPeer, noPeer, noPeer, unlabelled}
	anyZone := []string{fits, fits, fits, unlabelled}
	checkRules(t, []ruleCase{
		{"a peer in the zone", fleet, app("web", near("db")), inEast},
		{"no peer anywhere", fleet, app("web", near("queue")), nowhere},
		{"the first of its own peers", fleet, app("web", near("web")), anyZone},
		{"the second of its own peers", fleet, app("db", near("db")), inEast},
		{
			"a peer outside every domain does not count",
			hosts{node("a", "east"), node("b", "", db)}, app("db", near("db")), []string{fits, unlabelled},
		},
		{
			"one peer must meet all terms", fleet,
			&constraints{Affinity: append(terms("db", zone, 0), terms("cache", zone, 0)...)}, nowhere,
		},
		{"peers are in its own namespace", fleet, fromElsewhere(cluster.Peers{}), nowhere},
		{"or in those listed", fleet, fromElsewhere(cluster.Peers{Namespaces: []string{""}}), inEast},
		{"or in any", fleet, fromElsewhere(cluster.Peers{AnyNamespace: true}), inEast},
	})
}

func TestAntiAffinityInBothDirections(t *testing.T) {
	const (
		repelled  = `the same "` + zone + `" has 2 of the tasks that it must avoid`
		unwelcome = `the same "` + zone + `" has 2 of the tasks that must avoid it`
	)
	twoOf := func(c *constraints) hosts {
		return hosts{node("a", "east", c, c), node("b", "east"), node("c", "west"), node("d", "", c)}
	}
	avoiding := func(peer string, weight int) constraints {
		return constraints{AntiAffinity: terms(peer, zone, weight)}
	}
	avoidsAll := &constraints{AntiAffinity: []cluster.Term{{TopologyKey: zone}}}
	ownRule, othersRule := []string{repelled, repelled, fits, fits}, []string{unwelcome, unwelcome, fits, fits}
	anywhere := []string{fits, fits, fits, fits}
	checkRules(t, []ruleCase{
		{"its own rule", twoOf(app("db", constraints{})), app("web", avoiding("db", 0)), ownRule},
		{
			"a terminating peer counts", twoOf(app("db", constraints{Terminating: true})),
			app("web", avoiding("db", 0)), ownRule,
		},
		{"an empty selector selects tasks without constraints", twoOf(nil), avoidsAll, ownRule},
		{"another's rule", twoOf(app("db", avoiding("web", 0))), app("web", constraints{}), othersRule},
		{"another's rule, for a task without constraints", twoOf(avoidsAll), nil, othersRule},
		{"another's rule stays in its namespace", twoOf(avoidsAll), &constraints{Namespace: "other"}, anywhere},
		{"soft rules bar nothing", twoOf(app("db", avoiding("db", 100))), app("db", avoiding("db", 100)), anywhere},
		{
			"a daemon's rule",
			hosts{withDaemon(node("a", "east"), avoidsAll), withDaemon(node("b", "east"), avoidsAll)},
			nil, othersRule,
		},
	})
}

func TestSpread(t *testing.T) {
	const unlabelled = `the host lacks the label "` + zone + `", which a rule of the task needs`
	skew := func(n, limit string) string {
		return `the skew over "` + zone + `" would be ` + n + ", and max_skew is " + limit
	}
	web := app("web", constraints{})
	// The zones have 2, 1 and 0 peers. The last zone's only host is tainted.
	spot := cluster.Taint{Key: "spot", Effect: cluster.NoSchedule}
	fleet := hosts{node("a", "1", web, web), node("b", "2", web), tainted(node("c", "3"), spot), node("d", "", web)}
	const barred = `the task does not tolerate the taint "spot"`
	const mismatched = "the host's labels do not match host_selector"
	spreading := func(name string, rules constraints, spread cluster.Spread) *constraints {
		spread.Selector = selector("app=web")
		spread.TopologyKey = zone
		spread.MaxSkew = max(spread.MaxSkew, 1)
		rules.Spread = []cluster.Spread{spread}
		return app(name, rules)
	}
	twoZones := constraints{HostSelector: selector(zone+"=1", zone+"=2")}
	checkRules(t, []ruleCase{
		{ // 2+1-0 and 1+1-0
			"a tainted zone is the emptiest", fleet, spreading("web", constraints{}, cluster.Spread{}),
			[]string{skew("3", "1"), skew("2", "1"), barred, unlabelled},
		},
		{ // 2+1-1 and 1+1-1
			"unless taints are honoured", fleet, spreading("web", constraints{}, cluster.Spread{HonorTaints: true}),
			[]string{skew("2", "1"), fits, barred, unlabelled},
		},
		{
			"a wider skew", fleet, spreading("web", constraints{}, cluster.Spread{MaxSkew: 2}),
			[]string{skew("3", "2"), fits, barred, unlabelled},
		},
		{ // 2+0-0 and 1+0-0
			"a task that is not its own peer", fleet, spreading("db", constraints{}, cluster.Spread{}),
			[]string{skew("2", "1"), fits, barred, unlabelled},
		},
		{
			"only the zones that it selects count", fleet, spreading("web", twoZones, cluster.Spread{}),
			[]string{skew("2", "1"), fits, mismatched, mismatched},
		},
		{
			"unless its selector is ignored", fleet,
			spreading("web", twoZones, cluster.Spread{IgnoreHostAffinity: true}),
			[]string{skew("3", "1"), skew("2", "1"), mismatched, mismatched},
		},
		{
			"with too few zones the least is 0", fleet, spreading("web", twoZones, cluster.Spread{MinDomains: 3}),
			[]string{skew("3", "1"), skew("2", "1"), mismatched, mismatched},
		},
		{
			"peers in another namespace", fleet, spreading("web", constraints{Namespace: "other"}, cluster.Spread{}),
			[]string{fits, fits, barred, unlabelled},
		},
		{
			"a terminating peer", hosts{node("a", "1", app("web", constraints{Terminating: true})), node("b", "2")},
			spreading("web", constraints{}, cluster.Spread{}), []string{fits, fits},
		},
		{
			"an empty selector counts no peers", fleet,
			&constraints{Spread: []cluster.Spread{{TopologyKey: zone, MaxSkew: 1}}},
			[]string{fits, fits, barred, unlabelled},
		},
	})
}

func TestPorts(t *testing.T) {
	const taken = "the host's port 53/UDP is taken"
	listening := func(number int, protocol, address string) *constraints {
		return &constraints{Ports: []cluster.Port{{Number: number, Protocol: protocol, Address: address}}}
	}
	fleet := hosts{
		node("a", "", listening(53, "UDP", "192.0.2.1")), withDaemon(node("b", ""), listening(53, "UDP", "")),
	}
	checkRules(t, []ruleCase{
		{"every address", fleet, listening(53, "UDP", ""), []string{taken, taken}},
		{"the same address", fleet, listening(53, "UDP", "192.0.2.1"), []string{taken, taken}},
		{"another address", fleet, listening(53, "UDP", "192.0.2.2"), []string{fits, taken}},
		{"another protocol", fleet, listening(53, "TCP", ""), []string{fits, fits}},
		{"another number", fleet, listening(54, "UDP", ""), []string{fits, fits}},
	})
}

func TestVolumes(t *testing.T) {
	const (
		elsewhere = `the volume "data" cannot be reached from the host`
		inUse     = `the volume "data" is for one task, and another has it`
	)
	using := func(volumes ...cluster.Volume) *constraints { return &constraints{Volumes: volumes} }
	shared, exclusive := cluster.Volume{ID: "data"}, cluster.Volume{ID: "data", Exclusive: true}
	zonal := cluster.Volume{ID: "data", Hosts: cluster.Choice{selector(zone + "=east")}}
	holding := func(volume cluster.Volume) hosts { return hosts{node("a", "east", using(volume)), node("b", "west")} }
	checkRules(t, []ruleCase{
		{"a volume in one zone", holding(zonal), using(zonal), []string{fits, elsewhere}},
		{"an exclusive volume in use", holding(exclusive), using(exclusive), []string{inUse, inUse}},
		{"only its holder calls it exclusive", holding(exclusive), using(shared), []string{inUse, inUse}},
		{"only the newcomer does", holding(shared), using(exclusive), []string{inUse, inUse}},
		{
			"an exclusive volume that is free", holding(cluster.Volume{ID: "logs"}),
			using(exclusive), []string{fits, fits},
		},
	})
}

func TestAttachLimits(t *testing.T) {
	on := func(driver string, ids ...string) *constraints {
		c := new(constraints)
		for _, id := range ids {
			c.Volumes = append(c.Volumes, cluster.Volume{ID: id, Driver: driver})
		}
		return c
	}
	// Three tasks share two attachments of the driver.
	limitedTo := func(limit int) hosts {
		listing := node("a", "", on("disk", "x"), on("disk", "x"), on("disk", "y"), on("share", "z"))
		return hosts{restricted(listing, cluster.Restrictions{AttachLimits: map[string]int{"disk": limit}})}
	}
	checkRules(t, []ruleCase{
		{"2+1 of 3", limitedTo(3), on("disk", "p"), []string{fits}},
		{
			"2+2 of 3", limitedTo(3), on("disk", "p", "q"),
			[]string{`needs 2 more volumes of "disk", and 2 of 3 are attached`},
		},
		{"one volume mounted twice", limitedTo(3), on("disk", "p", "p"), []string{fits}},
		{"attached already, on a host past its limit", limitedTo(1), on("disk", "x"), []string{fits}},
		{"another driver", limitedTo(1), on("share", "p"), []string{fits}},
	})
}

func TestAGPURequestNeedsRoomOnItsCards(t *testing.T) {
	s := newState(t, "cpu gpu", carded("a", 600, 300))
	for request, want := range map[int64]string{
		700:  fits,
		701:  "needs 0.701 gpu, and the cards have [600 300] thousandths in use",
		1000: "needs 1 gpu, and the cards have [600 300] thousandths in use",
		2000: "needs 2 gpu, and 0.9 of 2 is used",
	} {
		if got := s.Filter(task("", 1, request)).Why(0); got != want {
			t.Errorf("for %d: got %q, want %q", request, got, want)
		}
	}
}

func TestSummaryCountsHostsByCause(t *testing.T) {
	s := newState(t, "cpu",
		host("a", vector{4000}), host("b", vector{1000}), host("c", vector{4000}, task("", 2500)),
		cordoned(host("d", vector{4000})), host("e", vector{4000}),
		tainted(host("f", vector{4000}), cluster.Taint{Key: "spot", Effect: cluster.NoSchedule}))
	offered := cluster.NewHostSet(s)
	offered.Add(s.Find("a"))
	offered.Add(s.Find("f"))
	filter := s.Filter(task("", 2000))
	filter.Among(offered)
	const want = "fits 1 of 6 hosts: 2 short of cpu (needs 2, at most 1.5 free), 1 unschedulable, " +
		"1 not offered by the scheduler, 1 with a taint that it does not tolerate"
	if got := filter.Summary(); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFitsEverLooksPastTheRunningTasks(t *testing.T) {
	s := newState(t, "cpu", inZone("east", host("full", vector{4}, task("", 4))), cordoned(host("large", vector{8})))
	west := cluster.Choice{selector(zone + "=west")}
	for name, test := range map[string]struct {
		task *cluster.Task
		want bool
	}{
		"once the host is empty":     {task("", 4), true},
		"only on the cordoned host":  {task("", 5), false},
		"too large only by assuming": {&cluster.Task{Request: vector{9}, Assumed: vector{9}}, true},
		"no host in its zone":        {pod(&constraints{HostAffinity: west}), false},
		"no host near its volume":    {pod(&constraints{Volumes: []cluster.Volume{{Hosts: west}}}), false},
		"a need that no host meets":  {pod(&constraints{Unmet: "a licence"}), false},
	} {
		if got := s.Filter(test.task).FitsEver(); got != test.want {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}
