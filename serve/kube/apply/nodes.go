package apply

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/berth/berth/serve/kube/objects"
)

// prepareNodes makes the cordons match the plan, and clears the steering that a killed run has left.
func (r *round) prepareNodes(ctx context.Context) error {
	if err := r.clearSteering(ctx); err != nil {
		return err
	}
	for _, node := range r.reconsidered {
		if r.frees(node) && stageOfNode(r.toFree[node], node) != "" {
			continue
		}
		if err := r.cordons.uncordon(ctx, node, "a new plan uses it"); err != nil {
			return err
		}
	}
	for _, node := range r.inTurnToFree() {
		if err := r.updateMark(ctx, node); err != nil {
			return err
		}
	}
	return nil
}

// inTurnToFree returns the nodes to free: those that no move leaves, and then the others as the moves come to them.
func (r *round) inTurnToFree() []string {
	firstMove := map[string]int{}
	for i, m := range slices.Backward(r.moves) {
		firstMove[m.from] = i + 1
	}
	byFirstMove := func(a, b string) int { return cmp.Or(firstMove[a]-firstMove[b], cmp.Compare(a, b)) }
	return slices.SortedFunc(maps.Keys(r.toFree), byFirstMove)
}

// updateMark cordons a node that is to be freed as soon as it may be, and later marks it as freed.
func (r *round) updateMark(ctx context.Context, node string) error {
	if !r.frees(node) {
		return nil
	}
	stage := stageOfNode(r.toFree[node], node)
	// After a surprise, only the next plan may cordon more.
	if stage == "" || r.surprise != "" && r.cordons.held[node] == "" {
		return nil
	}
	r.queued = slices.DeleteFunc(r.queued, func(other string) bool { return other == node })
	if stage == objects.Draining && r.cordons.held[node] == "" && r.drainsEnough() {
		r.queued = append(r.queued, node)
		return nil
	}
	return r.cordons.cordon(ctx, node, stage)
}

// drainsEnough reports whether as many nodes are being drained as may be.
func (r *round) drainsEnough() bool {
	draining := 0
	for _, stage := range r.cordons.held {
		if stage == objects.Draining {
			draining++
		}
	}
	return r.MaxDraining > 0 && draining >= r.MaxDraining
}

// drainNext cordons the queued nodes whose turn has come. If one has gained a pod, its moves would be wasted.
func (r *round) drainNext(ctx context.Context) error {
	for len(r.queued) > 0 && r.surprise == "" && !r.drainsEnough() {
		node := r.queued[0]
		r.queued = r.queued[1:]
		if r.hasUnplannedPod(node) {
			r.abandonNodesNotBegun("node " + node + " has gained a pod")
		} else if err := r.updateMark(ctx, node); err != nil {
			return err
		}
	}
	return nil
}

// hasUnplannedPod reports whether a node has a live pod whose controller has no move from it.
func (r *round) hasUnplannedPod(node string) bool {
	leaving := map[types.UID]int{}
	for _, m := range r.moves {
		if m.from == node && m.stage < ready {
			leaving[m.service]++
		}
	}
	for pod := range objects.All[*objects.Pod](r.view.Inventory, objects.Pods) {
		if pod.Node != node || !live(pod) {
			continue
		}
		leaving[pod.Controller.UID]--
		if leaving[pod.Controller.UID] < 0 {
			return true
		}
	}
	return false
}
