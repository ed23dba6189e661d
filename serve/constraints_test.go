package serve_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth/berth/serve"
	"github.com/berth/berth/serve/servetest"
)

// constrained is the text of a task of 1 CPU with the fields of a constraints object, as host takes it.
func constrained(fields string) string { return `1 ,"constraints":{` + fields + `}` }

const (
	isWeb   = `"labels":{"app":"web"}`
	webTerm = `"label_selector":{"match_labels":{"app":"web"}},"topology_key":"zone"`
	inZoneB = `{"match_labels":{"zone":"b"}}`
)

// rule is a task, and two hosts in zones of their names. Packing alone would choose a, which is the fuller.
type rule struct {
	// task is the fields of the task's constraints.
	task string
	// a is further fields of the host a, and onA and onB are the constraints of a task on each host.
	a, onA, onB string
	// reason is why the task cannot go to a. It is empty for a soft rule.
	reason string
}

// rules all keep the task off the host a.
var rules = map[string]rule{
	"a taint": {
		a:      `,"taints":[{"key":"gpu","value":"yes","effect":"NoSchedule"}]`,
		task:   `"tolerations":[{"key":"gpu","value":"no"},{"operator":"Exists","effect":"NoExecute"}]`,
		reason: `the task does not tolerate the taint "gpu"`,
	},
	"host affinity": {
		task: `"host_affinity":{"required":[
			{"match_expressions":[{"key":"zone","operator":"NotIn","values":["a"]}]}]}`,
		reason: "the host meets no term of the task's host affinity",
	},
	"affinity to a host's id": {
		task:   `"host_affinity":{"required":[{"match_fields":[{"key":"id","operator":"In","values":["b"]}]}]}`,
		reason: "the host meets no term of the task's host affinity",
	},
	"task affinity": {
		onB:    isWeb,
		task:   `"task_affinity":{"required":[{` + webTerm + `}]}`,
		reason: `no task that it must be near has the same "zone"`,
	},
	"its own anti-affinity, in another namespace": {
		onA:    isWeb + `,"namespace":"shop"`,
		onB:    isWeb,
		task:   `"task_anti_affinity":{"required":[{` + webTerm + `,"namespaces":["shop"]}]}`,
		reason: `must avoid`,
	},
	"another task's anti-affinity": {
		onA:    `"namespace":"shop","task_anti_affinity":{"required":[{` + webTerm + `,"any_namespace":true}]}`,
		task:   isWeb,
		reason: `must avoid it`,
	},
	"spread, which does not count a task that is terminating": {
		onA:    isWeb,
		onB:    isWeb + `,"terminating":true`,
		task:   isWeb + `,"topology_spread":[{` + webTerm + `,"max_skew":1}]`,
		reason: `the skew over "zone" would be 2, and max_skew is 1`, // 1 + 1 in a, against 0 in b
	},
	"a task's port": {
		onA:    `"host_ports":[{"port":80,"host_ip":"10.0.0.1"}]`,
		onB:    `"host_ports":[{"port":80,"protocol":"UDP"}]`,
		task:   `"host_ports":[{"port":80,"host_ip":"0.0.0.0"}]`,
		reason: "the host's port 80/TCP is taken",
	},
	"a daemon's port": {
		a:      `,"daemons":[{"host_ports":[{"port":9100}]}]`,
		task:   `"host_ports":[{"port":9100}]`,
		reason: "the host's port 9100/TCP is taken",
	},
	"a volume's zone": {
		task:   `"volumes":[{"id":"data","hosts":[` + inZoneB + `]}]`,
		reason: `the volume "data" cannot be reached from the host`,
	},
	"an attach limit": {
		a:      `,"attach_limits":{"ebs":1}`,
		onA:    `"volumes":[{"id":"old","driver":"ebs"}]`,
		task:   `"volumes":[{"id":"new","driver":"ebs"}]`,
		reason: `needs 1 more volumes of "ebs", and 1 of 1 are attached`,
	},
	"devices": {
		task:   `"device_hosts":[{"match_nothing":true},` + inZoneB + `]`,
		reason: "the host does not have the right devices free",
	},

	"a soft taint":         {a: `,"taints":[{"key":"k","effect":"PreferNoSchedule"}]`},
	"a preferred host":     {task: `"host_affinity":{"preferred":[{"weight":1,"preference":` + inZoneB + `}]}`},
	"a preferred peer":     {onB: isWeb, task: `"task_affinity":{"preferred":[{"weight":1,` + webTerm + `}]}`},
	"a peer better missed": {onA: isWeb, task: `"task_anti_affinity":{"preferred":[{"weight":1,` + webTerm + `}]}`},
	"soft spread": {
		onA:  isWeb,
		task: isWeb + `,"topology_spread":[{` + webTerm + `,"max_skew":1,"when_unsatisfiable":"ScheduleAnyway"}]`,
	},
	"the spread floor": {onA: `"service":"web"`, task: `"service":"web"`},
}

