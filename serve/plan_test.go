package serve_test

import (
	"fmt"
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

const (
	pinned = ` ,"pinned":true`
	watts  = `,"power":{"idle_watts":50,"max_watts":150}`
	// anyNumber stands for moves that a test does not count.
	anyNumber = -1
)

var plansByHand = map[string]struct {
	options      string
	hosts        []string
	moves, freed int
	// reason is part of why a host is kept, and route part of the moves.
	reason, route string
}{
	"every host is under-used": {
		hosts: []string{host("a", "", "1"), host("b", "", "1"), host("c", "", "1")},
		moves: 2, freed: 2,
	},
	"a budget for half a host": {
		options: `"max_moves":1,`,
		hosts:   []string{host("a", "", "1", "1"), host("b", "", "1", "1")},
		reason:  "takes 2 moves, and the budget has 1 left",
	},
	"a budget for a small host": {
		options: `"max_moves":1,`,
		hosts:   []string{host("a", "", "1", "1"), host("b", "", "5")},
		moves:   1, freed: 1, route: "b0 b>a",
	},
	"a pinned task": {
		hosts: []string{host("a", "", "1"+pinned), host("b", "", "4", "4")},
		moves: 2, freed: 1, reason: `task "a0" is pinned`, route: "b0 b>a",
	},
	"a pin with a reason": {
		hosts: []string{host("a", "", `1 ,"pin_reason":"has a local disk"`), host("b", "", "4")},
		moves: 1, freed: 1, reason: `task "a0" has a local disk`, route: "b0 b>a",
	},
	"a taint on the only host with room": {
		hosts:  []string{host("a", "", "1"), host("b", `,"taints":[{"key":"k","effect":"NoSchedule"}]`, "1"+pinned)},
		reason: "no other host in use can take",
	},
	"replicas stay apart": {
		hosts: []string{
			host("a", "", `1 ,"constraints":{"service":"web"}`),
			host("b", "", `1 ,"constraints":{"service":"web"}`),
		},
		reason: "no other host in use can take",
	},
	"unlisted load": {
		hosts: []string{host("a", `,"used":{"cpu":2}`, "1"), host("b", "", "8")},
		moves: 1, freed: 1, reason: "not listed", route: "b0 b>a",
	},
	"headroom": {
		options: `"headroom":0.2,`,
		hosts:   []string{host("a", "", "5"), host("b", "", "4")},
		reason:  "no other host in use can take",
	},
	"below the minimum gain": {
		options: `"min_gain_watts":51,`,
		hosts:   []string{host("a", watts, "1"), host("b", watts, "1")},
		reason:  "would save 50.0 W",
	},
	"a drain wakes a host": {
		options: `"drain":["a"],`,
		hosts:   []string{host("a", "", "6"), host("b", "", "6"), host("c", "")},
		moves:   1, freed: 1, route: "a0 a>c",
	},
	"room is made": {
		hosts: []string{host("a", "", "6"), host("b", "", "5", "2"), host("c", "", "4", "3")},
		moves: anyNumber, freed: 1,
	},
	"relief by measured use": {
		hosts: []string{host("a", `,"usage":{"cpu":10}`, "2", "2"), host("b", `,"usage":{"cpu":1}`, "2"+pinned)},
		moves: 1, route: "a>b",
	},
	"a task that overloads any host stays": {
		hosts: []string{host("a", "", `1 ,"usage":{"cpu":9.9}`), host("b", "")},
	},
}

func TestPlansByHand(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	for name, test := range plansByHand {
		for _, policy := range []string{"consolidate", "greedy-drain"} {
			reply := plan(s, `{"policy":"`+policy+`",`+test.options+`"hosts":[`+strings.Join(test.hosts, ",")+`]}`)
			route := ""
			for _, m := range reply.Moves {
				route += fmt.Sprintf("%s %s>%s,", m.Task, m.From, m.To)
			}
			moved := test.moves == anyNumber || len(reply.Moves) == test.moves
			worded := strings.Contains(route, test.route) && strings.Contains(fmt.Sprint(reply.KeptHosts), test.reason)
			if !moved || len(reply.FreedHosts) != test.freed || !worded || reply.Policy.Fallback != "" {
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

func TestAPlanSaysWhatItSaves(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	for name, test := range map[string]struct {
		// The one task of the host b moves to a. These are their further fields.
		a, b           string
		saving         float64
		basis, warning string
	}{
		"prices": {a: `,"price_per_hour":0.1`, b: `,"price_per_hour":0.3`, saving: 0.3, basis: "price"},
		"prices outrank watts": {
			a: watts + `,"price_per_hour":1`, b: watts + `,"price_per_hour":2`, saving: 2, basis: "price",
		},
		// Before, 60 W each. After, 70 W on one.
		"watts":                     {a: watts, b: watts, saving: 50, basis: "watts"},
		"neither: one average host": {saving: 1, basis: "estimate"},
		"a missing price is that of a host of the same size": {
			a: `,"price_per_hour":0.25`, saving: 0.25, basis: "price",
			warning: `the host "b" has no price_per_hour; its cost is an estimate from its size`,
		},
	} {
		hosts := host("a", test.a, "1"+pinned) + "," + host("b", test.b, "1")
		register(s, "c", hosts)
		for _, body := range []string{`{"hosts":[` + hosts + `]}`, `{"cluster":"c"}`} {
			reply := plan(s, body)
			expect(t, name+": saving", reply.SavingPerHour, test.saving)
			expect(t, name+": basis", reply.CostBasis, test.basis)
			expect(t, name+": warning", strings.Join(reply.Warnings, "\n"), test.warning)
		}
	}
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
		*h = api.Host{
			ID:       fmt.Sprint("h", i),
			Capacity: api.Resources{"cpu": size, "memory": size},
			Labels:   map[string]string{"zone": fmt.Sprint(i % 2)},
		}
		for j := range rng.IntN(7) {
			task := api.Task{
				ID:      fmt.Sprint("t", i, "-", j),
				Request: api.Resources{"cpu": amount(9), "memory": amount(9)},
				Pinned:  rng.IntN(30) == 0,
			}
			switch rng.IntN(8) {
			case 0:
				task.HostSelector = h.Labels
			case 1:
				task.Workload = "spread"
				task.MaxPerHost = 2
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

// replay makes a plan's moves on the request's hosts, and checks each move and what the reply says of each host.
func replay(request *api.PlanRequest, reply *api.PlanReply) error {
	if request.MaxMoves != nil && len(reply.Moves) > *request.MaxMoves {
		return fmt.Errorf("%d moves are past the budget", len(reply.Moves))
	}
	hosts, wasOn := map[string]*api.Host{}, map[string]bool{}
	for i, h := range request.Hosts {
		hosts[h.ID] = &request.Hosts[i]
		wasOn[h.ID] = len(h.Tasks) > 0
	}
	for _, m := range reply.Moves {
		from, to := hosts[m.From], hosts[m.To]
		i := slices.IndexFunc(from.Tasks, func(task api.Task) bool { return task.ID == m.Task })
		if i < 0 || from.Tasks[i].Pinned || from == to || breaks(from.Tasks[i], to, request.Headroom) != "" {
			return fmt.Errorf("%+v is not allowed", m)
		}
		to.Tasks = append(to.Tasks, from.Tasks[i])
		from.Tasks = slices.Delete(from.Tasks, i, i+1)
	}
	for _, h := range request.Hosts {
		on := len(h.Tasks) > 0
		explains := func(k api.Rejection) bool { return k.Host == h.ID && k.Reason != "" }
		kept, freed := slices.ContainsFunc(reply.KeptHosts, explains), slices.Contains(reply.FreedHosts, h.ID)
		if kept != on || freed != (wasOn[h.ID] && !on) {
			return fmt.Errorf("host %s is misreported in %+v", h.ID, reply)
		}
	}
	return nil
}

func TestAnyPlanReplaysSafelyAndLeavesNothingToDo(t *testing.T) {
	s, rng, moved := servetest.Start(t, serve.Config{}), rand.New(rand.NewPCG(3, 3)), 0
	policies := []string{
		"consolidate", "consolidate", "consolidate", "greedy-drain", "lr-mmt", "mad-mc", "mean-headroom", "genetic",
	}
	for trial := range 900 {
		hosts := randomCluster(rng, trial%3)
		request := &api.PlanRequest{Policy: policies[trial%8], Hosts: hosts, Headroom: 0.1 * float64(rng.IntN(2))}
		if trial%5 == 0 {
			request.MaxMoves = new(rng.IntN(8))
		}
		reply, err := s.Plan(t.Context(), request)
		if err != nil || reply.Policy.Fallback != "" {
			t.Fatalf("trial %d: %+v, %v", trial, reply, err)
		}
		if err := replay(request, reply); err != nil {
			t.Fatalf("trial %d: %v", trial, err)
		}
		moved += len(reply.Moves)
		rng.Shuffle(len(hosts), func(i, j int) { hosts[i], hosts[j] = hosts[j], hosts[i] })
		if request.MaxMoves != nil || request.Policy == "genetic" {
			continue
		}
		if next, err := s.Plan(t.Context(), request); err != nil || len(next.Moves) > 0 {
			t.Fatalf("trial %d, %s: the next plan is %+v, %v", trial, request.Policy, next, err)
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
			cpus += cpu
			memory += gib
			size := api.Resources{"cpu": quantity(cpu), "memory": quantity(gib)}
			host.Tasks = append(host.Tasks, api.Task{ID: fmt.Sprint(i, "-", j), Request: size})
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
