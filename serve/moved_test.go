package serve_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/serve"
	"github.com/berth/berth/serve/servetest"
)

// whereabouts lists the running tasks of the cluster c, each with its host, its age and the time that it has left.
func whereabouts(s *servetest.Server) string {
	var list []string
	for _, h := range describe(s, "c").Hosts {
		for _, t := range h.Tasks {
			age, left := servetest.JSON(t.AgeSeconds), servetest.JSON(t.DurationSeconds)
			list = append(list, fmt.Sprintf("%s on %s %s+%s", t.ID, h.ID, age, left))
		}
	}
	return strings.Join(list, ", ")
}

// beforeMoves has the task a0 of 4 CPUs, and advice for x, of 1, on a. A minute has passed since, so a0 is
// 100 + 60 = 160 s old and has 1000 - 60 = 940 s left. Host b has 2 CPUs of load that no task accounts for.
func beforeMoves(t *testing.T) *servetest.Server {
	s, wait := clocked(t, serve.Config{})
	register(s, "c", host("a", "", `4 ,"age_seconds":100,"duration_seconds":1000`)+","+
		host("b", `,"used":{"cpu":2}`)+","+host("c", ""))
	expect(t, "the advice", ask(s, "x", `,"policy":"first-fit"`), "a")
	wait(time.Minute)
	return s
}

const toB = `"moved":[{"task":"a0","to":"b"}]`

func TestAMoveBesideTheOtherPartsOfAChange(t *testing.T) {
	const onB = "a0 on b 160+940"
	for name, c := range map[string]struct{ change, tasks, used string }{
		"alone":                     {toB, onB, "a=1 b=6 c="},
		"in order":                  {`"moved":[{"task":"a0","to":"c"},{"task":"a0","to":"b"}]`, onB, "a=1 b=6 c="},
		"as a plan writes it":       {`"moved":[{"task":"a0","from":"a","to":"b"}]`, onB, "a=1 b=6 c="},
		"to where it is":            {`"moved":[{"task":"a0","to":"a"}]`, "a0 on a 160+940", "a=5 b=2 c="},
		"off a host that goes":      {toB + `,"remove_hosts":["a"]`, onB, "b=6 c="},
		"onto a host that goes":     {toB + `,"remove_hosts":["b"]`, "", "a=1 c="},
		"off a host listed without": {toB + `,"hosts":[` + host("a", "") + `]`, onB, "a=1 b=6 c="},
		"with too little room":      {toB + `,"hosts":[{"id":"b","capacity":{"cpu":1}}]`, onB, "a=1 b=4 c="},
		"before it ends":            {toB + `,"ended":["a0"]`, "", "a=1 b=2 c="},
		"onto a new host": {
			`"moved":[{"task":"a0","to":"d"}],"hosts":[` + host("d", "") + `]`, "a0 on d 160+940", "a=1 b=2 c= d=4",
		},
		"after it is confirmed": {
			`"moved":[{"task":"x","to":"c"}],"confirm":["x"]`, "a0 on a 160+940, x on c 60+null", "a=4 b=2 c=1",
		},
		"after it starts": {
			`"moved":[{"task":"y","to":"c"}],"started":[{"host":"b","task":{"id":"y","request":{"cpu":3}}}]`,
			"a0 on a 160+940, y on c 0+null", "a=5 b=2 c=3",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := beforeMoves(t)
			patch(s, "{"+c.change+"}")
			expect(t, "the tasks", whereabouts(s), c.tasks)
			expect(t, "the CPU taken", cpuUsed(s, "c"), c.used)
		})
	}
}

