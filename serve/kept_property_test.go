package serve_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/serve"
	"github.com/berth/berth/serve/clusters"
	"github.com/berth/berth/serve/servetest"
)

// model is what a kept cluster should hold, in plain maps.
type model struct {
	// hosts has no tasks, and its Used is only what no task accounts for.
	hosts map[string]api.Host
	tasks map[string]modelTask
	now   time.Duration
}

type modelTask struct {
	api.Task
	host string
	// expires is zero for a task that runs.
	expires time.Duration
}

func (m *model) apply(change api.ClusterChange) {
	for _, h := range change.Hosts {
		maps.DeleteFunc(m.tasks, func(_ string, t modelTask) bool { return t.host == h.ID && t.expires == 0 })
		for _, t := range h.Tasks {
			m.tasks[t.ID] = modelTask{Task: t, host: h.ID}
		}
		h.Tasks = nil
		m.hosts[h.ID] = h
	}
	for _, id := range change.Confirm {
		if t, known := m.tasks[id]; known {
			m.tasks[id] = modelTask{Task: t.Task, host: t.host}
		}
	}
	for _, started := range change.Started {
		m.tasks[started.Task.ID] = modelTask{Task: started.Task, host: started.Host}
	}
	maps.DeleteFunc(m.tasks, func(id string, t modelTask) bool {
		released := t.expires > 0 && slices.Contains(change.Release, id)
		return released || slices.Contains(change.Ended, id) || slices.Contains(change.RemoveHosts, t.host)
	})
	for _, id := range change.RemoveHosts {
		delete(m.hosts, id)
	}
}

// refuses reports whether a change names a task or a host that the cluster should not know.
func (m *model) refuses(change api.ClusterChange) bool {
	unknownTask := func(id string) bool { return m.tasks[id].ID == "" }
	unknownHost := func(started api.StartedTask) bool {
		added := len(change.Hosts) > 0 && change.Hosts[0].ID == started.Host
		return !added && m.hosts[started.Host].ID == ""
	}
	return slices.ContainsFunc(change.Confirm, unknownTask) || slices.ContainsFunc(change.Started, unknownHost)
}

// tally is what is on one host: each task with its rules, and the thousandths of CPU and GPU that are used and held.
type tally struct {
	Tasks                  map[string]string
	UsedCPU, HeldCPU       int64
	UsedGPU, HeldGPU       int64
	Cards, Taints, Holding int
}

func (m *model) tallies() map[string]*tally {
	tallies := map[string]*tally{}
	for id, h := range m.hosts {
		tallies[id] = &tally{Tasks: map[string]string{}, Cards: len(h.Cards), Taints: len(h.Taints)}
		tallies[id].UsedCPU = thousandths(h.Used["cpu"])
		for _, use := range h.Cards {
			tallies[id].UsedGPU += thousandths(use)
		}
	}
	for id, t := range m.tasks {
		on, cpu, gpu := tallies[t.host], thousandths(t.Request["cpu"]), thousandths(t.Request["gpu"])
		if t.expires > 0 {
			on.Holding++
			on.HeldCPU += cpu
			on.HeldGPU += gpu
			continue
		}
		on.Tasks[id] = servetest.JSON(t.Constraints)
		on.UsedCPU += cpu
		on.UsedGPU += gpu
	}
	return tallies
}

func talliesOf(described api.Cluster) map[string]*tally {
	tallies := map[string]*tally{}
	for _, h := range described.Hosts {
		tallies[h.ID] = &tally{
			Tasks:   map[string]string{},
			UsedCPU: thousandths(h.Used["cpu"]), HeldCPU: thousandths(h.Held["cpu"]),
			UsedGPU: thousandths(h.Used["gpu"]), HeldGPU: thousandths(h.Held["gpu"]),
			Cards: len(h.Cards), Taints: len(h.Taints),
		}
		for _, t := range h.Tasks {
			tallies[h.ID].Tasks[t.ID] = servetest.JSON(t.Constraints)
		}
	}
	for _, held := range described.Held {
		tallies[held.Host].Holding++
	}
	return tallies
}

// walk is a random series of calls to the cluster c, and the model that follows them.
type walk struct {
	*rand.Rand
	model
	t    *testing.T
	s    *servetest.Server
	wait func(time.Duration)
	// placed counts the tasks that got advice.
	placed int
}

func (w *walk) hostID() string { return fmt.Sprint("h", w.IntN(6)) }
func (w *walk) taskID() string { return fmt.Sprint("t", w.IntN(20)) }

var walkConstraints = []string{
	`null`,
	`{"service":"web"}`,
	`{"tolerations":[{"operator":"Exists"}],"host_ports":[{"port":80,"protocol":"TCP"}]}`,
	`{` + isWeb + `,"task_anti_affinity":{"required":[{` + webTerm + `}]}}`,
	`{` + isWeb + `,"topology_spread":[{` + webTerm + `,"max_skew":1}]}`,
	`{"task_affinity":{"preferred":[{` + webTerm + `,"weight":5}]},"volumes":[{"id":"v","exclusive":true}]}`,
}

func (w *walk) task() api.Task {
	task := api.Task{ID: w.taskID(), Request: api.Resources{"cpu": quantity(w.IntN(3))}}
	task.DurationSeconds = new(float64(100_000 + w.IntN(100_000))) // which outlasts the walk
	task.AgeSeconds = new(float64(w.IntN(1000)))
	if w.IntN(2) == 0 {
		task.Request["gpu"] = []api.Quantity{"0.25", "0.5", "1", "2"}[w.IntN(4)]
	}
	constraints := walkConstraints[w.IntN(len(walkConstraints))]
	expect(w.t, "decoding", json.Unmarshal([]byte(constraints), &task.Constraints), nil)
	return task
}

