package serve_test

import (
	"testing"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/serve"
	"github.com/berth/berth/serve/clusters"
	"github.com/berth/berth/serve/kube/kubetest"
	"github.com/berth/berth/serve/kube/objects"
	"github.com/berth/berth/serve/servetest"
)

func registerAt(s *servetest.Server, name, now, hosts string) {
	servetest.Call[api.Cluster](s, "PUT", "/v1/clusters/"+name, `{"now_seconds":`+now+`,"hosts":[`+hosts+`]}`)
}

func clockOf(s *servetest.Server) string { return servetest.JSON(describe(s, "c").NowSeconds) }

// timedCall is a request for the cluster c. Its body lacks the closing brace, so that a time can follow.
type timedCall struct{ method, path, body string }

var timedCalls = map[string]timedCall{
	"PUT":         {"PUT", "/v1/clusters/c", `{"hosts":[` + twoSlots + `]`},
	"PATCH":       {"PATCH", "/v1/clusters/c", `{"ended":[]`},
	"a placement": {"POST", "/v1/placements", `{"cluster":"c","tasks":[]`},
	"a dry run":   {"POST", "/v1/placements", `{"cluster":"c","tasks":[],"dry_run":true`},
	"a plan":      {"POST", "/v1/plans", `{"cluster":"c"`},
}

func (c timedCall) at(now string) string { return c.body + `,"now_seconds":` + now + `}` }

func TestEveryRequestGivesTheCallersTimeAndMovesItOn(t *testing.T) {
	for name, c := range timedCalls {
		t.Run(name, func(t *testing.T) {
			s := servetest.Start(t, serve.Config{})
			registerAt(s, "c", "0", twoSlots)
			s.Refused(c.method, c.path, c.body+"}", 400, "now_seconds: is missing")
			s.Refused(c.method, c.path, c.at("-1"), 400, "now_seconds: -1 is not from 0")
			s.Refused(c.method, c.path, c.at("1800000000000"), 400, "is not from 0") // milliseconds, by mistake
			for _, now := range []string{"0", "60.5", "60.5"} {
				servetest.Call[any](s, c.method, c.path, c.at(now))
				expect(t, "the clock", clockOf(s), now)
			}
			s.Refused(c.method, c.path, c.at("60"), 409, "now_seconds: 60 is before 60.5")
		})
	}
}

func TestATimeIsRefusedWhereNoCallerKeepsIt(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	register(s, "c", twoSlots)
	for name, c := range timedCalls {
		if name != "PUT" {
			s.Refused(c.method, c.path, c.at("0"), 400, `cluster "c" is on the server's clock`)
		}
	}
	s.Refused("POST", "/v1/placements", `{"hosts":[],"tasks":[],"now_seconds":0}`, 400, "with hosts")
	s.Refused("POST", "/v1/plans", `{"hosts":[],"now_seconds":0}`, 400, "with hosts")

	s = watching(t, kubetest.Cluster{objects.Nodes: nil, objects.Pods: nil})
	s.Refused("POST", "/v1/plans", `{"cluster":"kubernetes","now_seconds":0}`, 400, "follows a watch")
	s.Refused("PUT", "/v1/clusters/kubernetes", `{"hosts":[],"now_seconds":0}`, 409, "follows a watch")
}

func TestHoldsAndStalenessFollowTheCallersClockAlone(t *testing.T) {
	s, wait := clocked(t, serve.Config{})
	registerAt(s, "c", "1000", twoSlots)
	expect(t, "the first task", ask(s, "x", `,"now_seconds":1000`), "a")
	wait(24 * time.Hour)
	expect(t, "while x is held", ask(s, "y", `,"now_seconds":1299,"dry_run":true`), "b")
	expect(t, "what is left of its 300 s", describe(s, "c").Held[0].ExpiresSeconds, 1)
	hasMetric(t, s, `berth_cluster_state_age_seconds{cluster="c"} 299`, `berth_cluster_held_tasks{cluster="c"} 1`)
	expect(t, "once it has lapsed", ask(s, "y", `,"now_seconds":1300,"dry_run":true`), "a")
	hasMetric(t, s, `berth_advice_total{outcome="expired"} 1`, `berth_cluster_held_tasks{cluster="c"} 0`)

	s.Refused("POST", "/v1/plans", `{"cluster":"c","now_seconds":1901}`, 409, "last changed 901 s ago")
	patch(s, `{"now_seconds":5000,"hosts":[`+host("a", "", `1 ,"usage":{"cpu":7}`)+`]}`)
	expect(t, "warnings while use is fresh", len(plan(s, `{"cluster":"c","now_seconds":5600}`).Warnings), 0)
	expect(t, "and once it is old", len(plan(s, `{"cluster":"c","now_seconds":5601}`).Warnings), 1)
}

