package wire

import (
	"github.com/berth/berth/api"
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/fault"
)

// Change is a decoded body of PUT or PATCH /v1/clusters/{name}. See api.ClusterChange.
type Change struct {
	// Resources names the entries of the vectors in Hosts and Started.
	Resources []string
	// Hosts is in the order given. No two have one ID.
	Hosts                                []cluster.Listing
	Started                              []Started
	Confirm, Release, Ended, RemoveHosts []string
}

// Started is a task that has started on a host.
type Started struct {
	cluster.Running
	Host string
}

var (
	registrationFields = required("hosts")
	changeFields       = optional("hosts", "remove_hosts", "confirm", "started", "release", "ended")
	startedFields      = required("host", "task")
)

// Registration decodes the body of a PUT, which has only hosts.
func (d *Decoder) Registration(body []byte) (*Change, error) {
	return d.change(body, registrationFields)
}

// Change decodes the body of a PATCH.
func (d *Decoder) Change(body []byte) (*Change, error) { return d.change(body, changeFields) }

func (d *Decoder) change(body []byte, known fields) (*Change, error) {
	d.reset(body)
	c := new(Change)
	d.object(known, func(key string) {
		switch key {
		case "hosts":
			d.array(d.host)
		case "started":
			c.Started = listOf(&d.reader, d.Limits.Tasks, startedLimit, d.started)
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