func (r rule) hosts() string {
	return host("a", `,"labels":{"zone":"a"}`+r.a, "5", constrained(r.onA)) + "," +
		host("b", `,"labels":{"zone":"b"}`, constrained(r.onB))
}

// request is the end of a body that asks to place the rule's task.
func (r rule) request() string {
	return `,"policy":"best-fit","explain":true,"dry_run":true,
		"tasks":[{"id":"t","request":{"cpu":1},"constraints":{` + r.task + `}}]}`
}

func TestEachKindOfConstraintHasItsOwnReason(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	for name, r := range rules {
		sent := place(s, `{"hosts":[`+r.hosts()+`]`+r.request())
		expect(t, name, hostsOf(sent), "b")
		rejected := sent.Placements[0].Explanation.Rejected
		if (len(rejected) == 0) != (r.reason == "") || !strings.Contains(fmt.Sprint(rejected), r.reason) {
			t.Errorf("%s: rejected %v, want the reason %q", name, rejected, r.reason)
		}
		register(s, "c", r.hosts())
		registerAgain(s, "c")
		expect(t, name+", kept", servetest.JSON(place(s, `{"cluster":"c"`+r.request())), servetest.JSON(sent))
	}
}

func TestARuleThatIsMetOrLoosenedLeavesTheChoiceToPacking(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	for name, r := range map[string]rule{
		"no rule":      {},
		"a toleration": {a: rules["a taint"].a, task: `"tolerations":[{"key":"gpu","operator":"Exists"}]`},
		"no floor":     {onA: `"service":"web"`, task: `"service":"web","spread_floor":"off"`},
		"a volume that is attached already": {
			a:    `,"attach_limits":{"ebs":1}`,
			onA:  `"volumes":[{"id":"data","driver":"ebs"}]`,
			task: `"volumes":[{"id":"data","driver":"ebs"}]`,
		},
	} {
		expect(t, name, hostsOf(place(s, `{"hosts":[`+r.hosts()+`]`+r.request())), "a")
	}
}

func TestRulesThatLeaveNoHost(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	const exclusive = `"volumes":[{"id":"data","exclusive":true}]`
	for want, r := range map[string]rule{
		"none has a licence":                  {task: `"unmet":"a licence"`},
		"2 while another task has its volume": {onA: exclusive, task: exclusive},
		"2 without a topology label": {
			task: `"topology_spread":[{"label_selector":{},"topology_key":"rack","max_skew":1}]`,
		},
		"2 past its max_skew": { // with too few domains the emptiest counts as 0, and each zone would have 2
			onA: isWeb, onB: isWeb, task: isWeb + `,"topology_spread":[{` + webTerm + `,"max_skew":1,"min_domains":3}]`,
		},
	} {
		reply := place(s, `{"hosts":[`+r.hosts()+`]`+r.request())
		expect(t, "the reason", reply.Placements[0].Reason, "fits nowhere; it fits 0 of 2 hosts: "+want)
	}
}

