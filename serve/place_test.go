package serve_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/serve"
	"github.com/berth/berth/serve/servetest"
	"github.com/berth/berth/serve/wire"
)

func place(s *servetest.Server, body string) api.PlacementReply {
	return servetest.Call[api.PlacementReply](s, "POST", "/v1/placements", body)
}

// hostsOf lists the chosen hosts, with "-" for none.
func hostsOf(reply api.PlacementReply) string {
	var ids []string
	for _, p := range reply.Placements {
		if p.Host == nil {
			p.Host = new("-")
		}
		ids = append(ids, *p.Host)
	}
	return strings.Join(ids, " ")
}

func repeat(n int, format string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ",")
}

var placementRules = map[string]struct{ hosts, tasks, want string }{
	"ten tenths fill one": {
		hosts: `{"id":"a","capacity":{"cpu":1}}`,
		tasks: repeat(11, `{"id":"t%d","request":{"cpu":0.1}}`),
		want:  "a a a a a a a a a a -",
	},
	"quantities equal numbers": {
		hosts: `{"id":"a","capacity":{"memory":2147483648}}`,
		tasks: `{"id":"t","request":{"memory":"2Gi"}},{"id":"u","request":{"memory":"1m"}}`,
		want:  "a -",
	},
	"rounding is safe": {
		hosts: `{"id":"a","capacity":{"cpu":0.0019}}`,
		tasks: repeat(2, `{"id":"t%d","request":{"cpu":0.0001}}`),
		want:  "a -",
	},
	"an unlisted resource": {
		hosts: `{"id":"a","capacity":{"cpu":1}}`,
		tasks: `{"id":"t","request":{"gpu":1}}`,
		want:  "-",
	},
	"over capacity is full, in that resource alone": {
		hosts: `{"id":"a","capacity":{"cpu":1,"gpu":1},"used":{"gpu":2}}`,
		tasks: `{"id":"t","request":{"gpu":"1m"}},{"id":"u","request":{"cpu":1}}`,
		want:  "- a",
	},
	"no hosts": {tasks: `{"id":"t","request":{"cpu":1}}`, want: "-"},
	"no tasks": {hosts: `{"id":"a","capacity":{}}`},
	"no resources": {
		hosts: `{"id":"b","capacity":{},"tasks":[{"id":"u","request":{}}]},{"id":"a","capacity":{}}`,
		tasks: `{"id":"t","request":{}}`,
		want:  "b",
	},
	"ties go to the smaller": {
		hosts: `{"id":"b","capacity":{"cpu":4},"used":{"cpu":1}},{"id":"a","capacity":{"cpu":4},"used":{"cpu":1}}`,
		tasks: `{"id":"t","request":{"cpu":1}}`,
		want:  "a",
	},
	"an honest sum of fine amounts": {
		hosts: `{"id":"a","capacity":{"cpu":1},"used":{"cpu":0.0012},
			"tasks":[` + repeat(3, `{"id":"r%d","request":{"cpu":0.0004}}`) + `]}`,
		tasks: `{"id":"t","request":{"cpu":0.5}}`,
		want:  "a",
	},
	"a selector among identical hosts": {
		hosts: `{"id":"a","capacity":{"cpu":1}},{"id":"b","capacity":{"cpu":1},"labels":{"zone":"x"}}`,
		tasks: `{"id":"t","request":{"cpu":1},"host_selector":{"zone":"x"}}`,
		want:  "b",
	},
	"max_per_host and cordons": {
		hosts: `{"id":"a","capacity":{"cpu":9},"unschedulable":true},` + repeat(2, `{"id":"h%d","capacity":{"cpu":9}}`),
		tasks: repeat(3, `{"id":"t%d","request":{"cpu":1},"workload":"w","max_per_host":1}`),
		want:  "h0 h1 -",
	},
}

func TestPlacementRules(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	for name, test := range placementRules {
		reply := place(s, `{"explain":true,"hosts":[`+test.hosts+`],"tasks":[`+test.tasks+`]}`)
		if got := hostsOf(reply); got != test.want || reply.Policy.Kind != api.KindONNX {
			t.Errorf("%s: %+v chose %q, want %q", name, reply.Policy, got, test.want)
		}
		for _, p := range reply.Placements {
			if p.Host == nil && !regexp.MustCompile(`\d`).MatchString(p.Reason) {
				t.Errorf("%s: the reason %q has no numbers", name, p.Reason)
			}
		}
	}
}

