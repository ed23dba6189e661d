package wire

import (
	"cmp"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/advisor"
)

// Placement is a decoded body of POST /v1/placements.
type Placement struct {
	advisor.PlaceRequest
	// With a cluster, State has only the names of the tasks' resources.
	ClusterRef
	DryRun bool
}

var placementFields = required("tasks").optional("hosts", "policy", "explain", "scenario", "backlog_cpu_seconds",
	"cluster", "dry_run", "now_seconds", "runs_full")

// Placement decodes a placement request.
func (d *Decoder) Placement(body []byte) (_ *Placement, err error) {
	d.reset(body)
	p := &Placement{PlaceRequest: advisor.PlaceRequest{Source: "placements"}}
	p.Hints.RunsFull = d.RunsFull
	hasHosts := false
	d.object(placementFields, func(key string) {
		switch key {
		case "hosts":
			hasHosts = true
			d.array(d.host)
		case "tasks":
			d.array(func() { d.pendingTask("tasks to place (max-tasks)") })
		case "policy":
			p.Policy = d.string()
		case "cluster":
			p.Cluster = d.name()
		case "now_seconds":
			p.Now = d.now()
		case "runs_full":
			p.Hints.RunsFull = d.bool()
		case "dry_run":
			p.DryRun = d.bool()
		case "scenario":
			p.Scenario = d.string()
		case "backlog_cpu_seconds":
			p.Hints.BacklogCPUSeconds = cluster.Some(cluster.Unit * d.number(0, maxWork))
		case "explain":
			p.Explain = d.bool()
		}
	})
	err = cmp.Or(d.finish(), p.check(hasHosts), d.Limits.CheckWork(len(d.listings), len(d.pending)))
	if err != nil {
		return nil, err
	}
	p.Tasks = d.pending
	p.State, err = d.build()
	if err != nil {
		return nil, err
	}
	return p, nil
}
