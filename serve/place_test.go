package serve_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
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

func TestPlacementRules(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	for name, test := range map[string]struct{ hosts, tasks, want string }{
		"ten tenths fill one":      {`{"id":"a","capacity":{"cpu":1}}`, repeat(11, `{"id":"t%d","request":{"cpu":0.1}}`), "a a a a a a a a a a -"},
		"quantities equal numbers": {`{"id":"a","capacity":{"memory":2147483648}}`, `{"id":"t","request":{"memory":"2Gi"}},{"id":"u","request":{"memory":"1m"}}`, "a -"},
		"rounding is safe":         {`{"id":"a","capacity":{"cpu":0.0019}}`, repeat(2, `{"id":"t%d","request":{"cpu":0.0001}}`), "a -"},
		"an unlisted resource":     {`{"id":"a","capacity":{"cpu":1}}`, `{"id":"t","request":{"gpu":1}}`, "-"},
		"over capacity is full":    {`{"id":"a","capacity":{"cpu":1},"used":{"cpu":2}}`, `{"id":"t","request":{}}`, "-"},
		"no hosts":                 {``, `{"id":"t","request":{"cpu":1}}`, "-"},
		"no tasks":                 {`{"id":"a","capacity":{}}`, ``, ""},
		"no resources":             {`{"id":"b","capacity":{},"tasks":[{"id":"u","request":{}}]},{"id":"a","capacity":{}}`, `{"id":"t","request":{}}`, "b"},
		"ties go to the smaller":   {`{"id":"b","capacity":{"cpu":4},"used":{"cpu":1}},{"id":"a","capacity":{"cpu":4},"used":{"cpu":1}}`, `{"id":"t","request":{"cpu":1}}`, "a"},
		"an honest sum of fine amounts": {`{"id":"a","capacity":{"cpu":1},"used":{"cpu":0.0012},"tasks":[` + repeat(3, `{"id":"r%d","request":{"cpu":0.0004}}`) + `]}`,
			`{"id":"t","request":{"cpu":0.5}}`, "a"},
		"a selector among identical hosts": {`{"id":"a","capacity":{"cpu":1}},{"id":"b","capacity":{"cpu":1},"labels":{"zone":"x"}}`,
			`{"id":"t","request":{"cpu":1},"host_selector":{"zone":"x"}}`, "b"},
		"max_per_host and cordons": {`{"id":"a","capacity":{"cpu":9},"unschedulable":true},` + repeat(2, `{"id":"h%d","capacity":{"cpu":9}}`),
			repeat(3, `{"id":"t%d","request":{"cpu":1},"workload":"w","max_per_host":1}`), "h0 h1 -"},
	} {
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
	e := place(servetest.Start(t, serve.Config{}), `{"policy":"least-allocated","explain":true,"tasks":[{"id":"t","request":{"cpu":2}}],"hosts":[
		{"id":"a","capacity":{"cpu":10},"used":{"cpu":9}},{"id":"b","capacity":{"cpu":10},"used":{"cpu":6}},{"id":"c","capacity":{"cpu":10},"used":{"cpu":1}}]}`).Placements[0].Explanation
	want := `{"alternatives":[{"host":"c","score":170},{"host":"b","score":120}],"summary":"fits 2 of 3 hosts: 1 short of cpu (needs 2, at most 1 free)",` +
		`"rejected":[{"host":"a","reason":"needs 2 cpu, and 9 of 10 is used"}],"heuristic":{"name":"best-fit","host":"b"}}`
	if got := servetest.JSON(e); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestBadRequestsNameTheFieldAndValue(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	host := func(fields string) string {
		return `{"tasks":[],"hosts":[{"id":"a","capacity":{"cpu":1}` + fields + `}]}`
	}
	task := func(fields string) string { return `{"hosts":[],"tasks":[{"id":"t"` + fields + `}]}` }
	for body, detail := range map[string]string{
		``:                                "the body: is not valid JSON",
		`[]`:                              "must be an object, not []",
		`{"hosts":[],"tasks":[]} {}`:      "more text",
		`{"hosts":[{"id":"a",`:            "hosts[0]: is not valid JSON",
		`{"hosts":[]}`:                    "tasks: is missing",
		`{"tasks":[]}`:                    "hosts: is missing",
		host(`,"capcity":{}`):             `hosts[0].capcity: unknown field "capcity"`,
		host(`,"id":"b"`):                 "hosts[0].id: is repeated",
		host(`,"used":{"cpu":-2}`):        `hosts[0].used.cpu: "-2" is negative`,
		host(`,"used":{"cpu":1e30}`):      `hosts[0].used.cpu: "1e30" is above`,
		host(`,"used":{"cpu":"2GB"}`):     `"2GB" is neither`,
		host(`,"used":{"cpu":true}`):      "not true",
		host(`,"used":{"x":1,"x":1}`):     "used.x: is repeated",
		host(`,"power":{"max_watts":1}`):  "hosts[0].power: needs idle_watts",
		host(`},{"id":"a","capacity":{}`): `hosts[1].id: "a" is repeated`,
		host(`,"used":{"cpu":1},"tasks":[{"id":"r","request":{"cpu":2}}]`):           `hosts[0].used.cpu: "1" is less than the 2`,
		host(`,"tasks":[` + repeat(3, `{"id":"r%d","request":{"cpu":"4Pi"}}`) + `]`): `hosts[0].tasks: their sum of "cpu"`,
		task(``): "tasks[0].request: is missing",
		task(`,"request":{},"duration_seconds":-5`):   "tasks[0].duration_seconds: -5 is not from 0",
		task(`,"request":{},"max_per_host":2`):        "workload is missing",
		task(`,"request":{}},{"id":"t","request":{}`): `tasks[1].id: "t" is repeated`,
		`{"hosts":[],"tasks":[],"policy":"x.onnx"}`:   `policy: "x.onnx" is unknown`,
		`{"hosts":` + strings.Repeat("[", 1e6):        "hosts[0]",
	} {
		s.Refused("POST", "/v1/placements", body, 400, detail)
	}
	s.Refused("GET", "/v1/placements", "", 405, "no route")
	s.Refused("GET", "/nothing", "", 404, "no route")
}

func TestLimits(t *testing.T) {
	s := servetest.Start(t, serve.Config{Limits: wire.Limits{BodyBytes: 2000, Hosts: 4, Tasks: 3, RunningTasks: 2, Resources: 2, Work: 9}})
	body := func(hosts, tasks int) string {
		return `{"hosts":[` + repeat(hosts, `{"id":"h%d","capacity":{}}`) + `],"tasks":[` + repeat(tasks, `{"id":"t%d","request":{}}`) + `]}`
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
	if p := reply.Policy; p.Name != "best-fit" || p.Kind != api.KindHeuristic || !strings.Contains(p.Fallback, "not an ONNX file") || hostsOf(reply) != "a" {
		t.Errorf("got %+v", reply)
	}
	if health := servetest.Call[api.Health](s, "GET", "/readyz", ""); health.Status != "degraded" {
		t.Errorf("readiness is %q", health.Status)
	}
	hasMetric(t, s, `berth_fallbacks_total{cause="load",policy="pack"} 1`)
	_, metrics := s.Do("GET", "/metrics", "")
	expect(t, "a model is shown as down", regexp.MustCompile(`berth_model_ready{policy="pack".*} 0`).MatchString(metrics), true)
}

func TestEveryRouteAndExampleMatchesTheOpenAPIDocument(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	paths := servetest.Call[struct{ Paths map[string]map[string]any }](s, "GET", "/openapi.json", "").Paths
	for _, route := range s.Handler.Routes() {
		path := regexp.MustCompile(`:(\w+)`).ReplaceAllString(route.Path, "{$1}")
		if paths[path][strings.ToLower(route.Method)] == nil {
			t.Errorf("%s %s is not documented", route.Method, path)
		}
		if route.Method == http.MethodGet && path == route.Path {
			s.Do("GET", path, "")
		}
	}
	for _, model := range servetest.Call[api.Models](s, "GET", "/v1/models", "").Models {
		body, err := os.ReadFile("../examples/" + model.Name + ".json")
		if err != nil {
			t.Fatal(err)
		}
		route := "/v1/placements"
		if model.Name == "consolidate" {
			route = "/v1/plans"
		}
		if got := servetest.Call[struct{ Policy api.Policy }](s, "POST", route, string(body)).Policy; got != (api.Policy{Name: model.Name, Kind: api.KindONNX, Version: model.Version}) {
			t.Errorf("the example of %s was answered by %+v", model.Name, got)
		}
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
			reply := place(s, fmt.Sprintf(`{"policy":%q,"hosts":[{"id":"a","capacity":{"gpu":%d},"cards":%s}],"tasks":[%s]}`, policy, strings.Count(test.cards, ",")+1, test.cards, test.tasks))
			got := hostsOf(reply)
			for _, p := range reply.Placements {
				got += fmt.Sprint(p.Cards)
			}
			expect(t, policy+" on "+test.cards, got, test.want)
		}
	}
	s.Refused("POST", "/v1/placements", `{"hosts":[{"id":"a","capacity":{"gpu":4},"cards":[0]}],"tasks":[]}`, 400, "capacity.gpu must be 1")
}

func TestABatchIsNeverWorseThanOneByOne(t *testing.T) {
	s, better := servetest.Start(t, serve.Config{}), 0
	for seed := range uint64(40) {
		rng, tasks := rand.New(rand.NewPCG(seed, 1)), make([]string, 18)
		hosts, single := repeat(5+int(seed%4), `{"id":"h%d","capacity":{"cpu":10,"memory":10}}`), ""

		for i := range tasks {
			tasks[i] = fmt.Sprintf(`{"id":"t%d","request":{"cpu":%d,"memory":%d}}`, i, 1+rng.IntN(6), 1+rng.IntN(4))
		}
		var described []api.Host
		_ = json.Unmarshal([]byte("["+hosts+"]"), &described)
		for _, text := range tasks {
			host := hostsOf(place(s, `{"hosts":`+servetest.JSON(described)+`,"tasks":[`+text+`]}`))
			if single += host + " "; host != "-" {
				h := &described[slices.IndexFunc(described, func(h api.Host) bool { return h.ID == host })]
				h.Tasks = append(h.Tasks, api.Task{})
				_ = json.Unmarshal([]byte(text), &h.Tasks[len(h.Tasks)-1])
			}
		}
		body := `{"hosts":[` + hosts + `],"tasks":[` + strings.Join(tasks, ",") + `]}`
		batch := hostsOf(place(s, body))
		waste := func(placed string) int {
			return 100*strings.Count(placed, "-") + len(slices.Compact(slices.Sorted(strings.FieldsSeq(placed))))
		}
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
	s.Handler.ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), "POST", "http://localhost/v1/placements", strings.NewReader(
		`{"hosts":[{"id":"a","capacity":{"cpu":9},"used":{"cpu":8}},{"id":"b","capacity":{"cpu":4}}],"tasks":[{"id":"t","request":{"cpu":1}}]}`)))
	place(s, `{"hosts":[{"id":"x","capacity":{}}],"tasks":[{"id":"y","request":{}}]}`) // reuses the first request's memory
	p := servetest.Call[api.Decision](s, "GET", "/v1/decisions/"+reply.Header().Get(api.DecisionHeader), "").Placements[0]
	expect(t, "the decision", fmt.Sprint(p.Task, *p.Host, p.Explanation.Alternatives[1].Host), "tab")
	s.Refused("GET", "/v1/decisions/1", "", 404, "not among")
}
