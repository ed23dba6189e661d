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
	// told is when the task was described, and so what its times count from.
	told time.Duration
	// expires is zero for a task that runs.
	expires time.Duration
}

// describeHost replaces a host and its running tasks. Those that the change goes on to move are spared.
func (m *model) describeHost(h api.Host, moves []api.Move) {
	maps.DeleteFunc(m.tasks, func(id string, t modelTask) bool {
		moving := slices.ContainsFunc(moves, func(move api.Move) bool { return move.Task == id })
		return t.host == h.ID && t.expires == 0 && !moving
	})
	for _, t := range h.Tasks {
		m.tasks[t.ID] = modelTask{Task: t, host: h.ID, told: m.now}
	}
	h.Tasks = nil
	m.hosts[h.ID] = h
}

// move reports whether each move is of a running task, and to a known host.
func (m *model) move(moves []api.Move) bool {
	for _, move := range moves {
		t, known := m.tasks[move.Task]
		if !known || t.expires > 0 || m.hosts[move.To].ID == "" {
			return false
		}
		t.host = move.To
		m.tasks[move.Task] = t
	}
	return true
}

// apply makes a change and reports true, unless the cluster should refuse it.
func (m *model) apply(change api.ClusterChange) bool {
	if m.refuses(change) {
		return false
	}
	before := model{hosts: maps.Clone(m.hosts), tasks: maps.Clone(m.tasks), now: m.now}
	for _, h := range change.Hosts {
		m.describeHost(h, change.Moved)
	}
	for _, id := range change.Confirm {
		if t, known := m.tasks[id]; known {
			t.expires = 0
			m.tasks[id] = t
		}
	}
	for _, started := range change.Started {
		m.tasks[started.Task.ID] = modelTask{Task: started.Task, host: started.Host, told: m.now}
	}
	if !m.move(change.Moved) {
		*m = before
		return false
	}
	maps.DeleteFunc(m.tasks, func(id string, t modelTask) bool {
		released := t.expires > 0 && slices.Contains(change.Release, id)
		return released || slices.Contains(change.Ended, id) || slices.Contains(change.RemoveHosts, t.host)
	})
	for _, id := range change.RemoveHosts {
		delete(m.hosts, id)
	}
	return true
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

// tally is what is on one host: each task with its rules and times, and the thousandths of CPU and GPU that are used
// and held.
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
		passed := (m.now - t.told).Seconds()
		on.Tasks[id] = fmt.Sprint(servetest.JSON(t.Constraints), *t.AgeSeconds+passed, *t.DurationSeconds-passed)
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
			tallies[h.ID].Tasks[t.ID] = fmt.Sprint(servetest.JSON(t.Constraints), *t.AgeSeconds, *t.DurationSeconds)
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
	// ownClock is true if the cluster is on the walk's clock, and not on the server's.
	ownClock bool
	// placed counts the tasks that got advice, and moved the moves that were accepted.
	placed, moved int
}

// stamp is the now_seconds of a request.
func (w *walk) stamp() *float64 {
	const start = 1_800_000_000
	if !w.ownClock {
		return nil
	}
	return new(start + w.now.Seconds())
}

func (w *walk) put(hosts []api.Host) {
	change := api.ClusterChange{NowSeconds: w.stamp(), Hosts: append([]api.Host{}, hosts...)}
	servetest.Call[api.Cluster](w.s, "PUT", "/v1/clusters/c", servetest.JSON(change))
}

// moves are mostly of tasks that the cluster knows.
func (w *walk) moves() (moves []api.Move) {
	ids := append(slices.Sorted(maps.Keys(w.tasks)), w.taskID())
	for range 1 + w.IntN(2) {
		moves = append(moves, api.Move{Task: ids[w.IntN(len(ids))], To: w.hostID()})
	}
	return moves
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
	change := api.ClusterChange{NowSeconds: w.stamp()}
	for range 1 + w.IntN(3) {
		switch w.IntN(13) {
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
		case 8, 9, 10:
			change.Moved = w.moves()
		default:
			change.Ended = []string{w.taskID(), fmt.Sprint("s", w.IntN(5))}
		}
	}
	status, reply := w.s.Do("PATCH", "/v1/clusters/c", servetest.JSON(change))
	if accepted := w.apply(change); status >= 500 || accepted != (status == 200) {
		w.t.Fatalf("%s: %d %s", servetest.JSON(change), status, reply)
	}
	if status == 200 {
		w.moved += len(change.Moved)
	}
}

