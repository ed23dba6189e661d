package serve_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/baselines"
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cost"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/serve"
	"github.com/berth/berth/serve/guard"
	"github.com/berth/berth/serve/kube/kubetest"
	"github.com/berth/berth/serve/kube/objects"
	"github.com/berth/berth/serve/servetest"
	"github.com/berth/berth/serve/wire"
)

// spy is a policy that scores everything alike, and notes what its first decision showed it.
type spy struct {
	look func(*decide.Decision) string
	seen atomic.Pointer[string]
}

// newSpy offers a spy, as a scenario's baseline, to the servers that the test starts.
func newSpy(t *testing.T, scenario string, look func(*decide.Decision) string) *spy {
	s, usual := &spy{look: look}, baselines.All
	added := baselines.Baseline{Scenario: scenario, Name: s.Name(), New: func(uint64) decide.Policy { return s }}
	baselines.All = append(slices.Clone(usual), added)
	t.Cleanup(func() { baselines.All = usual })
	return s
}

func (*spy) Name() string { return "spy" }

func (s *spy) Score(_ context.Context, d *decide.Decision, scores []float32) error {
	s.seen.CompareAndSwap(nil, new(s.look(d)))
	clear(scores)
	return nil
}

// report returns what the spy has noted, and forgets it.
func (s *spy) report() string {
	if seen := s.seen.Swap(nil); seen != nil {
		return *seen
	}
	return "nothing"
}

func priceAndFullness(d *decide.Decision) string {
	var prices []float64
	for _, h := range d.State.Hosts() {
		prices = append(prices, d.State.Host(h).Price.Or(-1))
	}
	return fmt.Sprint(slices.Compact(prices), d.RunsFull)
}

const plainType = `"` + cost.InstanceTypeLabel + `":"plain"`

// priced is the settings of a server whose schedulers ask the spy, and for which a plain host costs 2.5.
func priced(runsFull bool) serve.Config {
	converter := &objects.Converter{Prices: cost.Prices{"plain": {{PerHour: 2.5}}}}
	return serve.Config{Policy: "spy", RunsFull: runsFull, Converter: converter}
}

// plainHosts are two hosts, of which one is in use so that there is a choice.
func plainHosts(prefix string) string {
	const fields = `"capacity":{"cpu":8,"memory":"32Gi","pods":9},"labels":{` + plainType + `}`
	return fmt.Sprintf(`{"id":"%s-1",%s},{"id":"%[1]s-2",%[2]s,"used":{"cpu":1}}`, prefix, fields)
}

func TestPricesAndRunsFullReachThePolicyOnEveryRoute(t *testing.T) {
	const placement = `{"policy":"spy","tasks":[{"id":"t","request":{"cpu":1}}],`
	policy := newSpy(t, "pack", priceAndFullness)
	volcano := strings.ReplaceAll(sample(t, "volcano-prioritize"), `{"name":"node-`,
		`{"labels":{`+plainType+`},"name":"node-`)
	streamed := `{"Unread":"` + strings.Repeat("x", guard.LargeBytes) + `",` + volcano[1:]
	for _, runsFull := range []bool{false, true} {
		s := servetest.Start(t, priced(runsFull))
		register(s, "kubernetes", plainHosts("node"))
		register(s, "nova", plainHosts("host"))
		for name, c := range map[string]struct{ path, body string }{
			"hosts":             {"/v1/placements", placement + `"hosts":[` + plainHosts("h") + `]}`},
			"a cluster":         {"/v1/placements", placement + `"cluster":"nova","dry_run":true}`},
			"Kubernetes":        {"/v1/kubernetes/prioritize", sample(t, podLevel)},
			"Nova":              {"/v1/nova/hosts", novaCall(t)},
			"Volcano":           {"/v1/volcano/prioritize", volcano},
			"Volcano, streamed": {"/v1/volcano/prioritize", streamed},
		} {
			s.Do("POST", c.path, c.body)
			expect(t, name, policy.report(), fmt.Sprint("[2.5] ", runsFull))
		}
		place(s, placement+fmt.Sprintf(`"cluster":"nova","runs_full":%t}`, !runsFull))
		expect(t, "a request that says otherwise", policy.report(), fmt.Sprint("[2.5] ", !runsFull))
	}
}

func TestPricesAndRunsFullReachThePolicyOfAWatchedCluster(t *testing.T) {
	policy := newSpy(t, "pack", priceAndFullness)
	plain := func(name string) string {
		return strings.Replace(watchedNode(name, "x", ""), `"labels":{`, `"labels":{`+plainType+",", 1)
	}
	s := watchingWith(t, priced(true), kubetest.Cluster{
		objects.Nodes: {plain("a"), plain("b")},
		objects.Pods:  {replica("first", "a")},
	})
	scores(s, `{"Pod":{"spec":{"containers":[{}]}},"NodeNames":["a","b"]}`)
	expect(t, "what the policy saw", policy.report(), "[2.5] true")
}

// timesOfTasks lists each task's age and the time that it has left, in whole hours and in order.
func timesOfTasks(d *decide.Decision) string {
	const hour = 3600
	s := d.State
	hoursTo := func(instant cluster.Optional) string {
		if !instant.Known {
			return "?"
		}
		return fmt.Sprintf("%+.0f", (instant.Value-s.Now)/hour)
	}
	var list []string
	for _, h := range s.Hosts() {
		for _, t := range s.Tasks(h) {
			list = append(list, hoursTo(t.Born)+hoursTo(t.End()))
		}
	}
	slices.Sort(list)
	return strings.Join(list, " ")
}

