package wire

import (
	"github.com/berth/berth/api"
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/fault"
)

// Change is a decoded body of PUT or PATCH /v1/clusters/{name}. See api.ClusterChange.
type Change struct {
	// Now is the time, for a cluster on the caller's clock.
	Now cluster.Optional
	// Resources names the entries of the vectors in Hosts and Started.
	Resources []string
	// Hosts is in the order given. No two have one ID.
	Hosts                                []cluster.Listing
	Started                              []Started
	Moved                                []Moved
	Confirm, Release, Ended, RemoveHosts []string
}

// Started is a task that has started on a host.
type Started struct {
	cluster.Running
	Host string
}

// Moved is a running task that has gone to another host.
type Moved struct {
	Task, To string
	// Cards is the GPU cards that it holds there, or zero if the change does not say.
	Cards cluster.Cards
}

var (
	registrationFields = required("hosts").optional("now_seconds")
	changeFields       = optional("hosts", "remove_hosts", "confirm", "started", "moved", "release", "ended",
		"now_seconds")
	startedFields = required("host", "task")
	movedFields   = required("task", "to").optional("from", "cards")
)

// Registration decodes the body of a PUT, which has only hosts and the time.
func (d *Decoder) Registration(body []byte) (*Change, error) {
	return d.change(body, registrationFields)
}

// Change decodes the body of a PATCH.
func (d *Decoder) Change(body []byte) (*Change, error) { return d.change(body, changeFields) }

func (d *Decoder) change(body []byte, known *fields) (*Change, error) {
	d.reset(body)
	c := new(Change)
	d.object(known, func(key string) {
		switch key {
		case "hosts":
			d.array(d.host)
		case "started":
			c.Started = listOf(&d.reader, d.Limits.Tasks, startedLimit, d.started)
		case "moved":
			c.Moved = listOf(&d.reader, d.Limits.RunningTasks, "moved tasks (max-running-tasks)", d.moved)
		case "now_seconds":
			c.Now = d.now()
		case "confirm":
			c.Confirm = d.names(d.Limits.RunningTasks)
		case "release":
			c.Release = d.names(d.Limits.RunningTasks)
		case "ended":
			c.Ended = d.names(d.Limits.RunningTasks)
		case "remove_hosts":
			c.RemoveHosts = d.names(d.Limits.RunningTasks)
		}
	})
	if err := d.finish(); err != nil {
		return nil, err
	}
	if err := d.link(); err != nil {
		return nil, err
	}
	d.forgetIDs(len(d.listings))
	for i := range d.listings {
		if id := d.listings[i].ID; d.repeated(id) {
			return nil, fault.Invalid("hosts[%d].id: %q is repeated", i, id)
		}
	}
	c.Resources = d.amounts.resources
	c.Hosts = d.listings
	return c, nil
}

const startedLimit = "started tasks (max-tasks)"

func (d *Decoder) started() (started Started) {
	d.object(startedFields, func(key string) {
		if key == "host" {
			started.Host = d.name()
		} else {
			started.Running = d.pendingTask(startedLimit)
		}
	})
	return started
}

func (d *Decoder) moved() (moved Moved) {
	d.object(movedFields, func(key string) {
		switch key {
		case "task":
			moved.Task = d.name()
		case "to":
			moved.To = d.name()
		case "cards":
			moved.Cards = d.cards()
		case "from": // the cluster knows it, but a plan's moves can then be sent back as they are
			d.string()
		}
	})
	return moved
}

var modelChangeFields = required("version").optional("gate")

// ModelChange decodes a request to activate or shadow a version.
func (d *Decoder) ModelChange(body []byte) (change api.ModelChange, err error) {
	d.reset(body)
	d.object(modelChangeFields, func(key string) {
		if key == "version" {
			change.Version = d.string()
		} else {
			change.Gate = d.bool()
		}
	})
	return change, d.finish()
}
