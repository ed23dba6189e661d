package wire

import (
	"encoding/json"
	"runtime"
	"strings"
	"testing"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/fault"
)

func withConstraints(fields string) string { return withTask(`"constraints":{` + fields + `}`) }

func TestABadConstraintIsNamedByItsPath(t *testing.T) {
	const term = `"label_selector":{},"topology_key":"k"`
	for _, test := range []struct{ fields, want string }{
		{`"nodeSelector":{}`, `nodeSelector: unknown field`},
		{`"labels":{"a":1}`, `labels.a: must be a string, not 1`},
		{`"spread_floor":"off"`, `spread_floor: keeps the replicas of a service apart, and service is missing`},
		{`"service":"s","spread_floor":"racks"`, `spread_floor: "racks" is not one of zones, hosts, off`},
		{`"tolerations":[{"value":"v"}]`, `tolerations[0].key: is missing`},
		{`"tolerations":[{"operator":"Exists","value":"v"}]`, `tolerations[0].value: the operator Exists takes none`},
		{`"tolerations":[{"key":"k","effect":"Never"}]`, `tolerations[0].effect: "Never" is not one of NoSchedule`},
		{`"host_affinity":{"preferred":[{"weight":101}]}`, `host_affinity.preferred[0].weight: 101 is not from 1`},
		{`"task_affinity":{"required":[{"topology_key":"k"}]}`, `task_affinity.required[0].label_selector: is missing`},
		{`"task_affinity":{"required":[{"weight":1}]}`, `task_affinity.required[0].weight: unknown field`},
		{`"task_anti_affinity":{"preferred":[{` + term + `}]}`, `task_anti_affinity.preferred[0].weight: is missing`},
		{`"topology_spread":[{` + term + `,"max_skew":0}]`, `topology_spread[0].max_skew: 0 is not from 1`},
		{
			`"topology_spread":[{"label_selector":{"match_fields":[]}}]`,
			`topology_spread[0].label_selector.match_fields: unknown field`,
		},
		{`"host_ports":[{"port":65536}]`, `host_ports[0].port: 65536 is not from 1 to 65535`},
		{`"host_ports":[{"port":1,"protocol":"tcp"}]`, `host_ports[0].protocol: "tcp" is not one of TCP, UDP, SCTP`},
		{`"host_ports":[{"port":1,"host_ip":"here"}]`, `host_ports[0].host_ip: "here" is not an IP address`},
		{`"volumes":[{"driver":"d"}]`, `volumes[0].id: is missing`},
	} {
		checkRefused(t, withConstraints(test.fields), fault.KindInvalid, "tasks[0].constraints."+test.want)
	}
}

func TestABadRequirementIsNamedByItsPath(t *testing.T) {
	for _, test := range []struct{ list, fields, want string }{
		{"match_expressions", `"key":"k","operator":"in"`, `operator: "in" is not one of In, NotIn`},
		{"match_expressions", `"key":"k","operator":"In"`, `values: the operator In takes one or more`},
		{"match_expressions", `"key":"k","operator":"Exists","values":["v"]`, `values: the operator Exists takes none`},
		{"match_expressions", `"key":"k","operator":"Gt","values":["1","2"]`, `values: the operator Gt takes one`},
		{"match_fields", `"key":"name","operator":"In","values":["a"]`, `key: "name" is not id`},
		{"match_fields", `"key":"id","operator":"Exists"`, `operator: "Exists" is not one of In, NotIn`},
	} {
		body := withConstraints(`"device_hosts":[{},{"` + test.list + `":[{` + test.fields + `}]}]`)
		checkRefused(t, body, fault.KindInvalid, "tasks[0].constraints.device_hosts[1]."+test.list+"[0]."+test.want)
	}
}

func TestOtherBadFieldsAreNamedByTheirPaths(t *testing.T) {
	host := func(fields string) string { return withHost(`"capacity":{},` + fields) }
	for _, test := range []struct{ body, want string }{
		{host(`"taints":[{"key":"k"}]`), "hosts[0].taints[0].effect: is missing"},
		{host(`"daemons":[{},{"host_ports":[{}]}]`), "hosts[0].daemons[1].host_ports[0].port: is missing"},
		{host(`"daemons":[null]`), "hosts[0].daemons[0]: must be an object, not null"},
		{host(`"attach_limits":{"ebs":1.5}`), "hosts[0].attach_limits.ebs: 1.5 is not a whole number"},
		{host(`"attach_limits":{"ebs":1,"ebs":2}`), "hosts[0].attach_limits.ebs: is repeated"},
		{host(`"price_per_hour":-1`), "hosts[0].price_per_hour: -1 is not from 0"},
		{withTask(`"constraints":{"labels":}`), "tasks[0].constraints: is not valid JSON"},
		{withTask(`"assumed":{"memory":"17Gi"}`), `tasks[0].assumed.memory: "17Gi" is above the most`},
		{withTask(`"assumed":{"gpu":1}`), "tasks[0].assumed.gpu: a task has a card or has none"},
		{withTask(`"pin_reason":""`), `tasks[0].pin_reason: must not be ""`},
	} {
		checkRefused(t, test.body, fault.KindInvalid, test.want)
	}
}

