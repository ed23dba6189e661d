package serve_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/serve"
	"github.com/berth/berth/serve/servetest"
	"github.com/berth/berth/tests/golden"
)

// draws makes requests that use only what the first release had.
type draws struct {
	*rand.Rand
	tasks int
	// These say which optional fields the present request has.
	timed, cards, measured, histories bool
}

func newDraws(seed int) *draws {
	d := &draws{Rand: rand.New(rand.NewPCG(uint64(seed), 12))}
	d.timed = d.chance(2)
	return d
}

func (d *draws) chance(oneIn int) bool { return d.IntN(oneIn) == 0 }

func (d *draws) seconds(most int) *float64 { return new(float64(1 + d.IntN(most))) }

func quantity[T int | float64](amount T) api.Quantity { return api.Quantity(fmt.Sprint(amount)) }

func (d *draws) task() api.Task {
	d.tasks++
	task := api.Task{
		ID:       fmt.Sprint("t", d.tasks),
		Request:  api.Resources{"cpu": quantity(1 + d.IntN(4)), "memory": quantity(1 + d.IntN(8))},
		Workload: fmt.Sprint("w", d.IntN(4)),
	}
	if d.timed && !d.chance(5) {
		task.DurationSeconds = d.seconds(90000)
		task.AgeSeconds = d.seconds(90000)
	}
	if d.chance(8) {
		task.MaxPerHost = 2
	}
	if d.chance(8) {
		task.HostSelector = map[string]string{"zone": fmt.Sprint(d.IntN(2))}
	}
	if d.measured && !d.chance(4) {
		task.Usage = api.Resources{"cpu": quantity(d.IntN(7))}
	}
	for samples := d.IntN(16); d.histories && samples > 0; samples-- {
		task.UsageHistory = append(task.UsageHistory, quantity(d.IntN(5)))
	}
	return task
}

func (d *draws) host(id string) api.Host {
	size := 16 << d.IntN(2)
	host := api.Host{
		ID:            id,
		Capacity:      api.Resources{"cpu": quantity(size), "memory": quantity(2 * size)},
		Labels:        map[string]string{"zone": fmt.Sprint(d.IntN(2))},
		Unschedulable: d.chance(12),
	}
	for range d.IntN(5) {
		task := d.task()
		task.Pinned = d.chance(25)
		host.Tasks = append(host.Tasks, task)
	}
	if d.chance(10) {
		host.Used = api.Resources{"cpu": "16", "memory": "32"}
	}
	if d.chance(3) {
		host.Power = &api.Power{Watts: []float64{float64(50 + size), float64(100 + 4*size)}}
	}
	if d.measured && d.chance(3) {
		host.Usage = api.Resources{"cpu": quantity(d.IntN(size + 2))}
	}
	if d.cards && d.chance(2) {
		host.Capacity["gpu"] = "2"
		host.Cards = []api.Quantity{"0", "0"}
		if host.Used == nil {
			host.Cards[d.IntN(2)] = quantity(float64(d.IntN(4)) / 4)
		}
	}
	return host
}

func (d *draws) hosts() (hosts []api.Host) {
	for _, i := range d.Perm(2 + d.IntN(30)) {
		hosts = append(hosts, d.host(fmt.Sprint("h", i)))
	}
	return hosts
}

func (d *draws) arrivals(most int) (tasks []api.Task) {
	for range 1 + d.IntN(most) {
		task := d.task()
		if d.cards && d.chance(2) {
			task.Request["gpu"] = []api.Quantity{"0.25", "0.5", "1", "2"}[d.IntN(4)]
		}
		tasks = append(tasks, task)
	}
	return tasks
}

// queued has all that the papers' scenarios need.
func (d *draws) queued() (hosts []api.Host, tasks []api.Task) {
	types := []string{"compute", "io"}
	for i := range 2 + d.IntN(8) {
		forecast := &api.Forecast{StepSeconds: 30}
		for range 6 {
			forecast.Use = append(forecast.Use, api.Resources{"cpu": quantity(d.IntN(9))})
		}
		hosts = append(hosts, api.Host{
			ID: fmt.Sprint("h", i), Capacity: api.Resources{"cpu": "10", "memory": "8"}, OnlineForecast: forecast,
			Speed: d.seconds(300), BacklogSeconds: new(float64(d.IntN(2))), Type: types[d.IntN(2)],
		})
	}
	for _, task := range d.arrivals(12) {
		task.Request["memory"] = quantity(1 + d.IntN(9))
		task.HostSelector = nil
		task.DurationSeconds = d.seconds(200)
		task.AgeSeconds = d.seconds(9)
		task.DeadlineSeconds = d.seconds(6)
		task.Length = d.seconds(400)
		task.Type = types[d.IntN(2)]
		tasks = append(tasks, task)
	}
	return hosts, tasks
}

