package apply

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/serve/kube/objects"
)

// starvedAfter is how long a replacement may be without a node before it is given all the cordoned ones.
const starvedAfter = 3 * schedulerPatience

// controllerPatience is how long a controller has to make a new pod once the old one has gone. One that makes none has
// shrunk, or has met a quota.
const controllerPatience = 15 * time.Second

// followReplacement notes what has become of an evicted pod, and of the one that its controller made in its place.
func (r *round) followReplacement(ctx context.Context, m *move) error {
	late := time.Now().After(m.deadline)
	// If the pod outstays the time-out, the check of any move that needs its room will fail.
	m.gone = late || r.view.Pod(m.pod.Key()) == nil
	if !m.gone {
		m.goneAt = time.Now()
	}
	if m.stage == ready {
		return nil
	}
	m.replacement = r.replacementOf(m)
	switch {
	case m.replacement == nil:
		if time.Since(m.goneAt) > controllerPatience && r.view.current() {
			return errors.New("no replacement became ready, since its controller made none")
		}
	case m.replacement.Node == "":
		if err := r.makeRoom(ctx, m); err != nil {
			return err
		}
	case m.stage == evicted:
		return r.land(ctx, m)
	case m.replacement.Ready == corev1.ConditionTrue && !r.stillServes(m):
		return r.finish(ctx, m)
	}
	if late {
		return fmt.Errorf("no replacement became ready in %s", r.Timeout)
	}
	return nil
}

// replacementOf returns the pod that a move's service has gained since the eviction, or nil. If the service has
// gained several, the one that has come furthest counts.
func (r *round) replacementOf(m *move) (best *objects.Pod) {
	family := r.view.replicas[m.service]
	if m.surges {
		family = r.view.successors(m.pod)
	}
	for key, pod := range family {
		if m.siblings[key] == nil && (best == nil || progress(pod, m.to) > progress(best, m.to)) {
			best = pod
		}
	}
	return best
}

// How far a new pod has come towards being a move's replacement.
const (
	onNoNode = iota
	onAnotherNode
	readyOnAnotherNode
	onTarget
)

func progress(pod *objects.Pod, target string) int {
	switch {
	case pod.Node == "":
		return onNoNode
	case pod.Node == target:
		return onTarget
	case pod.Ready == corev1.ConditionTrue:
		return readyOnAnotherNode
	}
	return onAnotherNode
}

// makeRoom lifts cordons for a replacement that is stuck. It tries the node that the pod came from, and then all.
func (r *round) makeRoom(ctx context.Context, m *move) error {
	key := m.replacement.Key()
	if !r.view.stuck(key) {
		return nil
	}
	why := "pod " + m.replacement.QualifiedName() + " has found no node"
	r.abandonAll(why)
	for _, node := range r.cordons.marked() {
		if node != m.from && r.view.unboundFor(key) < starvedAfter {
			continue
		}
		if err := r.cordons.uncordon(ctx, node, why); err != nil {
			return err
		}
	}
	return nil
}

// land records that a replacement has a node.
func (r *round) land(ctx context.Context, m *move) error {
	if err := r.noteMoved(ctx, m.replacement); err != nil {
		return err
	}
	if err := r.cordons.expect(ctx, m.to, objects.Arrival{}); err != nil {
		return err
	}
	m.stage = landed
	pod := m.replacement
	message := "from " + m.from + " to " + pod.Node + ", in place of " + m.pod.Name
	if pod.Node == m.to {
		r.outcome.Hits++
	} else {
		r.outcome.Misses++
		r.window = 1
		message += "; the plan said " + m.to
		r.abandonNodesNotBegun("pod " + pod.QualifiedName() + " went to " + pod.Node + ", and not to " + m.to)
	}
	r.events.onPod(ctx, pod, reasonMoved, message)
	return r.updateMark(ctx, m.to)
}

// finish records that a replacement is ready. The window widens only now, in case new pods cannot start at all.
func (r *round) finish(ctx context.Context, m *move) error {
	m.stage = ready
	if m.replacement.Node == m.to {
		r.window = min(r.window+1, maxWindow)
	}
	return r.updateMark(ctx, m.from)
}
