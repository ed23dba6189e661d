package serve_test

import (
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve"
	"github.com/berth/berth/serve/clusters"
	"github.com/berth/berth/serve/guard"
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

func describe(s *servetest.Server, name string) api.Cluster {
	return servetest.Call[api.Cluster](s, "GET", "/v1/clusters/"+name, "")
}

// thousandths is 0 for an amount that was left out.
func thousandths(q api.Quantity) int64 {
	amount, _, _ := cluster.ParseAmount([]byte(q))
	return amount
}

// cpuUsed lists the CPU that is used or held on each host of a cluster, and nothing for none.
func cpuUsed(s *servetest.Server, name string) string {
	var list []string
	for _, h := range describe(s, name).Hosts {
		entry := h.ID + "="
		if taken := thousandths(h.Used["cpu"]) + thousandths(h.Held["cpu"]); taken > 0 {
			entry += cluster.FormatAmount(taken)
		}
		list = append(list, entry)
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
	for _, outcome := range []string{"followed", "ignored", "expired", "released"} {
		hasMetric(t, s, `berth_advice_total{outcome="`+outcome+`"} 1`)
	}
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
	const busy = `1 ,"usage":{"cpu":7}`
	register(s, "c", host("a", "", busy)+","+host("b", "", busy))
	fresh := servetest.Call[api.PlanReply](s, "POST", "/v1/plans", `{"cluster":"c"}`)
	wait(11 * time.Minute)
	stale := servetest.Call[api.PlanReply](s, "POST", "/v1/plans", `{"cluster":"c"}`)
	expect(t, "fresh moves and warnings", len(fresh.Moves)+len(fresh.Warnings), 0)
	expect(t, "stale moves", len(stale.Moves), 1)
	expect(t, "the warning", fmt.Sprint(stale.Warnings),
		`[the measured use of 2 hosts, such as "a", is older than 10m0s and was ignored]`)
}

func TestAClusterLearnsLifetimesFromTasksThatEnd(t *testing.T) {
	s, wait := clocked(t, serve.Config{Clusters: clusters.Config{MaxAge: 1000 * time.Hour}})
	register(s, "c", `{"id":"a","capacity":{"cpu":9}},{"id":"b","capacity":{"cpu":9}}`)
	started := func(host, id, more string) string {
		return `{"host":"` + host + `","task":{"id":"` + id + `","request":{"cpu":2}` + more + `}}`
	}
	patch(s, `{"started":[`+started("a", "x", `,"workload":"slow"`)+`]}`)
	wait(10 * time.Hour)
	brief := started("a", "brief", `,"duration_seconds":60`)
	lasting := started("b", "lasting", `,"duration_seconds":40000`)
	patch(s, `{"ended":["x"],"started":[`+brief+`,`+lasting+`]}`)
	for workload, want := range map[string]string{"slow": "b", "unseen": "a"} {
		reply := place(s, `{"policy":"align-by-end-time","cluster":"c","dry_run":true,
			"tasks":[{"id":"t","request":{"cpu":1},"workload":"`+workload+`"}]}`)
		expect(t, workload, hostsOf(reply), want)
	}
}

// registerAgain sends a cluster's hosts back to it.
func registerAgain(s *servetest.Server, name string) {
	hosts := api.ClusterChange{Hosts: describe(s, name).Hosts}
	servetest.Call[api.Cluster](s, "PUT", "/v1/clusters/"+name, servetest.JSON(hosts))
}

func TestAHostMayLoseACardThatIsHeld(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	register(s, "c", `{"id":"a","capacity":{"gpu":2},"cards":[0.75,0]}`)
	const half = `{"cluster":"c","tasks":[{"id":"%s","request":{"gpu":0.5}}]}`
	expect(t, "the card advised", fmt.Sprint(place(s, fmt.Sprintf(half, "x")).Placements[0].Cards), "[1]")

	patch(s, `{"hosts":[{"id":"a","capacity":{"gpu":1},"cards":[0.25]}]}`)
	expect(t, "the advice moves to the card that is left", fmt.Sprint(describe(s, "c").Hosts[0].HeldCards), "[0.5]")
	expect(t, "a half, with 0.25 + 0.5 taken", hostsOf(place(s, fmt.Sprintf(half, "y"))), "-")
	patch(s, `{"confirm":["x"]}`)
	expect(t, "once it runs", fmt.Sprint(describe(s, "c").Hosts[0].Cards), "[0.75]")
	hasMetric(t, s, `berth_cluster_held_tasks{cluster="c"} 0`)
}

func TestRegisteringADescriptionChangesNothing(t *testing.T) {
	s, wait := clocked(t, serve.Config{})
	register(s, "c", `{"id":"a","capacity":{"cpu":16,"gpu":1},"used":{"cpu":1},"cards":[0.25]}`)
	const task = `"tasks":[{"id":"%s","request":{"cpu":%d,"gpu":0.5}}]}`
	place(s, `{"cluster":"c",`+fmt.Sprintf(task, "x", 4))
	before := describe(s, "c").Hosts
	expect(t, "the description", servetest.JSON(before), `[{"id":"a","capacity":{"cpu":"16","gpu":"1"},`+
		`"used":{"cpu":"1","gpu":"0.25"},"cards":["0.25"],"held":{"cpu":"4","gpu":"0.5"},"held_cards":["0.5"]}]`)
	registerAgain(s, "c")
	expect(t, "after the round trip", servetest.JSON(describe(s, "c").Hosts), servetest.JSON(before))

	sent := place(s, `{"hosts":`+servetest.JSON(before)+`,`+fmt.Sprintf(task, "y", 1))
	expect(t, "a request with those hosts counts what is held", hostsOf(sent), "-")
	wait(6 * time.Minute)
	expect(t, "once the advice has expired", cpuUsed(s, "c"), "a=1")
}

func TestARequestForAnUnknownResourceTeachesTheClusterNothing(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	register(s, "c", twoSlots)
	for i := range 2 * wire.DefaultLimits.Resources {
		body := fmt.Sprintf(`{"cluster":"c","dry_run":%t,"tasks":[{"id":"t","request":{"r%d":1}}]}`, i%2 == 0, i)
		want := fmt.Sprintf("fits nowhere; it fits 0 of 2 hosts: none has any r%d", i)
		expect(t, "the reason", place(s, body).Placements[0].Reason, want)
	}
	patch(s, `{"hosts":[{"id":"g","capacity":{"gpu":1}}]}`)
	expect(t, "a GPU task", hostsOf(place(s, `{"cluster":"c","tasks":[{"id":"t","request":{"gpu":1}}]}`)), "g")
}

func TestAChangeThatFailsHalfwayChangesNothing(t *testing.T) {
	s, _ := clocked(t, serve.Config{})
	register(s, "c", twoSlots+`,{"id":"g","capacity":{"gpu":2},"cards":[0,0]}`)
	ask(s, "x", "")
	before := servetest.JSON(describe(s, "c"))
	const good = `{"hosts":[{"id":"new","capacity":{"disk":1}}],"confirm":["x"],"started":[`
	for started, detail := range map[string]string{
		`{"host":"z","task":{"id":"y","request":{}}}`:                    `started[0].host: "z" is not in`,
		`{"host":"g","task":{"id":"y","request":{"gpu":1},"cards":[2]}}`: "started[0].task.cards: [2] are not among",
		`{"host":"g","task":{"id":"y","request":{"gpu":2},"cards":[0]}}`: "the cards [0] are too few",
		`{"host":"a","task":{"id":"y","request":{"cpu":"4Pi"}}}`:         "above the largest amount",
	} {
		s.Refused("PATCH", "/v1/clusters/c", good+started+`]}`, 400, detail)
		expect(t, "the cluster", servetest.JSON(describe(s, "c")), before)
	}
	s.Refused("PUT", "/v1/clusters/c", `{"hosts":[{"id":"g","capacity":{"gpu":1},"cards":[1],
		"tasks":[{"id":"y","request":{"gpu":1}}]}]}`, 400, `cards is missing from task "y"`)
	expect(t, "the cluster", servetest.JSON(describe(s, "c")), before)
	hasMetric(t, s, `berth_advice_total{outcome="followed"} 0`)
}

func TestAPanicCostsOneRequest(t *testing.T) {
	var broken atomic.Bool
	var log strings.Builder
	s := servetest.Start(t, serve.Config{
		Log: slog.New(slog.NewTextHandler(&log, nil)),
		Clusters: clusters.Config{Now: func() time.Time { // it is read with the cluster locked
			if broken.Load() {
				panic("the clock is broken")
			}
			return time.Time{}
		}},
		Bounds: guard.Bounds{Concurrent: 1},
	})
	register(s, "c", twoSlots)
	broken.Store(true)
	s.Refused("POST", "/v1/placements", `{"cluster":"c","tasks":[]}`, 500, "its log has the cause")
	broken.Store(false)
	expect(t, "the next request", ask(s, "x", ""), "a")
	hasMetric(t, s, `berth_request_seconds_count{code="500",route="/v1/placements"} 1`)
	expect(t, "the log has the cause", strings.Contains(log.String(), "the clock is broken"), true)
}
