package wire

import (
	"github.com/berth/berth/api"
	"github.com/berth/berth/env/cluster"
)

// Change is a decoded body of PUT or PATCH /v1/clusters/{name}. See api.ClusterChange.
type Change struct {
	// State holds the hosts that were given, and names the resources of Started.
	State                                *cluster.State
	RemoveHosts, Confirm, Release, Ended []string
	// Started is tasks, and StartedOn the host of each.
	Started   []*cluster.Task
	StartedOn []string
}

var (
	changeFields  = fields{"hosts", "remove_hosts", "confirm", "started", "release", "ended"}
	startedFields = fields{"host", "task"}
)

// Change decodes a change to a cluster or, if whole, its registration.
func (d *Decoder) Change(body []byte, whole bool) (_ *Change, err error) {
	d.reset(body)
	c, known, required := new(Change), changeFields, 0
	if whole {
		known, required = known[:1], 1
	}
	lists := map[string]*[]string{"remove_hosts": &c.RemoveHosts, "confirm": &c.Confirm, "release": &c.Release, "ended": &c.Ended}
	d.object(known, required, func(key string) {
		switch key {
		case "hosts":
			d.array(d.host)
		case "started":
			d.array(func() { d.started(c) })
		default:
			*lists[key] = d.names(d.Limits.RunningTasks)
		}
	})
	if err := d.finish(); err != nil {
		return nil, err
	}
	c.State, err = d.build()
	c.Started = d.pending.pointers
	return c, err
}

func (d *Decoder) started(c *Change) {
	if d.exceeds(len(c.StartedOn)+1, d.Limits.Tasks, "started tasks", " (max-tasks)") {
		return
	}
	d.object(startedFields, 2, func(key string) {
		if key == "host" {
			c.StartedOn = append(c.StartedOn, d.name())
		} else {
			d.task(&d.pending)
		}
	})
}

var modelChangeFields = fields{"version", "gate"}

// ModelChange decodes a request to activate or shadow a version.
func (d *Decoder) ModelChange(body []byte) (change api.ModelChange, err error) {
	d.reset(body)
	d.object(modelChangeFields, 1, func(key string) {
		if key == "version" {
			change.Version = d.string()
		} else {
			change.Gate = d.bool()
		}
	})
	return change, d.finish()
}
