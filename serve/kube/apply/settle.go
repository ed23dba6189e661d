package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/serve/kube/objects"
)

// settlePatience bounds the end of a run, which goes on even after Ctrl-C.
const settlePatience = time.Minute

// settle ends a run, however that went. It takes back the steering, and uncordons the nodes that are still needed.
func (r *run) settle(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), settlePatience)
	defer cancel()
	var faults []error
	for _, m := range r.moves {
		if m.stage == steered || m.stage == evicted {
			faults = append(faults, r.cordons.expect(ctx, m.to, objects.Arrival{}))
		}
	}
	faults = append(faults, r.listAfresh(ctx))

	needed := r.view.inUse()
	starved := false
	for _, m := range r.moves {
		if m.stage == evicted || m.stage == landed {
			needed[m.from] = true
		}
		if m.stage == evicted && len(r.view.unboundSince) > 0 {
			starved = true
		}
	}
	for _, node := range r.cordons.marked() {
		if needed[node] || starved {
			faults = append(faults, r.cordons.uncordon(ctx, node, "the run has ended, and the node is needed"))
		} else {
			faults = append(faults, r.leaveFreed(ctx, node))
		}
	}
	return errors.Join(faults...)
}

// listAfresh brings the view up to date with no help from the watch, which may be behind or have ended.
func (r *run) listAfresh(ctx context.Context) error {
	r.view.catchUp()
	if r.view.lasts {
		return nil // a list is dear, and a later run will see what this one has missed
	}
	for _, kind := range []*objects.Kind{objects.Nodes, objects.Pods} {
		all, err := r.Client.List(ctx, kind, "")
		if err != nil {
			return fmt.Errorf("listing %s: %w", kind.Resource, err)
		}
		r.view.reset(kind, all)
	}
	return nil
}

// leaveFreed leaves an empty node cordoned. If the operator named it, its cordon becomes the operator's own.
func (r *run) leaveFreed(ctx context.Context, name string) error {
	node := r.view.Node(name)
	if node == nil || !r.cordons.owns(node.Mark) {
		return nil
	}
	if node.Mark.Run == r.cordons.run {
		r.outcome.Freed = append(r.outcome.Freed, name)
	}
	if node.Mark.Stage == objects.Draining {
		if err := r.cordons.cordon(ctx, name, objects.Freed); err != nil {
			return err
		}
	}
	if slices.Contains(r.Request.Drain, name) {
		return r.cordons.handOver(ctx, name)
	}
	return nil
}
