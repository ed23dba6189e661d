package serve_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/serve"
	"github.com/berth/berth/serve/clusters"
	"github.com/berth/berth/serve/servetest"
	"github.com/berth/berth/serve/wire"
)

// clocked starts a server whose clusters live on a clock that the test moves.
func clocked(t *testing.T, config serve.Config) (*servetest.Server, func(time.Duration)) {
	var passed atomic.Int64
	config.Clusters.Now = func() time.Time { return time.Unix(0, passed.Load()) }
	return servetest.Start(t, config), func(d time.Duration) { passed.Add(int64(d)) }
}

func register(s *servetest.Server, name, hosts string) {
	servetest.Call[api.Cluster](s, "PUT", "/v1/clusters/"+name, `{"hosts":[`+hosts+`]}`)
}

func patch(s *servetest.Server, change string) {
	servetest.Call[api.Cluster](s, "PATCH", "/v1/clusters/c", change)
}

// cpuUsed lists what each host of a cluster uses.
func cpuUsed(s *servetest.Server, name string) string {
	var list []string
	for _, h := range servetest.Call[api.Cluster](s, "GET", "/v1/clusters/"+name, "").Hosts {
		list = append(list, h.ID+"="+string(h.Used["cpu"]))
	}
	return strings.Join(list, " ")
}

func ask(s *servetest.Server, id, more string) string {
	return hostsOf(place(s, `{"cluster":"c","tasks":[{"id":"`+id+`","request":{"cpu":1}}]`+more+`}`))
}

