package drain

import (
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/advisor"
	"github.com/berth/berth/serve/kube/objects"
)

// Use is what a pod was measured to use, in cores or bytes, by the name of the resource.
type Use map[string]float64

// needed is the room, in thousandths, in which some use is not yet an overload.
func needed(use float64) int64 {
	return int64(min(use*cluster.Unit/advisor.DefaultLimits.Overload, cluster.MaxAmount))
}

// countUse has each pod take the room that it really needs, where that is more than it requests. A node that is hot
// then has no room left, and a pod that is hot goes only where there is room for its use.
func (v *View) countUse(resources []string, listings []cluster.Listing) {
	if len(v.Use) == 0 {
		return
	}
	byNode := make(map[string]*cluster.Listing, len(listings))
	for i := range listings {
		byNode[listings[i].ID] = &listings[i]
		for _, running := range listings[i].Tasks {
			raiseRequest(running.Task, resources, v.Use[running.ID])
		}
	}
	for pod := range objects.All[*objects.Pod](v.snapshot.Inventory, objects.Pods) {
		host := byNode[pod.Node]
		if host == nil || !pod.Controller.Daemon() {
			continue
		}
		for r, name := range resources {
			requested := pod.Requests.Of(name)
			excess := max(needed(v.Use[pod.QualifiedName()][name])-requested, 0)
			host.Capacity[r] = max(host.Capacity[r]-excess, 0)
		}
	}
}

// raiseRequest makes a task's request cover its use. What has been measured is no longer only assumed.
func raiseRequest(task *cluster.Task, resources []string, use Use) {
	if use == nil {
		return
	}
	task.Request = slices.Clone(task.Request)
	task.Assumed = slices.Clone(task.Assumed)
	for r, name := range resources {
		asked := max(task.Request[r]-task.Assumed.At(r), needed(use[name]))
		task.Request[r] = max(task.Request[r], asked)
		if task.Assumed != nil {
			task.Assumed[r] = task.Request[r] - asked
		}
	}
}