func (d *draws) request(scenario, policy string) (route string, body any) {
	if scenario == "consolidate" {
		d.measured = d.chance(2)
		d.histories = d.chance(2)
		request := api.PlanRequest{Policy: policy, Hosts: d.hosts(), Headroom: float64(d.IntN(2)) / 10}
		request.UsageIsForecast = d.chance(4)
		if d.chance(4) {
			request.MaxMoves = new(d.IntN(9))
			request.MinGainWatts = float64(d.IntN(90))
		}
		if d.chance(4) {
			request.Drain = []string{"h1"}
		}
		return "/v1/plans", request
	}
	request := api.PlacementRequest{Policy: policy, Scenario: scenario, Explain: d.chance(2)}
	if scenario == "pack" {
		d.cards = d.chance(3)
		request.Hosts = d.hosts()
		request.Tasks = d.arrivals(12)
	} else {
		request.Hosts, request.Tasks = d.queued()
		request.BacklogCPUSeconds = d.seconds(900)
	}
	return "/v1/placements", request
}

var (
	// A model's scores differ in their last digits from one processor to another.
	scoreDigits = regexp.MustCompile(`"score":[^,}]+`)
	wattsSaved  = regexp.MustCompile(`"watts_saved":[^,}]+`)
	// laterFields are those that replies have gained since the recording.
	laterFields = regexp.MustCompile(strings.Join([]string{
		`,"(saving_per_hour|saving_bound_per_hour|cost_basis|held|held_cards)":("\w+"|[-\d.e]+|\{[^}]*\})`,
		`,"added_hosts":\[\]`,
		`"why":"(\\.|[^"\\])*",("others":\[[^\]]*\],)?`,
		`,"warnings":\[(,?"(\d+ hosts, such as \\"\w+\\", have no power|the host \\"\w+\\" has no power|` +
			`host \\"\w+\\" cannot be drained)(\\"|[^"])*")+\]`,
	}, "|"))
)

func exchange(s *servetest.Server, method, route string, body any) string {
	status, reply := s.Do(method, route, servetest.JSON(body))
	if strings.Contains(reply, `"kind":"onnx"`) {
		reply = scoreDigits.ReplaceAllString(reply, "")
	}
	if strings.Contains(reply, " no power;") { // the first release gave such a host another estimate
		reply = wattsSaved.ReplaceAllString(reply, "")
	}
	return fmt.Sprintln(status, laterFields.ReplaceAllString(reply, ""))
}

// withRecordedModels is the settings of a server that has the first release's models.
func withRecordedModels(t *testing.T) serve.Config {
	return serve.Config{Catalog: servetest.Catalog(t, golden.ModelFolder(t))}
}

// The recording was made by the first release.
func TestRepliesAreAsRecorded(t *testing.T) {
	s := servetest.Start(t, withRecordedModels(t))
	recording := golden.Open(t, "testdata/replies.golden")
	offered := servetest.Call[api.Models](s, "GET", "/v1/models", "")
	policies := offered.Baselines
	for _, model := range offered.Models {
		if model.Scenario != "consolidate" { // its plans come from a search, which the first release did not have
			policies = append(policies, api.Baseline{Name: model.Name, Scenario: model.Scenario})
		}
	}
	for _, policy := range policies {
		for seed := 0; seed < 60; seed += 10 {
			replies := ""
			for i := range 10 {
				route, body := newDraws(seed+i).request(policy.Scenario, policy.Name)
				replies += exchange(s, "POST", route, body)
			}
			recording.Check(fmt.Sprintf("%s for %s, seeds from %d", policy.Name, policy.Scenario, seed), replies)
		}
	}
}

func (d *draws) change() (change api.ClusterChange) {
	host, task := fmt.Sprint("h", d.IntN(12)), fmt.Sprint("t", d.tasks-d.IntN(10))
	switch d.IntN(6) {
	case 0:
		change.Hosts = []api.Host{d.host(host)}
	case 1:
		change.RemoveHosts = []string{host}
	case 2:
		change.Started = []api.StartedTask{{Host: host, Task: d.task()}}
		change.Started[0].Task.Request = api.Resources{} // so that no host ends up over its capacity
	case 3:
		change.Ended = []string{task}
	default:
		change.Confirm = []string{task}
	}
	return change
}

func TestAKeptClusterAnswersAsRecorded(t *testing.T) {
	recording := golden.Open(t, "testdata/kept.golden")
	s, wait := clocked(t, withRecordedModels(t))
	for seed := range 12 {
		d, name := newDraws(seed), fmt.Sprint("c", seed)
		replies := exchange(s, "PUT", "/v1/clusters/"+name, api.ClusterChange{Hosts: d.hosts()})
		for range 40 {
			wait(64 * time.Second)
			request := api.PlacementRequest{Cluster: name, Tasks: d.arrivals(2), DryRun: d.chance(4), Explain: true}
			replies += exchange(s, "POST", "/v1/placements", request)
			change := d.change()
			for _, host := range change.Hosts { // held advice on a host that is described again could overfill it
				host.Capacity["cpu"] = "64"
				host.Capacity["memory"] = "128"
			}
			replies += exchange(s, "PATCH", "/v1/clusters/"+name, change)
		}
		replies += exchange(s, "POST", "/v1/plans", api.PlanRequest{Cluster: name, Policy: "mean-headroom"})
		recording.Check("cluster "+name, replies)
	}
}