func TestARefusedRequestLeavesTheClockAndTheHolds(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	registerAt(s, "c", "0", twoSlots)
	ask(s, "x", `,"now_seconds":10`)
	before := servetest.JSON(describe(s, "c"))
	for _, c := range []struct {
		timedCall
		status int
	}{
		{timedCall{"PATCH", "/v1/clusters/c", `{"confirm":["x"]`}, 409}, // it has lapsed by then
		{timedCall{"PATCH", "/v1/clusters/c",
			`{"hosts":[{"id":"new","capacity":{"disk":1}}],"moved":[{"task":"z","to":"a"}]`}, 409},
		{timedCall{"POST", "/v1/placements", `{"cluster":"c","tasks":[],"policy":"unknown"`}, 400},
		{timedCall{"POST", "/v1/plans", `{"cluster":"c","drain":["unknown"]`}, 400},
	} {
		s.Refused(c.method, c.path, c.at("800"), c.status, "")
		expect(t, c.body, servetest.JSON(describe(s, "c")), before)
	}
	patch(s, `{"now_seconds":20,"confirm":["x"]}`)
	hasMetric(t, s, `berth_advice_total{outcome="expired"} 0`)
}

func TestTimesSince1970KeepTheirPrecision(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	registerAt(s, "c", "1800000000.25", host("a", "", `1 ,"age_seconds":0.000001,"duration_seconds":100.1`))
	expect(t, "at the start", whereabouts(s), "a0 on a 0.000001+100.1")
	patch(s, `{"now_seconds":1800000000.7500005}`)
	expect(t, "the clock", clockOf(s), "1800000000.7500005")
	s.Refused("PATCH", "/v1/clusters/c", `{"now_seconds":1800000000.75}`, 409, "before 1800000000.7500005")
}

func TestAPutHandsTheClockOverAndNoTimePasses(t *testing.T) {
	s, wait := clocked(t, serve.Config{})
	register(s, "c", host("a", "", `1 ,"age_seconds":100`))
	ask(s, "x", "")
	wait(time.Minute)
	s.Refused("PUT", "/v1/clusters/c", `{"now_seconds":7,"hosts":[{"id":"g","capacity":{"gpu":1},"cards":[1],
		"tasks":[{"id":"y","request":{"gpu":1}}]}]}`, 400, "cards is missing")
	expect(t, "the clock after a refusal", clockOf(s), "null")
	registerAt(s, "c", "7", host("a", "", "1"))
	patch(s, `{"now_seconds":17}`)
	expect(t, "100 + 60 + 10 s old", whereabouts(s), "a0 on a 170+null")
	expect(t, "300 - 60 - 10 s to go", describe(s, "c").Held[0].ExpiresSeconds, 230)

	s.Do("DELETE", "/v1/clusters/c", "")
	registerAt(s, "c", "0", "")
	expect(t, "a new start", clockOf(s), "0")
}

func TestASchedulerGetsNoAdviceFromAClusterOnTheCallersClock(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	registerAt(s, "kubernetes", "0", nodes)
	expect(t, "the scores", scores(s, sample(t, podLevel)), abstains)
	hasMetric(t, s, calls("cannot_answer", 1))
}

func TestAnAbandonedReplayMakesWayByTheServersClock(t *testing.T) {
	s, wait := clocked(t, serve.Config{Clusters: clusters.Config{MaxClusters: 1}})
	registerAt(s, "c", "0", "")
	wait(10 * time.Minute)
	patch(s, `{"now_seconds":0}`)
	wait(10 * time.Minute)
	s.Refused("PUT", "/v1/clusters/d", `{"hosts":[]}`, 422, "max-clusters")
	wait(6 * time.Minute)
	register(s, "d", "")
	s.Refused("GET", "/v1/clusters/c", "", 404, "not registered")
}
