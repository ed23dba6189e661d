// Package volcano speaks the prioritize call of Volcano's extender. Its nodes say what is in use,
// decisions just made included, so no state is kept.
package volcano

import (
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/go-faster/jx"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/wire"
)

// score outweighs Volcano's own plugins at their default weights, which add up to a few hundred.
const score = 1000

// Reply scores one node, or abstains for "". A null or an error message would leave the pod pending.
func Reply(best string) any {
	scores := map[string]float64{}
	if best != "" {
		scores[best] = score
	}
	return map[string]any{"nodeScore": scores, "errorMessage": ""}
}

// amount is a resource's thousandths in one of the call's vectors.
type amount struct {
	vector   int
	resource string
	value    int64
}

// reader collects the task's request as vector 0, and each node's allocatable and idle resources.
type reader struct {
	limits  wire.Limits
	names   map[string]string
	amounts []amount
	task    cluster.Task
	hosts   []cluster.Host
}

var errLimit = errors.New("past a limit")

// Read decodes a call.
func Read(body []byte, limits wire.Limits) (*wire.Placement, error) {
	r := &reader{limits: limits, names: map[string]string{}}
	err := jx.DecodeBytes(body).ObjBytes(func(d *jx.Decoder, key []byte) error {
		switch string(key) {
		case "task":
			return d.ObjBytes(r.taskField)
		case "nodes":
			return d.Arr(r.node)
		}
		return d.Skip()
	})
	if err != nil || r.task.ID == "" {
		return nil, errors.Join(errors.New("it needs a task with a name, and nodes"), err)
	}
	resources := slices.Sorted(maps.Keys(r.names))
	n := len(resources)
	vectors := make(cluster.Vector, n*(1+2*len(r.hosts))+1)
	for _, a := range r.amounts {
		vectors[n*a.vector+slices.Index(resources, a.resource)] = a.value
	}
	r.task.Request = vectors[:n]
	for i := range r.hosts {
		h := &r.hosts[i]
		h.Capacity, h.Used = vectors[n*(1+2*i):][:n], vectors[n*(2+2*i):][:n]
		for resource, idle := range h.Used {
			h.Used[resource] = max(h.Capacity[resource]-idle, 0)
		}
	}
	state, err := cluster.NewState(resources, r.hosts)
	return &wire.Placement{State: state, Tasks: []*cluster.Task{&r.task}}, err
}

func (r *reader) taskField(d *jx.Decoder, key []byte) (err error) {
	switch string(key) {
	case "Name":
		r.task.ID, err = d.Str()
		return err
	case "Resreq":
		return r.resources(d, 0)
	}
	return d.Skip()
}

func (r *reader) node(d *jx.Decoder) error {
	if r.hosts = append(r.hosts, cluster.Host{}); len(r.hosts) > r.limits.Hosts {
		return errLimit
	}
	return d.ObjBytes(func(d *jx.Decoder, key []byte) (err error) {
		switch string(key) {
		case "Name":
			r.hosts[len(r.hosts)-1].ID, err = d.Str()
			return err
		case "Allocatable":
			return r.resources(d, 2*len(r.hosts)-1)
		case "Idle":
			return r.resources(d, 2*len(r.hosts))
		}
		return d.Skip()
	})
}

// resources reads Volcano's Resource. Memory is in bytes and pods are whole; all else is in thousandths.
func (r *reader) resources(d *jx.Decoder, vector int) error {
	add := func(d *jx.Decoder, resource []byte, scale float64) error {
		value, err := d.Float64()
		name, known := r.names[string(resource)]
		if !known {
			name = string(resource)
			r.names[name] = name
		}
		if len(r.names) > r.limits.Resources || len(r.amounts) > 2*r.limits.Resources*(len(r.hosts)+1) {
			return errLimit
		}
		r.amounts = append(r.amounts, amount{vector, name, int64(max(0, min(math.Round(value*scale), cluster.MaxAmount)))})
		return err
	}
	return d.ObjBytes(func(d *jx.Decoder, key []byte) error {
		switch {
		case string(key) == "MilliCPU":
			return add(d, []byte("cpu"), 1)
		case string(key) == "Memory":
			return add(d, []byte("memory"), cluster.Unit)
		case string(key) != "ScalarResources" || d.Next() != jx.Object:
			return d.Skip()
		}
		return d.ObjBytes(func(d *jx.Decoder, name []byte) error {
			if string(name) == "pods" {
				return add(d, name, cluster.Unit)
			}
			return add(d, name, 1)
		})
	})
}
