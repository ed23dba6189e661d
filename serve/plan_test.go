package serve_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/serve"
	"github.com/berth/berth/serve/servetest"
)

func plan(s *servetest.Server, body string) api.PlanReply {
	return servetest.Call[api.PlanReply](s, "POST", "/v1/plans", body)
}

// host has 10 CPUs. Each task is written as its CPUs and any further fields.
func host(id, fields string, tasks ...string) string {
	for i, task := range tasks {
		cpu, more, _ := strings.Cut(task, " ")
		tasks[i] = fmt.Sprintf(`{"id":"%s%d","request":{"cpu":%s}%s}`, id, i, cpu, more)
	}
	return fmt.Sprintf(`{"id":%q,"capacity":{"cpu":10},"tasks":[%s]%s}`, id, strings.Join(tasks, ","), fields)
}

func TestPlansByHand(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	const pinned, watts = ` ,"pinned":true`, `,"power":{"idle_watts":50,"max_watts":150}`
	for name, test := range map[string]struct {
		options       string
		hosts         []string
		moves, freed  int
		reason, route string
	}{
		"every host is under-used":             {``, []string{host("a", "", "1"), host("b", "", "1"), host("c", "", "1")}, 2, 2, "", ""},
		"a budget for half a host":             {`"max_moves":1,`, []string{host("a", "", "1", "1"), host("b", "", "1", "1")}, 0, 0, "takes 2 moves, and the budget has 1 left", ""},
		"a budget for a small host":            {`"max_moves":1,`, []string{host("a", "", "1", "1"), host("b", "", "5")}, 1, 1, "", "b0 b>a"},
		"a pinned task":                        {``, []string{host("a", "", "1"+pinned), host("b", "", "4", "4")}, 2, 1, `task "a0" is pinned`, "b0 b>a"},
		"unlisted load":                        {``, []string{host("a", `,"used":{"cpu":2}`, "1"), host("b", "", "8")}, 1, 1, "not listed", "b0 b>a"},
		"headroom":                             {`"headroom":0.2,`, []string{host("a", "", "5"), host("b", "", "4")}, 0, 0, "no other host in use can take", ""},
		"below the minimum gain":               {`"min_gain_watts":51,`, []string{host("a", watts, "1"), host("b", watts, "1")}, 0, 0, "would save 50.0 W", ""},
		"a drain wakes a host":                 {`"drain":["a"],`, []string{host("a", "", "6"), host("b", "", "6"), host("c", "")}, 1, 1, "", "a0 a>c"},
		"room is made":                         {``, []string{host("a", "", "6"), host("b", "", "5", "2"), host("c", "", "4", "3")}, -1, 1, "", ""},
		"relief by measured use":               {``, []string{host("a", `,"usage":{"cpu":10}`, "2", "2"), host("b", `,"usage":{"cpu":1}`, "2"+pinned)}, 1, 0, "", "a>b"},
		"a task that overloads any host stays": {``, []string{host("a", "", `1 ,"usage":{"cpu":9.9}`), host("b", "")}, 0, 0, "", ""},
	} {
		for _, policy := range []string{"consolidate", "greedy-drain"} {
			reply := plan(s, `{"policy":"`+policy+`",`+test.options+`"hosts":[`+strings.Join(test.hosts, ",")+`]}`)
			route := ""
			for _, m := range reply.Moves {
				route += fmt.Sprintf("%s %s>%s,", m.Task, m.From, m.To)
			}
			if test.moves >= 0 && len(reply.Moves) != test.moves || len(reply.FreedHosts) != test.freed || reply.Policy.Fallback != "" ||
				!strings.Contains(route, test.route) || !strings.Contains(fmt.Sprint(reply.KeptHosts), test.reason) {
				t.Errorf("%s, %s: got %+v", name, policy, reply)
			}
		}
	}
	if got := plan(s, `{"hosts":[`+host("a", watts, "1")+`,`+host("b", watts, "1")+`]}`).WattsSaved; got != 50 {
		t.Errorf("saved %v W, want the 50 of one idle host", got)
	}
	s.Refused("POST", "/v1/plans", `{"hosts":[],"drain":["x"]}`, 400, `drain[0]: "x"`)
	s.Refused("POST", "/v1/plans", `{"hosts":[],"policy":"pack"}`, 400, "/v1/placements")
	s.Refused("POST", "/v1/placements", `{"hosts":[],"tasks":[],"policy":"consolidate"}`, 400, "/v1/plans")
}

func number(q api.Quantity) float64 {
	value, _ := strconv.ParseFloat(string(q), 64)
	return value
}

// breaks names the constraint that a task would break on a host, by the API's own words.
func breaks(task api.Task, h *api.Host, headroom float64) string {
	same, limit := 0, task.MaxPerHost
	for name, amount := range task.Request {
		used := number(amount)
		for _, other := range h.Tasks {
			used += number(other.Request[name])
		}
		if used > (1-headroom)*number(h.Capacity[name])+1e-6 {
			return name
		}
	}
	for _, other := range h.Tasks {
		if other.Workload == task.Workload {
			same++
		}
	}
	switch {
	case h.Unschedulable:
		return "unschedulable"
	case task.HostSelector != nil && task.HostSelector["zone"] != h.Labels["zone"]:
		return "selector"
	case limit > 0 && same >= limit:
		return "max_per_host"
	}
	return ""
}

