package apply

import (
	"context"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/berth/berth/serve/kube/objects"
)

// resting returns a reason to stay for each pod that was moved less than Rest ago.
func (r *run) resting() map[types.UID]string {
	pins := map[types.UID]string{}
	if r.Rest == 0 {
		return pins
	}
	for pod := range objects.All[*objects.Pod](r.view.Inventory, objects.Pods) {
		if time.Since(pod.Began) < r.Rest && r.wasMoved(pod) {
			pins[pod.UID] = "was moved less than " + r.Rest.String() + " ago"
		}
	}
	return pins
}

func (r *run) wasMoved(pod *objects.Pod) bool {
	node, uid := r.view.Node(pod.Node), string(pod.UID)
	return node != nil && slices.Contains(node.Moved, uid) || slices.Contains(r.moved[pod.Node], uid)
}

// noteMoved writes on a pod's node that the pod was moved there, so that another process lets it rest too.
// It leaves out of the annotation the pods that have gone or have had their rest.
func (r *run) noteMoved(ctx context.Context, arrived *objects.Pod) error {
	if r.Rest == 0 {
		return nil
	}
	r.moved[arrived.Node] = append(r.moved[arrived.Node], string(arrived.UID))
	var uids []string
	for pod := range objects.All[*objects.Pod](r.view.Inventory, objects.Pods) {
		if pod.Node == arrived.Node && time.Since(pod.Began) < r.Rest && r.wasMoved(pod) {
			uids = append(uids, string(pod.UID))
		}
	}
	slices.Sort(uids)
	return r.cordons.annotate(ctx, arrived.Node, objects.MovedAnnotation, new(strings.Join(uids, " ")))
}

// clearSteering takes back the steering that a killed run has left. That run may have moved a pod without noting it.
func (r *run) clearSteering(ctx context.Context) error {
	for node := range objects.All[*objects.Node](r.view.Inventory, objects.Nodes) {
		if node.Expects.Controller == "" {
			continue
		}
		if pod := r.view.youngestOf(node.Expects.Controller); pod != nil {
			if err := r.noteMoved(ctx, pod); err != nil {
				return err
			}
		}
		if err := r.cordons.expect(ctx, node.Key(), objects.Arrival{}); err != nil {
			return err
		}
	}
	return nil
}

// youngestOf returns the latest pod on a node that a controller or a workload has made, or nil.
func (v *view) youngestOf(maker types.UID) (youngest *objects.Pod) {
	for pod := range objects.All[*objects.Pod](v.Inventory, objects.Pods) {
		itsOwn := pod.Controller.UID == maker || pod.Workload == string(maker)
		if itsOwn && pod.Node != "" && (youngest == nil || pod.Began.After(youngest.Began)) {
			youngest = pod
		}
	}
	return youngest
}