func TestExplain(t *testing.T) {
	reply := place(servetest.Start(t, serve.Config{}), `{"policy":"least-allocated","explain":true,
		"tasks":[{"id":"t","request":{"cpu":2}}],
		"hosts":[{"id":"a","capacity":{"cpu":10},"used":{"cpu":9}},
			{"id":"b","capacity":{"cpu":10},"used":{"cpu":6}},
			{"id":"c","capacity":{"cpu":10},"used":{"cpu":1}}]}`)
	want := `{"why":"\"c\" won over \"b\" because least-allocated takes the host that would be emptiest ` +
		`and most even. They differ in how full it would be (30% of cpu; against 80% of cpu).",` +
		`"others":[{"hosts":1,"reason":"with a lower or equal score"},{"hosts":1,"reason":"short of room"}],` +
		`"alternatives":[{"host":"c","score":170},{"host":"b","score":120}],` +
		`"summary":"fits 2 of 3 hosts: 1 short of cpu (needs 2, at most 1 free)",` +
		`"rejected":[{"host":"a","reason":"needs 2 cpu, and 9 of 10 is used"}],` +
		`"heuristic":{"name":"best-fit","host":"b"}}`
	expect(t, "the explanation", servetest.JSON(reply.Placements[0].Explanation), want)
}

func TestBadRequestsNameTheFieldAndValue(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	host := func(fields string) string {
		return `{"tasks":[],"hosts":[{"id":"a","capacity":{"cpu":1}` + fields + `}]}`
	}
	task := func(fields string) string { return `{"hosts":[],"tasks":[{"id":"t"` + fields + `}]}` }
	for _, test := range []struct{ body, detail string }{
		{``, "the body: is not valid JSON"},
		{`[]`, "must be an object, not []"},
		{`{"hosts":[],"tasks":[]} {}`, "more text"},
		{`{"hosts":[{"id":"a",`, "hosts[0]: is not valid JSON"},
		{`{"hosts":[]}`, "tasks: is missing"},
		{`{"tasks":[]}`, "hosts: is missing"},
		{host(`,"capcity":{}`), `hosts[0].capcity: unknown field "capcity"`},
		{host(`,"id":"b"`), "hosts[0].id: is repeated"},
		{host(`,"used":{"cpu":-2}`), `hosts[0].used.cpu: "-2" is negative`},
		{host(`,"used":{"cpu":1e30}`), `hosts[0].used.cpu: "1e30" is above`},
		{host(`,"used":{"cpu":"2GB"}`), `"2GB" is neither`},
		{host(`,"used":{"cpu":true}`), "not true"},
		{host(`,"used":{"x":1,"x":1}`), "used.x: is repeated"},
		{host(`,"power":{"max_watts":1}`), "hosts[0].power: needs idle_watts"},
		{host(`},{"id":"a","capacity":{}`), `hosts[1].id: "a" is repeated`},
		{
			host(`,"used":{"cpu":1},"tasks":[{"id":"r","request":{"cpu":2}}]`),
			`hosts[0].used.cpu: "1" is less than the 2`,
		},
		{
			host(`,"tasks":[` + repeat(3, `{"id":"r%d","request":{"cpu":"4Pi"}}`) + `]`),
			`hosts[0].tasks: their sum of "cpu"`,
		},
		{task(``), "tasks[0].request: is missing"},
		{task(`,"request":{},"duration_seconds":-5`), "tasks[0].duration_seconds: -5 is not from 0"},
		{task(`,"request":{},"max_per_host":2`), "workload is missing"},
		{task(`,"request":{}},{"id":"t","request":{}`), `tasks[1].id: "t" is repeated`},
		{`{"hosts":[],"tasks":[],"policy":"x.onnx"}`, `policy: "x.onnx" is unknown`},
		{`{"hosts":` + strings.Repeat("[", 1e6), "hosts[0]"},
	} {
		s.Refused("POST", "/v1/placements", test.body, 400, test.detail)
	}
	s.Refused("GET", "/v1/placements", "", 405, "no route")
	s.Refused("GET", "/nothing", "", 404, "no route")
}