func randomCluster(rng *rand.Rand, measured int) []api.Host {
	amount := func(most int) api.Quantity { return api.Quantity(fmt.Sprint(1 + rng.IntN(most))) }
	hosts := make([]api.Host, 2+rng.IntN(25))
	for i := range hosts {
		h := &hosts[i]
		size := api.Quantity(fmt.Sprint(20 << rng.IntN(2)))
		*h = api.Host{ID: fmt.Sprint("h", i), Capacity: api.Resources{"cpu": size, "memory": size}, Labels: map[string]string{"zone": fmt.Sprint(i % 2)}}
		for j := range rng.IntN(7) {
			task := api.Task{ID: fmt.Sprint("t", i, "-", j), Request: api.Resources{"cpu": amount(9), "memory": amount(9)}, Pinned: rng.IntN(30) == 0}
			switch rng.IntN(8) {
			case 0:
				task.HostSelector = h.Labels
			case 1:
				task.Workload, task.MaxPerHost = "spread", 2
			}
			if measured > 0 {
				task.Usage = api.Resources{"cpu": amount(12)}
			}
			if measured > 1 {
				task.UsageHistory = []api.Quantity{amount(9), amount(9), task.Usage["cpu"]}
			}
			if breaks(task, h, 0) == "" {
				h.Tasks = append(h.Tasks, task)
			}
		}
		h.Unschedulable = rng.IntN(15) == 0
	}
	return hosts
}

func TestAnyPlanReplaysSafelyAndLeavesNothingToDo(t *testing.T) {
	s, rng, moved := servetest.Start(t, serve.Config{}), rand.New(rand.NewPCG(3, 3)), 0
	for trial := range 900 {
		policy := []string{"consolidate", "consolidate", "consolidate", "greedy-drain", "lr-mmt", "mad-mc", "mean-headroom", "genetic"}[trial%8]
		request := &api.PlanRequest{Policy: policy, Hosts: randomCluster(rng, trial%3), Headroom: 0.1 * float64(rng.IntN(2))}
		if trial%5 == 0 {
			request.MaxMoves = new(rng.IntN(8))
		}
		reply, err := s.Plan(t.Context(), request)
		if err != nil || reply.Policy.Fallback != "" || request.MaxMoves != nil && len(reply.Moves) > *request.MaxMoves {
			t.Fatalf("trial %d: %+v, %v", trial, reply, err)
		}
		hosts, wasOn := map[string]*api.Host{}, map[string]bool{}
		for i := range request.Hosts {
			hosts[request.Hosts[i].ID], wasOn[request.Hosts[i].ID] = &request.Hosts[i], len(request.Hosts[i].Tasks) > 0
		}
		for _, m := range reply.Moves {
			from, to := hosts[m.From], hosts[m.To]
			i := slices.IndexFunc(from.Tasks, func(task api.Task) bool { return task.ID == m.Task })
			if i < 0 || from.Tasks[i].Pinned || from == to || breaks(from.Tasks[i], to, request.Headroom) != "" {
				t.Fatalf("trial %d: %+v is not allowed", trial, m)
			}
			to.Tasks = append(to.Tasks, from.Tasks[i])
			from.Tasks = slices.Delete(from.Tasks, i, i+1)
			moved++
		}
		for _, id := range slices.Sorted(maps.Keys(hosts)) {
			on := len(hosts[id].Tasks) > 0
			kept := slices.ContainsFunc(reply.KeptHosts, func(k api.Rejection) bool { return k.Host == id && k.Reason != "" })
			if kept != on || slices.Contains(reply.FreedHosts, id) != (wasOn[id] && !on) {
				t.Fatalf("trial %d: host %s is misreported in %+v", trial, id, reply)
			}
		}
		rng.Shuffle(len(request.Hosts), func(i, j int) { request.Hosts[i], request.Hosts[j] = request.Hosts[j], request.Hosts[i] })
		if next, err := s.Plan(t.Context(), request); request.MaxMoves == nil && policy != "genetic" && (err != nil || len(next.Moves) > 0) {
			t.Fatalf("trial %d, %s: the next plan is %+v, %v", trial, policy, next, err)
		}
	}
	if moved < 5000 {
		t.Errorf("only %d moves were replayed", moved)
	}
}

func TestAPlanEndsNearTheFewestHosts(t *testing.T) {
	rng, request := rand.New(rand.NewPCG(4, 4)), new(api.PlanRequest)
	var cpus, memory float64
	for i := range 200 {
		host := api.Host{ID: fmt.Sprint(i), Capacity: api.Resources{"cpu": "64", "memory": "256"}}
		for j := range 10 + rng.IntN(11) {
			cpu := []float64{0.25, 0.5, 1, 2, 4}[rng.IntN(5)]
			gib := cpu * []float64{1, 2, 4, 4, 8}[rng.IntN(5)]
			cpus, memory = cpus+cpu, memory+gib
			host.Tasks = append(host.Tasks, api.Task{ID: fmt.Sprint(i, "-", j), Request: api.Resources{"cpu": api.Quantity(fmt.Sprint(cpu)), "memory": api.Quantity(fmt.Sprint(gib))}})
		}
		request.Hosts = append(request.Hosts, host)
	}
	reply, err := servetest.Start(t, serve.Config{}).Plan(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	if fewest := math.Ceil(max(cpus/64, memory/256)); float64(len(reply.KeptHosts)) > 1.05*fewest {
		t.Errorf("%d hosts stay on, and %v would do", len(reply.KeptHosts), fewest)
	}
}
