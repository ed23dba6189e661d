package rules

import (
	"fmt"
	"slices"

	"github.com/berth/berth/env/cluster"
)

// need is one input of a scenario. It is a host's or a task's, by which test is set.
type need struct {
	field string
	host  func(*cluster.Host) bool
	task  func(*cluster.Task) bool
}

var (
	speed    = need{field: "speed", host: func(h *cluster.Host) bool { return h.Speed.Known }}
	backlog  = need{field: "backlog_seconds", host: func(h *cluster.Host) bool { return h.BusyUntil.Known }}
	hostType = need{field: "type", host: func(h *cluster.Host) bool { return h.Type != "" }}
	forecast = need{field: "online_forecast", host: func(h *cluster.Host) bool { return h.Online != nil }}
	length   = need{field: "length", task: func(t *cluster.Task) bool { return t.Length.Known }}
	taskType = need{field: "type", task: func(t *cluster.Task) bool { return t.Type != "" }}
	deadline = need{field: "deadline_seconds", task: func(t *cluster.Task) bool { return t.Deadline.Known }}
	age      = need{field: "age_seconds", task: func(t *cluster.Task) bool { return t.Born.Known }}
	duration = need{field: "duration_seconds", task: func(t *cluster.Task) bool { return t.Duration.Known }}
)

// missing names the first input that is left out.
func missing(s *cluster.State, tasks []*cluster.Task, needs ...need) error {
	for _, n := range needs {
		for i := 0; n.host != nil && i < len(s.Hosts); i++ {
			if !n.host(&s.Hosts[i]) {
				return fmt.Errorf("hosts: %s is missing from host %q", n.field, s.Hosts[i].ID)
			}
		}
		for i := 0; n.task != nil && i < len(tasks); i++ {
			if !n.task(tasks[i]) {
				return fmt.Errorf("tasks[%d].%s is missing from task %q", i, n.field, tasks[i].ID)
			}
		}
	}
	return nil
}

// typed is the need for types: on every host and task, or on none.
func typed(s *cluster.State, tasks []*cluster.Task) error {
	if slices.ContainsFunc(s.Hosts, func(h cluster.Host) bool { return h.Type != "" }) || slices.ContainsFunc(tasks, taskType.task) {
		return missing(s, tasks, hostType, taskType)
	}
	return nil
}