func TestLimits(t *testing.T) {
	limits := wire.Limits{BodyBytes: 2000, Hosts: 4, Tasks: 3, RunningTasks: 2, Resources: 2, Work: 9}
	s := servetest.Start(t, serve.Config{Limits: limits})
	body := func(hosts, tasks int) string {
		return `{"hosts":[` + repeat(hosts, `{"id":"h%d","capacity":{}}`) + `],
			"tasks":[` + repeat(tasks, `{"id":"t%d","request":{}}`) + `]}`
	}
	place(s, body(3, 3))
	s.Refused("POST", "/v1/placements", strings.Repeat(" ", 2001), 413, "max-body-bytes")
	for setting, body := range map[string]string{
		"max-hosts": body(5, 1), "max-tasks": body(1, 4), "max-work": body(4, 3),
		"max-resources":     `{"hosts":[{"id":"a","capacity":{"a":1,"b":1,"c":1}}]}`,
		"max-running-tasks": `{"hosts":[{"tasks":[` + repeat(3, `{"id":"t%d","request":{}}`),
	} {
		s.Refused("POST", "/v1/placements", body, 422, setting)
	}
}

func TestABrokenModelFallsBackAndSaysSo(t *testing.T) {
	s := servetest.Start(t, serve.Config{Catalog: brokenCatalog(t)})
	reply := place(s, `{"hosts":[{"id":"a","capacity":{"cpu":1}}],"tasks":[{"id":"t","request":{"cpu":1}}]}`)
	expect(t, "the policy", reply.Policy.Name+" "+reply.Policy.Kind, "best-fit heuristic")
	expect(t, "the cause is named", strings.Contains(reply.Policy.Fallback, "not an ONNX file"), true)
	expect(t, "the host", hostsOf(reply), "a")
	if health := servetest.Call[api.Health](s, "GET", "/readyz", ""); health.Status != "degraded" {
		t.Errorf("readiness is %q", health.Status)
	}
	hasMetric(t, s, `berth_fallbacks_total{cause="load",policy="pack"} 1`)
	_, metrics := s.Do("GET", "/metrics", "")
	down := regexp.MustCompile(`berth_model_ready{policy="pack".*} 0`)
	expect(t, "a model is shown as down", down.MatchString(metrics), true)
}

func TestEveryRouteAndExampleMatchesTheOpenAPIDocument(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	paths := servetest.Call[struct{ Paths map[string]map[string]any }](s, "GET", "/openapi.json", "").Paths
	for _, route := range s.Handler.Router().Routes() {
		path := regexp.MustCompile(`:(\w+)`).ReplaceAllString(route.Path, "{$1}")
		if paths[path][strings.ToLower(route.Method)] == nil {
			t.Errorf("%s %s is not documented", route.Method, path)
		}
		if route.Method == http.MethodGet && path == route.Path {
			s.Do("GET", path, "")
		}
	}
	for _, model := range servetest.Call[api.Models](s, "GET", "/v1/models", "").Models {
		route := "/v1/placements"
		if model.Name == "consolidate" {
			route = "/v1/plans"
		}
		reply := servetest.Call[struct{ Policy api.Policy }](s, "POST", route, example(t, model.Name))
		want := api.Policy{Name: model.Name, Kind: api.KindONNX, Version: model.Version}
		expect(t, "the policy of the example", reply.Policy, want)
	}
}