func TestConstraintsAreBounded(t *testing.T) {
	// 128 volumes of one selector each are 256 rules.
	volumes := `"volumes":[` + repeat(128, `{"id":"%d","hosts":[{}]}`) + `]`
	mustDecode(t, withConstraints(volumes))
	checkRefused(t, withConstraints(volumes+`,"host_ports":[{"port":1}]`), fault.KindUnprocessable,
		"tasks[0].constraints.host_ports[0]: is past the limit of 256 rules")
	checkRefused(t, withHost(`"capacity":{},"daemons":[`+repeat(257, `{"namespace":"%d"}`)+`]`),
		fault.KindUnprocessable, "hosts[0].daemons[256]: is past the limit of 256 daemons")

	// 500 tasks of 4,000 values each pass 2 million, unless they are all the same.
	values := strings.Repeat(`"",`, 3999) + `""`
	rule := `"device_hosts":[{"match_expressions":[{"key":"k","operator":"In","values":[` + values + `]}]}]`
	tasks := func(namespace string) string {
		task := `{"id":"%d","request":{},"constraints":{"namespace":"` + namespace + `",` + rule + `}}`
		return `{"hosts":[],"tasks":[` + repeat(500, task) + `]}`
	}
	mustDecode(t, tasks("same"))
	checkRefused(t, tasks("%[1]d"), fault.KindUnprocessable, "past the limit of 2000000 rules, values and labels")
}

func TestTasksWithEqualConstraintsShareOneValue(t *testing.T) {
	constraintsOf := func(fields string) *cluster.Constraints {
		return mustDecode(t, withTask(fields)).Tasks[0].Constraints
	}
	first := constraintsOf(`"max_per_host":1,"host_selector":{"x":"1","y":"2"},
		"constraints":{"labels":{"a":"1","b":"2"},"device_hosts":[{"match_labels":{"k":"v"}}]}`)
	runtime.GC()
	rewritten := constraintsOf(`"constraints":{"tolerations":[],"labels":{"b":"2","a":"1"},
		"device_hosts":[{"match_expressions":[{"key":"k","operator":"In","values":["v","v"]}]}]},
		"host_selector":{"y":"2","x":"1"},"max_per_host":1`)
	if first != rewritten {
		t.Errorf("%+v and %+v are two values", first, rewritten)
	}

	tasks := mustDecode(t, `{"hosts":[],"tasks":[
		{"id":"0","request":{},"constraints":{"service":"a"}},
		{"id":"1","request":{},"constraints":{"service":"a"},"host_selector":{"x":"1"}},
		{"id":"2","request":{},"constraints":{"service":"b"},"host_selector":{"x":"1"}},
		{"id":"3","request":{},"constraints":{"service":"a"}},
		{"id":"4","request":{},"host_selector":{}}]}`).Tasks
	if tasks[0].Constraints != tasks[3].Constraints || tasks[0].Constraints.HostSelector != nil {
		t.Errorf("the tasks of a have %+v and %+v", tasks[0].Constraints, tasks[3].Constraints)
	}
	if tasks[1].Constraints.Service != "a" || tasks[2].Constraints.Service != "b" || tasks[4].Constraints != nil {
		t.Errorf("got %+v, %+v and %+v", tasks[1].Constraints, tasks[2].Constraints, tasks[4].Constraints)
	}
}

func TestASelectorWithAlternativesIsWrittenAsAffinity(t *testing.T) {
	either := cluster.Selector{cluster.Require("model", cluster.In, "a", "b")}
	task := &cluster.Task{ID: "t", Constraints: &cluster.Constraints{HostSelector: either}}
	text, err := json.Marshal(Task(new(cluster.State), task))
	const want = `{"id":"t","request":null,"constraints":{"host_affinity":{"required":` +
		`[{"match_expressions":[{"key":"model","operator":"In","values":["a","b"]}]}]}}}`
	if err != nil || string(text) != want {
		t.Errorf("got %s, %v", text, err)
	}
}
