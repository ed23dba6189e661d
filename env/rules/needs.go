package rules

import (
	"fmt"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/feature"
)

// need names the first host or task that lacks one input of a scenario.
type need func(in *feature.Input) error

func ofHosts(field string, has func(*cluster.Host) bool) need {
	return func(in *feature.Input) error {
		for _, h := range in.State.Hosts() {
			if host := in.State.Host(h); !has(host) {
				return fmt.Errorf("hosts: %s is missing from host %q", field, host.ID)
			}
		}
		return nil
	}
}

func ofTasks(field string, has func(*cluster.Task) bool) need {
	return func(in *feature.Input) error {
		for i, t := range in.Waiting {
			if !has(t) {
				return fmt.Errorf("tasks[%d].%s is missing from task %q", i, field, t.ID)
			}
		}
		return nil
	}
}

func hostHasBacklog(h *cluster.Host) bool { return h.Queue != nil && h.Queue.BusyUntil.Known }
func hostHasType(h *cluster.Host) bool    { return h.Queue != nil && h.Queue.Type != "" }
func taskHasType(t *cluster.Task) bool    { return t.Work != nil && t.Work.Type != "" }

var (
	speed    = ofHosts("speed", func(h *cluster.Host) bool { return h.Queue != nil && h.Queue.Speed.Known })
	backlog  = ofHosts("backlog_seconds", hostHasBacklog)
	forecast = ofHosts("online_forecast", func(h *cluster.Host) bool { return h.Online != nil })
	length   = ofTasks("length", func(t *cluster.Task) bool { return t.Work != nil && t.Work.Length.Known })
	deadline = ofTasks("deadline_seconds", func(t *cluster.Task) bool { return t.Work != nil && t.Work.Deadline.Known })
	age      = ofTasks("age_seconds", func(t *cluster.Task) bool { return t.Born.Known })
	duration = ofTasks("duration_seconds", func(t *cluster.Task) bool { return t.Lifetime.Known() })
)

// missing names the first input that is left out.
func missing(in *feature.Input, needs ...need) error {
	for _, check := range needs {
		if err := check(in); err != nil {
			return err
		}
	}
	return nil
}

// typed is the need for types: on every host and task, or on none.
func typed(in *feature.Input) error {
	s := in.State
	someHost := slices.ContainsFunc(s.Hosts(), func(h cluster.HostIndex) bool { return hostHasType(s.Host(h)) })
	if !someHost && !slices.ContainsFunc(in.Waiting, taskHasType) {
		return nil
	}
	return missing(in, ofHosts("type", hostHasType), ofTasks("type", taskHasType))
}