func TestAgesAndRunTimesReachAPlan(t *testing.T) {
	policy := newSpy(t, "consolidate", timesOfTasks)
	s := servetest.Start(t, serve.Config{})
	hosts := host("a", "", `1 ,"age_seconds":7200,"duration_seconds":36000`) + "," + host("b", "", "1")
	plan(s, `{"policy":"spy","hosts":[`+hosts+`]}`)
	expect(t, "from hosts", policy.report(), "-2+10 ??")

	// The workload's first task moves, and ends after 4 hours. So the second, which then starts, is given 4.
	const started = `"started":[{"host":"a","task":{"id":%q,"request":{"cpu":1},"workload":"w"}}]`
	registerAt(s, "c", "1800000000", hosts)
	patch(s, `{"now_seconds":1800000000,`+fmt.Sprintf(started, "first")+`}`)
	patch(s, `{"now_seconds":1800003600,"moved":[{"task":"first","to":"b"}]}`)
	patch(s, `{"now_seconds":1800014400,"ended":["first"]}`)
	patch(s, `{"now_seconds":1800014400,`+fmt.Sprintf(started, "second")+`}`)
	patch(s, `{"now_seconds":1800018000,"moved":[{"task":"second","to":"b"}]}`)
	plan(s, `{"policy":"spy","cluster":"c","now_seconds":1800018000}`)
	expect(t, "from a cluster, 5 hours on", policy.report(), "-1+3 -7+5 ??")
}

func TestAgesAndLearnedRunTimesReachAPlanForAWatchedCluster(t *testing.T) {
	policy := newSpy(t, "consolidate", timesOfTasks)
	began := time.Now().Add(-10 * time.Hour).Format(time.RFC3339)
	aged := func(name, on string) string {
		fields := fmt.Sprintf(`"creationTimestamp":%q,"annotations":{%q:"off"},"name"`, began, objects.FloorAnnotation)
		return strings.Replace(replica(name, on), `"name"`, fields, 1)
	}
	s := watching(t, kubetest.Cluster{
		objects.Nodes: {watchedNode("a", "x", ""), watchedNode("b", "x", "")},
		objects.Pods:  {aged("p", "a"), aged("q", "b")},
	})
	plan(s, `{"policy":"spy","cluster":"kubernetes"}`)
	// Nothing is known when the first pod is seen. Its 10 hours, over a quarter of an end, give the second 40.
	expect(t, "what the policy saw", policy.report(), "-10+30 -10?")
}

func TestANullInAMapCountsAsLeftOut(t *testing.T) {
	decoder := wire.Decoder{Limits: wire.DefaultLimits}
	request, err := decoder.Placement([]byte(`{
		"hosts": [{"id": "a", "capacity": {"gpu": null, "cpu": 4}, "labels": {"zone": null}}],
		"tasks": [{"id": "t", "request": {"cpu": null, "tpu": null}}]}`))
	if err != nil {
		t.Fatal(err)
	}
	s := request.State
	if !slices.Equal(s.Resources, []string{"cpu"}) || len(s.Host(0).Labels) > 0 || request.Tasks[0].Request[0] != 0 {
		t.Errorf("got %q, %+v and %+v", s.Resources, s.Host(0), request.Tasks[0])
	}
}

func TestABodyInAnotherEncodingIsToldSo(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	s.Refused("POST", "/v1/placements", "\x1f\x8b\x08\x00", 400, "the body is gzipped")
	s.Refused("POST", "/v1/plans", "\xff\xfe{\x00}\x00", 400, "the body is UTF-16")
	s.Refused("POST", "/v1/plans", "{\x00}\x00", 400, "the body is UTF-16")
}

func TestNoHostsGetAPlainAnswerFromEveryModel(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	const task = `{"id": "%d", "request": {"cpu": 1}, "length": 1, "age_seconds": 0, "deadline_seconds": 3,
		"duration_seconds": 5}`
	for _, scenario := range []string{"pack", "queue", "dispatch", "colocate"} {
		reply := servetest.Call[api.PlacementReply](s, "POST", "/v1/placements", fmt.Sprintf(
			`{"scenario": %q, "backlog_cpu_seconds": 9, "hosts": [], "tasks": [`+task+`,`+task+`]}`, scenario, 1, 2))
		if reply.Policy.Fallback != "" || reply.Placements[0].Host != nil || reply.Placements[0].Reason == "" {
			t.Errorf("%s: got %+v", scenario, reply)
		}
	}
}

func TestAHostWithNoPowerHasOneEstimate(t *testing.T) {
	// Host a is taken to draw what b does at half load, 325 W. Its task would add 275 W to b.
	reply := servetest.Call[api.PlanReply](servetest.Start(t, serve.Config{}), "POST", "/v1/plans", `{"hosts": [
		{"id": "a", "capacity": {"cpu": 8}, "tasks": [{"id": "x", "request": {"cpu": 4}}]},
		{"id": "b", "capacity": {"cpu": 8}, "power": {"idle_watts": 50, "max_watts": 600},
			"tasks": [{"id": "y", "request": {"cpu": 1}, "pinned": true}]}]}`)
	if reply.WattsSaved != 50 || reply.SavingPerHour != 50 {
		t.Errorf("got %+v", reply)
	}
}