func hasMetric(t *testing.T, s *servetest.Server, lines ...string) {
	t.Helper()
	_, text := s.Do("GET", "/metrics", "")
	for _, line := range lines {
		if !strings.Contains(text, line+"\n") {
			t.Errorf("the metrics lack %s", line)
		}
	}
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

const twoSlots = `{"id":"a","capacity":{"cpu":1}},{"id":"b","capacity":{"cpu":1}}`

func TestAdviceIsHeldUntilConfirmedReleasedOrExpired(t *testing.T) {
	s, wait := clocked(t, serve.Config{})
	register(s, "c", twoSlots)
	expect(t, "a dry run", ask(s, "x", `,"dry_run":true`), "a")
	expect(t, "three tasks", ask(s, "x", "")+ask(s, "y", "")+ask(s, "z", ""), "ab-")
	expect(t, "a retry replaces its own advice", ask(s, "x", ""), "a")
	patch(s, `{"confirm":["x"],"release":["y"]}`)
	expect(t, "after a release", ask(s, "z", ""), "b")
	wait(6 * time.Minute)
	expect(t, "after expiry", cpuUsed(s, "c"), "a=1 b=")
	s.Refused("PATCH", "/v1/clusters/c", `{"ended":["x"],"confirm":["z"]}`, 409, "may have expired")
	s.Refused("POST", "/v1/placements", `{"cluster":"c","tasks":[{"id":"x","request":{}}]}`, 409, "already runs")
	patch(s, `{"ended":["x"]}`)
	expect(t, "advised again", ask(s, "w", ""), "a")
	patch(s, `{"started":[{"host":"b","task":{"id":"w","request":{"cpu":1}}}]}`)
	expect(t, "advised to a and started on b", cpuUsed(s, "c"), "a= b=1")
	hasMetric(t, s, `berth_advice_total{outcome="followed"} 1`, `berth_advice_total{outcome="ignored"} 1`, `berth_advice_total{outcome="expired"} 1`, `berth_advice_total{outcome="released"} 1`)
}

func TestConcurrentCallsGetDifferentSlots(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	register(s, "c", repeat(20, `{"id":"h%d","capacity":{"cpu":1}}`))
	var callers sync.WaitGroup
	for i := range 20 {
		callers.Go(func() { ask(s, fmt.Sprint(i), "") })
	}
	callers.Wait()
	expect(t, "full hosts", strings.Count(cpuUsed(s, "c"), "=1"), 20)
}

func TestClusterBounds(t *testing.T) {
	limits := wire.DefaultLimits
	limits.Hosts = 2
	s, wait := clocked(t, serve.Config{Limits: limits, Clusters: clusters.Config{MaxClusters: 1}})
	const request = `{"cluster":"c","tasks":[]}`
	s.Refused("POST", "/v1/placements", request, 404, "register it")
	s.Refused("PATCH", "/v1/clusters/c", `{}`, 404, "register it")
	register(s, "c", twoSlots)
	s.Refused("PUT", "/v1/clusters/d", `{"hosts":[]}`, 422, "max-clusters")
	s.Refused("PATCH", "/v1/clusters/c", `{"hosts":[{"id":"c","capacity":{}}]}`, 422, "max-hosts")
	wait(16 * time.Minute)
	s.Refused("POST", "/v1/placements", request, 409, "max-cluster-age")
	hasMetric(t, s, `berth_cluster_state_age_seconds{cluster="c"} 960`)
	patch(s, `{}`)
	place(s, request)
	s.Do("DELETE", "/v1/clusters/c", "")
	s.Refused("GET", "/v1/clusters/c", "", 404, "not registered")
}

func TestAStaleMeasurementIsIgnoredAndTheReplySaysSo(t *testing.T) {
	s, wait := clocked(t, serve.Config{})
	register(s, "c", `{"id":"a","capacity":{"cpu":10},"tasks":[{"id":"x","request":{"cpu":1},"usage":{"cpu":7}}]},
		{"id":"b","capacity":{"cpu":10},"tasks":[{"id":"y","request":{"cpu":1},"usage":{"cpu":7}}]}`)
	fresh := servetest.Call[api.PlanReply](s, "POST", "/v1/plans", `{"cluster":"c"}`)
	wait(11 * time.Minute)
	stale := servetest.Call[api.PlanReply](s, "POST", "/v1/plans", `{"cluster":"c"}`)
	if len(fresh.Moves)+len(fresh.Warnings) != 0 || len(stale.Moves) != 1 || !strings.Contains(fmt.Sprint(stale.Warnings), "was ignored") {
		t.Errorf("fresh %+v, stale %+v", fresh, stale)
	}
}

func TestAClusterLearnsLifetimesFromTasksThatEnd(t *testing.T) {
	s, wait := clocked(t, serve.Config{Clusters: clusters.Config{MaxAge: 1000 * time.Hour}})
	register(s, "c", `{"id":"a","capacity":{"cpu":9}},{"id":"b","capacity":{"cpu":9}}`)
	started := func(host, id, more string) string {
		return `{"host":"` + host + `","task":{"id":"` + id + `","request":{"cpu":2}` + more + `}}`
	}
	patch(s, `{"started":[`+started("a", "x", `,"workload":"slow"`)+`]}`)
	wait(10 * time.Hour)
	patch(s, `{"ended":["x"],"started":[`+started("a", "brief", `,"duration_seconds":60`)+`,`+started("b", "lasting", `,"duration_seconds":40000`)+`]}`)
	for workload, want := range map[string]string{"slow": "b", "unseen": "a"} {
		expect(t, workload, hostsOf(place(s, `{"policy":"align-by-end-time","cluster":"c","dry_run":true,"tasks":[{"id":"t","request":{"cpu":1},"workload":"`+workload+`"}]}`)), want)
	}
}

// After any series of changes, a cluster holds what a plain map says, and answers as its hosts would.
func TestAChangedClusterEqualsItsDescription(t *testing.T) {
	s, _ := clocked(t, serve.Config{})
	register(s, "c", "")
	rng, hosts, tasks := rand.New(rand.NewPCG(1, 2)), map[string]bool{}, map[string]string{}
	for step := range 600 {
		host, task := fmt.Sprint("h", rng.IntN(8)), fmt.Sprint("t", rng.IntN(30))
		var change api.ClusterChange
		switch kind := rng.IntN(10); {
		case kind == 0:
			change.RemoveHosts = []string{host}
			delete(hosts, host)
			maps.DeleteFunc(tasks, func(_, on string) bool { return on == host })
		case kind == 1 || !hosts[host]:
			change.Hosts, hosts[host] = []api.Host{{ID: host, Capacity: api.Resources{"cpu": api.Quantity(fmt.Sprint(4 << rng.IntN(2))), "memory": "8"},
				Used: api.Resources{"memory": api.Quantity(fmt.Sprint(rng.IntN(3)))}}}, true
			maps.DeleteFunc(tasks, func(_, on string) bool { return on == host })
		case kind < 7:
			change.Started, tasks[task] = []api.StartedTask{{Host: host, Task: api.Task{ID: task, Request: api.Resources{"cpu": "1"}, DurationSeconds: new(float64(1 + rng.IntN(999)))}}}, host
		default:
			change.Ended = []string{task}
			delete(tasks, task)
		}
		patch(s, servetest.JSON(change))
		described, listed := servetest.Call[api.Cluster](s, "GET", "/v1/clusters/c", ""), map[string]string{}
		for _, h := range described.Hosts {
			for _, task := range h.Tasks {
				listed[task.ID] = h.ID
			}
		}
		const probe = `,"explain":true,"tasks":[{"id":"new","request":{"cpu":1,"memory":1},"duration_seconds":300}]}`
		kept, sent := place(s, `{"cluster":"c","dry_run":true`+probe), place(s, `{"hosts":`+servetest.JSON(described.Hosts)+probe)
		if len(described.Hosts) != len(hosts) || !maps.Equal(listed, tasks) || servetest.JSON(kept) != servetest.JSON(sent) {
			t.Fatalf("step %d: it lists %v, want %v\nkept %s\nsent %s", step, listed, tasks, servetest.JSON(kept), servetest.JSON(sent))
		}
	}
}