func TestSharesOfACard(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	for _, test := range []struct{ cards, tasks, want string }{
		{`[0.6,0.6]`, `{"id":"t","request":{"gpu":0.5}}`, "-[]"}, // 0.8 is free, and on no one card
		{`[0.6,0.3]`, `{"id":"t","request":{"gpu":0.5}}`, "a[1]"},
		{`[0.1,0,0.1,0]`, `{"id":"t","request":{"gpu":2}},{"id":"u","request":{"gpu":1}}`, "a -[1 3][]"},
		{`[0.5,1]`, repeat(3, `{"id":"t%d","request":{"gpu":0.25}}`), "a a -[0][0][]"},
	} {
		for _, policy := range []string{"pack", "fgd", "best-fit"} {
			const body = `{"policy":%q,"hosts":[{"id":"a","capacity":{"gpu":%d},"cards":%s}],"tasks":[%s]}`
			reply := place(s, fmt.Sprintf(body, policy, strings.Count(test.cards, ",")+1, test.cards, test.tasks))
			got := hostsOf(reply)
			for _, p := range reply.Placements {
				got += fmt.Sprint(p.Cards)
			}
			expect(t, policy+" on "+test.cards, got, test.want)
		}
	}
	const tooFew = `{"hosts":[{"id":"a","capacity":{"gpu":4},"cards":[0]}],"tasks":[]}`
	s.Refused("POST", "/v1/placements", tooFew, 400, "capacity.gpu must be 1")
}

// oneByOne places tasks in a request each, and lists their hosts as hostsOf does.
func oneByOne(s *servetest.Server, hosts []api.Host, tasks []api.Task) string {
	hosts = slices.Clone(hosts)
	var chosen []string
	for _, task := range tasks {
		id := hostsOf(place(s, servetest.JSON(api.PlacementRequest{Hosts: hosts, Tasks: []api.Task{task}})))
		chosen = append(chosen, id)
		if i := slices.IndexFunc(hosts, func(h api.Host) bool { return h.ID == id }); i >= 0 {
			hosts[i].Tasks = append(hosts[i].Tasks, task)
		}
	}
	return strings.Join(chosen, " ")
}

// waste counts the hosts used, and a task without one as 100.
func waste(hosts string) int {
	return 100*strings.Count(hosts, "-") + len(slices.Compact(slices.Sorted(strings.FieldsSeq(hosts))))
}

func TestABatchIsNeverWorseThanOneByOne(t *testing.T) {
	s, better := servetest.Start(t, serve.Config{}), 0
	for seed := range uint64(40) {
		rng := rand.New(rand.NewPCG(seed, 1))
		hosts, tasks := make([]api.Host, 5+seed%4), make([]api.Task, 18)
		for i := range hosts {
			hosts[i] = api.Host{ID: fmt.Sprint("h", i), Capacity: api.Resources{"cpu": "10", "memory": "10"}}
		}
		for i := range tasks {
			request := api.Resources{"cpu": quantity(1 + rng.IntN(6)), "memory": quantity(1 + rng.IntN(4))}
			tasks[i] = api.Task{ID: fmt.Sprint("t", i), Request: request}
		}
		body := servetest.JSON(api.PlacementRequest{Hosts: hosts, Tasks: tasks})
		batch, single := hostsOf(place(s, body)), oneByOne(s, hosts, tasks)
		if waste(batch) > waste(single) || batch != hostsOf(place(s, body)) {
			t.Errorf("seed %d: the batch gave %s, and one by one %s", seed, batch, single)
		} else if waste(batch) < waste(single) {
			better++
		}
	}
	if better < 10 {
		t.Errorf("only %d of 40 batches gained from the search", better)
	}
}

func TestADecisionCanBeExplainedLaterByItsID(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	reply := httptest.NewRecorder()
	body := strings.NewReader(`{"tasks":[{"id":"t","request":{"cpu":1}}],
		"hosts":[{"id":"a","capacity":{"cpu":9},"used":{"cpu":8}},{"id":"b","capacity":{"cpu":9},"used":{"cpu":1}}]}`)
	request := httptest.NewRequestWithContext(t.Context(), "POST", "http://localhost/v1/placements", body)
	s.Handler.ServeHTTP(reply, request)
	// This one uses the first request's memory again.
	place(s, `{"hosts":[{"id":"x","capacity":{}}],"tasks":[{"id":"y","request":{}}]}`)
	id := reply.Header().Get(api.DecisionHeader)
	p := servetest.Call[api.Decision](s, "GET", "/v1/decisions/"+id, "").Placements[0]
	expect(t, "the decision", fmt.Sprint(p.Task, *p.Host, p.Explanation.Alternatives[1].Host), "tab")
	s.Refused("GET", "/v1/decisions/1", "", 404, "not among")
}