func (w *walk) host() api.Host {
	h := api.Host{
		ID:       w.hostID(),
		Capacity: api.Resources{"cpu": quantity(4 << w.IntN(3))},
		Labels:   map[string]string{"zone": fmt.Sprint(w.IntN(3))},
	}
	if w.IntN(8) == 0 { // now and then the cluster learns a resource
		h.Capacity[fmt.Sprint("r", w.IntN(20))] = "1"
	}
	if w.IntN(5) == 0 {
		h.Taints = []api.Taint{{Key: "k", Effect: "NoSchedule"}}
	}
	for range w.IntN(4) {
		h.Cards = append(h.Cards, quantity(float64(w.IntN(3))/4))
	}
	h.Capacity["gpu"] = quantity(cmp.Or(len(h.Cards), w.IntN(3)))
	if w.IntN(2) == 0 {
		h.Used = api.Resources{"cpu": quantity(w.IntN(3))}
		return h
	}
	task := w.task()
	delete(task.Request, "gpu")
	h.Tasks = []api.Task{task}
	return h
}

func (w *walk) change() {
	var change api.ClusterChange
	for range 1 + w.IntN(2) {
		switch w.IntN(10) {
		case 0:
			change.RemoveHosts = []string{w.hostID()}
		case 1, 2, 3:
			change.Hosts = []api.Host{w.host()}
		case 4, 5:
			change.Confirm = []string{w.taskID()}
		case 6:
			change.Started = []api.StartedTask{{Host: w.hostID(), Task: w.task()}}
			change.Started[0].Task.ID = fmt.Sprint("s", w.IntN(5))
		case 7:
			change.Release = []string{w.taskID()}
		default:
			change.Ended = []string{w.taskID(), fmt.Sprint("s", w.IntN(5))}
		}
	}
	status, reply := w.s.Do("PATCH", "/v1/clusters/c", servetest.JSON(change))
	if refused := status != 200; status >= 500 || refused != w.refuses(change) {
		w.t.Fatalf("%s: %d %s", servetest.JSON(change), status, reply)
	}
	if status == 200 {
		w.apply(change)
	}
}

func (w *walk) place() {
	task, dryRun := w.task(), w.IntN(4) == 0
	body := servetest.JSON(api.PlacementRequest{Cluster: "c", Tasks: []api.Task{task}, DryRun: dryRun})
	if known, ok := w.tasks[task.ID]; ok && known.expires == 0 {
		w.s.Refused("POST", "/v1/placements", body, 409, "already runs")
		return
	}
	host := place(w.s, body).Placements[0].Host
	if dryRun {
		return
	}
	delete(w.tasks, task.ID)
	if host != nil {
		w.tasks[task.ID] = modelTask{Task: task, host: *host, expires: w.now + clusters.Defaults.HoldFor}
		w.placed++
	}
}

func (w *walk) passTime() {
	seconds := time.Duration(w.IntN(120)) * time.Second
	w.wait(seconds)
	w.now += seconds
	maps.DeleteFunc(w.tasks, func(_ string, t modelTask) bool { return t.expires > 0 && t.expires <= w.now })
}

// checkRoundTrip registers the cluster's own description.
func (w *walk) checkRoundTrip() {
	before := describe(w.s, "c").Hosts
	registerAgain(w.s, "c")
	expect(w.t, "after a round trip", servetest.JSON(describe(w.s, "c").Hosts), servetest.JSON(before))
}

// checkAnswer compares the cluster's answer with that for its description, once nothing is held.
func (w *walk) checkAnswer() {
	for _, held := range describe(w.s, "c").Held {
		change := api.ClusterChange{Confirm: []string{held.Task}}
		patch(w.s, servetest.JSON(change))
		w.apply(change)
	}
	probe := w.task()
	probe.ID = "probe"
	request := api.PlacementRequest{Cluster: "c", DryRun: true, Explain: true, Tasks: []api.Task{probe}}
	request.Policy = []string{"best-fit", "fgd", "align-by-end-time"}[w.IntN(3)]
	// Scores are left out, since they count the resources that a cluster has known and no host has any more.
	answer := func() string {
		return scoreDigits.ReplaceAllString(servetest.JSON(place(w.s, servetest.JSON(request))), "")
	}
	kept := answer()
	request.Cluster = ""
	request.Hosts = describe(w.s, "c").Hosts
	expect(w.t, "the answer", kept, answer())
	expect(w.t, "a plan's fallback", plan(w.s, `{"cluster":"c"}`).Policy.Fallback, "")
}

// After any series of calls, a cluster holds what plain maps say, and answers as its hosts would.
func TestAKeptClusterFollowsASimpleModel(t *testing.T) {
	for seed := range uint64(6) {
		s, wait := clocked(t, serve.Config{Clusters: clusters.Config{MaxAge: 1000 * time.Hour}})
		w := &walk{Rand: rand.New(rand.NewPCG(seed, 2)), t: t, s: s, wait: wait}
		w.model = model{hosts: map[string]api.Host{}, tasks: map[string]modelTask{}}
		register(s, "c", `{"id":"first","capacity":{"cpu":1,"gpu":1}}`) // so that it knows what tasks ask for
		register(s, "c", "")
		steps := slices.Concat(
			slices.Repeat([]func(){w.change, w.place}, 6), []func(){w.passTime, w.checkRoundTrip, w.checkAnswer})
		for step := range 400 {
			steps[w.IntN(len(steps))]()
			expect(t, "the cluster", servetest.JSON(talliesOf(describe(s, "c"))), servetest.JSON(w.tallies()))
			if t.Failed() {
				t.Fatalf("seed %d, step %d", seed, step)
			}
		}
		if w.placed < 20 {
			t.Errorf("seed %d: only %d tasks got advice", seed, w.placed)
		}
	}
}