func (w *walk) place() {
	task, dryRun := w.task(), w.IntN(4) == 0
	request := api.PlacementRequest{Cluster: "c", NowSeconds: w.stamp(), Tasks: []api.Task{task}, DryRun: dryRun}
	body := servetest.JSON(request)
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
		w.tasks[task.ID] = modelTask{Task: task, host: *host, told: w.now, expires: w.now + clusters.Defaults.HoldFor}
		w.placed++
	}
}

func (w *walk) passTime() {
	seconds := time.Duration(w.IntN(120)) * time.Second
	w.now += seconds
	if w.ownClock {
		w.wait(time.Hour) // which the cluster must not notice
		place(w.s, servetest.JSON(api.PlacementRequest{
			Cluster: "c", NowSeconds: w.stamp(), Tasks: []api.Task{}, DryRun: w.IntN(2) == 0,
		}))
	} else {
		w.wait(seconds)
	}
	maps.DeleteFunc(w.tasks, func(_ string, t modelTask) bool { return t.expires > 0 && t.expires <= w.now })
}

// checkRoundTrip registers the cluster's own description.
func (w *walk) checkRoundTrip() {
	before := describe(w.s, "c").Hosts
	w.put(before)
	expect(w.t, "after a round trip", servetest.JSON(describe(w.s, "c").Hosts), servetest.JSON(before))
}

// checkAnswer compares the cluster's answer with that for its description, once nothing is held.
func (w *walk) checkAnswer() {
	for _, held := range describe(w.s, "c").Held {
		change := api.ClusterChange{NowSeconds: w.stamp(), Confirm: []string{held.Task}}
		patch(w.s, servetest.JSON(change))
		w.apply(change)
	}
	probe := w.task()
	probe.ID = "probe"
	request := api.PlacementRequest{Cluster: "c", DryRun: true, Explain: true, Tasks: []api.Task{probe}}
	request.NowSeconds = w.stamp()
	request.Policy = []string{"best-fit", "fgd", "align-by-end-time"}[w.IntN(3)]
	// Scores are left out, since they count the resources that a cluster has known and no host has any more.
	answer := func() string {
		return scoreDigits.ReplaceAllString(servetest.JSON(place(w.s, servetest.JSON(request))), "")
	}
	kept := answer()
	request.Cluster = ""
	request.NowSeconds = nil
	request.Hosts = describe(w.s, "c").Hosts
	expect(w.t, "the answer", kept, answer())
	planned := plan(w.s, servetest.JSON(api.PlanRequest{Cluster: "c", NowSeconds: w.stamp()}))
	expect(w.t, "a plan's fallback", planned.Policy.Fallback, "")
}

// After any series of calls, a cluster holds what plain maps say, and answers as its hosts would.
func TestAKeptClusterFollowsASimpleModel(t *testing.T) {
	for seed := range uint64(6) {
		s, wait := clocked(t, serve.Config{Clusters: clusters.Config{MaxAge: 1000 * time.Hour}})
		w := &walk{Rand: rand.New(rand.NewPCG(seed, 2)), t: t, s: s, wait: wait, ownClock: seed%2 == 1}
		w.model = model{hosts: map[string]api.Host{}, tasks: map[string]modelTask{}}
		register(s, "c", `{"id":"first","capacity":{"cpu":1,"gpu":1}}`) // so that it knows what tasks ask for
		w.put(nil)
		steps := slices.Concat(
			slices.Repeat([]func(){w.change, w.place}, 6), []func(){w.passTime, w.checkRoundTrip, w.checkAnswer})
		for step := range 400 {
			steps[w.IntN(len(steps))]()
			expect(t, "the cluster", servetest.JSON(talliesOf(describe(s, "c"))), servetest.JSON(w.tallies()))
			if t.Failed() {
				t.Fatalf("seed %d, step %d", seed, step)
			}
		}
		if w.placed < 20 || w.moved < 5 {
			t.Errorf("seed %d: only %d tasks got advice, and %d moved", seed, w.placed, w.moved)
		}
	}
}