func TestARefusedMoveChangesNothing(t *testing.T) {
	s := beforeMoves(t)
	patch(s, `{"hosts":[{"id":"vast","capacity":{},"used":{"cpu":"4Pi"},"usage":{"cpu":1}}]}`)
	before := servetest.JSON(describe(s, "c"))
	for _, c := range []struct {
		move   string
		status int
		detail string
	}{
		{`{"task":"z","to":"b"}`, 409, `moved[1].task: "z" is not in the cluster`},
		{`{"task":"x","to":"b"}`, 409, `moved[1].task: "x" has been advised and has not started`},
		{`{"task":"a0","to":"z"}`, 400, `moved[1].to: "z" is not in the cluster`},
		{`{"task":"a0","to":"c","cards":[0]}`, 400, `moved[1].cards: [0] are not among the 0 of host "c"`},
		{`{"task":"a0","to":"vast"}`, 400, "above the largest amount"},
		{`{"task":"a0"}`, 400, "moved[1].to: is missing"},
	} {
		change := `{"remove_hosts":["a"],"moved":[{"task":"a0","to":"b"},` + c.move + `]}`
		s.Refused("PATCH", "/v1/clusters/c", change, c.status, c.detail)
		expect(t, "the cluster", servetest.JSON(describe(s, "c")), before)
	}
	s.Refused("PUT", "/v1/clusters/c", `{"hosts":[],`+toB+`}`, 400, `unknown field "moved"`)
}

func TestAMovedTaskTakesTheCardsGivenOrElseTheFullestWithRoom(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	register(s, "c", `{"id":"a","capacity":{"gpu":2},"cards":[0.5,0],
		"tasks":[{"id":"t","request":{"gpu":0.5},"cards":[0]}]},{"id":"b","capacity":{"gpu":2},"cards":[0,0.25]}`)
	for _, c := range []struct{ move, want string }{
		{`"to":"b"`, "[0 0] [0 0.75]"},
		{`"to":"b","cards":[0]`, "[0 0] [0.5 0.25]"},
		{`"to":"b"`, "[0 0] [0.5 0.25]"}, // it is there already, and keeps its card
		{`"to":"a","cards":[1]`, "[0 0.5] [0 0.25]"},
	} {
		patch(s, `{"moved":[{"task":"t",`+c.move+`}]}`)
		hosts := describe(s, "c").Hosts
		expect(t, c.move, fmt.Sprint(hosts[0].Cards, hosts[1].Cards), c.want)
	}
}

func TestAMovedTaskTakesItsUseAlong(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	register(s, "c", host("a", `,"usage":{"cpu":9}`, `2 ,"usage":{"cpu":3}`, "1", "2")+","+
		host("b", `,"usage":{"cpu":1}`))
	for _, c := range []struct{ task, want string }{
		{"a0", "6 4"}, // its own 3
		{"a1", "4 6"}, // with 1 of the 3 CPUs requested, a third of the host's 6
	} {
		patch(s, `{"moved":[{"task":"`+c.task+`","to":"b"}]}`)
		hosts := describe(s, "c").Hosts
		expect(t, c.task, fmt.Sprintf("%s %s", hosts[0].Usage["cpu"], hosts[1].Usage["cpu"]), c.want)
	}
}

func TestAMoveEndsTheAdviceToMakeIt(t *testing.T) {
	for to, outcome := range map[string]string{"host-3": "followed", "elsewhere": "ignored"} {
		s := servetest.Start(t, serve.Config{})
		register(s, "nova", `{"id":"host-3","capacity":{"cpu":8,"memory":"32Gi"}},{"id":"elsewhere","capacity":{}},
			{"id":"old","capacity":{},"tasks":[{"id":"`+novaInstance+`","request":{"cpu":2}}]}`)
		novaOrder(s, novaCall(t))
		expect(t, "advice held", describe(s, "nova").HeldCount, 1)
		change := api.ClusterChange{Moved: []api.Move{{Task: novaInstance, To: to}}}
		after := servetest.Call[api.Cluster](s, "PATCH", "/v1/clusters/nova", servetest.JSON(change))
		expect(t, "advice held after the move", after.HeldCount, 0)
		hasMetric(t, s, `berth_advice_total{outcome="`+outcome+`"} 1`)
	}
}

func TestAPlansMovesCanBeSentBack(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	register(s, "c", host("a", "", "1", "2")+","+host("b", "", "3")+","+host("c", "", "4"))
	first := plan(s, `{"cluster":"c"}`)
	expect(t, "hosts freed", len(first.FreedHosts), 2)
	patch(s, servetest.JSON(api.ClusterChange{Moved: first.Moves, RemoveHosts: first.FreedHosts}))
	expect(t, "the one host has 1 + 2 + 3 + 4", strings.HasSuffix(cpuUsed(s, "c"), "=10"), true)
}