func TestWhatIsAssumedSpreadsTasksAndNeverKeepsOneOut(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	tasks := repeat(5, `{"id":"t%d","request":{},"assumed":{"cpu":0.5}}`)
	reply := place(s, `{"policy":"best-fit","hosts":[`+twoSlots+`],"tasks":[`+tasks+`]}`)
	expect(t, "two fill a host, and the fifth has one too", hostsOf(reply), "a a b b a")
}

func TestHeldAdviceCountsForTheRulesOfTheNextTask(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	register(s, "c", rule{}.hosts())
	const replica = `{"cluster":"c","policy":"best-fit","tasks":[{"id":"web-%d","request":{"cpu":1},
		"constraints":{` + isWeb + `,"task_anti_affinity":{"required":[{` + webTerm + `}]}}}]}`
	for i, want := range []string{"a", "b", "-"} {
		expect(t, "a replica", hostsOf(place(s, fmt.Sprintf(replica, i))), want)
	}
	patch(s, `{"release":["web-0"]}`)
	expect(t, "after a release", hostsOf(place(s, fmt.Sprintf(replica, 2))), "a")
}

// These have every field that says where a task may run, written as a cluster's description writes them.
const (
	taskWithEverything = `{"id":"t","request":{"cpu":"1"},"workload":"w","max_per_host":2,
	"host_selector":{"os":"linux"},"pinned":true,"assumed":{"memory":"200Mi"},
	"constraints":{"namespace":"shop","labels":{"app":"web"},"terminating":true,
		"host_affinity":{
			"required":[{"match_labels":{"zone":"a"},"match_expressions":[{"key":"age","operator":"Gt","values":["3"]}],
				"match_fields":[{"key":"id","operator":"NotIn","values":["x","y"]}]}],
			"preferred":[{"weight":7,"preference":{"match_expressions":[{"key":"ssd","operator":"Exists"}]}}]},
		"tolerations":[{"key":"k","value":"v","effect":"NoExecute"},{"operator":"Exists"}],
		"task_affinity":{"required":[{"label_selector":{},"topology_key":"zone","namespaces":["a","b"]}]},
		"task_anti_affinity":{
			"preferred":[{"label_selector":{"match_nothing":true},
				"topology_key":"zone","any_namespace":true,"weight":9}]},
		"topology_spread":[{"label_selector":{"match_labels":{"app":"web"}},"topology_key":"zone","max_skew":2,
			"when_unsatisfiable":"ScheduleAnyway","min_domains":3,
			"host_affinity_policy":"Ignore","host_taints_policy":"Honor"}],
		"service":"web","spread_floor":"hosts",
		"host_ports":[{"port":53,"protocol":"UDP","host_ip":"10.0.0.1"}],
		"volumes":[{"id":"data","driver":"ebs","hosts":[{"match_labels":{"zone":"a"}}],"exclusive":true}],
		"device_hosts":[{"match_labels":{"model":"a100"}}],"unmet":"licence"},
	"pin_reason":"restarts-slowly"}`

	hostWithEverything = `{"id":"a","capacity":{"cpu":"8","memory":"1Gi"},"used":{"cpu":"1"},
	"tasks":[` + taskWithEverything + `],"price_per_hour":0.25,
	"taints":[{"key":"k","value":"v","effect":"NoExecute"}],
	"daemons":[{"labels":{"app":"logs"},"host_ports":[{"port":514,"protocol":"TCP"}]},{}],"attach_limits":{"ebs":25}}`
)

func TestAClusterGivesBackEveryConstraint(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	want := strings.Join(strings.Fields(hostWithEverything), "")
	register(s, "c", hostWithEverything)
	expect(t, "after a PUT", servetest.JSON(describe(s, "c").Hosts[0]), want)
	register(s, "c", "")
	patch(s, `{"hosts":[`+hostWithEverything+`]}`)
	expect(t, "after a PATCH", servetest.JSON(describe(s, "c").Hosts[0]), want)
}
