package apply

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/berth/berth/serve/kube"
	"github.com/berth/berth/serve/kube/objects"
)

const (
	// lookEvery is the pause between two looks at the view. A look sends nothing to the cluster.
	lookEvery = 25 * time.Millisecond
	// listPatience is how long the first lists may take, and callPatience how long any other call may.
	listPatience = 5 * time.Minute
	callPatience = 30 * time.Second
	// With no right to watch, nodes, pods and budgets are listed often, and the other kinds seldom.
	pollOften  = 500 * time.Millisecond
	pollSeldom = 30 * time.Second
	// schedulerPatience is how long a pod may be without a node before it counts as stuck.
	schedulerPatience = 2 * time.Second
)

// essentials is the kinds that no plan can be carried out without.
var essentials = []*objects.Kind{objects.Nodes, objects.Pods, objects.Budgets}

// view is the cluster as the watch has shown it. It changes only in catchUp, so one goroutine may read it freely.
type view struct {
	*objects.Inventory
	// replicas has the live pods of each controller, by their keys.
	replicas map[types.UID]map[string]*objects.Pod
	// unboundSince says when each pod that waits for the scheduler was first seen, by its key.
	unboundSince map[string]time.Time

	// current reports whether the watches of nodes and pods are connected.
	current func() bool
	// lasts is true if the watch goes on after a run has ended.
	lasts bool
	help  help
	inbox inbox
}

// inbox is the kube.Sink that keeps changes until the view catches up.
type inbox struct {
	mu      sync.Mutex
	changes []func(*view)
}

func (in *inbox) add(change func(*view)) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.changes = append(in.changes, change)
}

func (in *inbox) take() []func(*view) {
	in.mu.Lock()
	defer in.mu.Unlock()
	changes := in.changes
	in.changes = nil
	return changes
}

func (in *inbox) Set(object objects.Object)    { in.add(func(v *view) { v.set(object) }) }
func (in *inbox) Remove(object objects.Object) { in.add(func(v *view) { v.remove(object) }) }

func (in *inbox) Reset(kind *objects.Kind, all []objects.Object) {
	in.add(func(v *view) { v.reset(kind, all) })
}

func newView() *view {
	return &view{
		Inventory:    objects.NewInventory(),
		replicas:     map[types.UID]map[string]*objects.Pod{},
		unboundSince: map[string]time.Time{},
	}
}

// follow returns a view that has listed the cluster, and that follows it until ctx ends.
func follow(ctx context.Context, client *kube.Client, log *slog.Logger) (*view, error) {
	v, followers := newView(), kube.Followers{}
	v.current = followers.Current
	for _, kind := range objects.Kinds {
		followers[kind] = client.Follow(kind, &v.inbox, log)
		followers[kind].PollEvery = pollSeldom
	}
	for _, kind := range essentials {
		// A follower would try again for ever, and never name the fault.
		if err := client.Probe(ctx, kind); err != nil {
			return nil, fmt.Errorf("listing %s: %w", kind.Resource, err)
		}
		followers[kind].PollEvery = pollOften
	}
	for _, follower := range followers {
		go follower.Run(ctx)
	}
	for kind, follower := range followers {
		if !v.await(ctx, listPatience, follower.Synced) {
			return nil, orStopped(ctx, fmt.Errorf("the %s could not be listed in %s", kind.Resource, listPatience))
		}
	}
	v.catchUp()
	return v, nil
}

// orStopped returns why ctx has ended or, if it has not, err.
func orStopped(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

func (v *view) catchUp() {
	for _, change := range v.inbox.take() {
		change(v)
	}
	v.TakeStale() // nothing here reads it, and it would only grow
}

// await catches up until a condition holds. It returns false if the patience runs out first, or ctx ends.
func (v *view) await(ctx context.Context, patience time.Duration, holds func() bool) bool {
	deadline := time.Now().Add(patience)
	for {
		v.catchUp()
		if holds() {
			return true
		}
		if time.Now().After(deadline) || pause(ctx) != nil {
			return false
		}
	}
}

// pause waits until it is time for the next look.
func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
	case <-time.After(lookEvery):
	}
	return ctx.Err()
}

// live reports whether a pod needs a node: it is neither a daemon nor on its way out.
func live(pod *objects.Pod) bool {
	return !pod.Constraints.Terminating && !pod.Finished && !pod.Controller.Daemon()
}

func (v *view) set(object objects.Object) {
	pod, isPod := object.(*objects.Pod)
	if !isPod {
		v.Set(object)
		return
	}
	since, wasUnbound := v.unboundSince[pod.Key()]
	if !wasUnbound {
		since = time.Now()
	}
	v.unindex(pod.Key())
	v.Set(pod)
	if !live(pod) {
		return
	}
	if v.replicas[pod.Controller.UID] == nil {
		v.replicas[pod.Controller.UID] = map[string]*objects.Pod{}
	}
	v.replicas[pod.Controller.UID][pod.Key()] = pod
	if pod.Node == "" && !pod.Gated {
		v.unboundSince[pod.Key()] = since
	}
}

func (v *view) remove(object objects.Object) {
	if object.Kind() == objects.Pods {
		v.unindex(object.Key())
	}
	v.Remove(object)
}

func (v *view) unindex(key string) {
	if old := v.Pod(key); old != nil {
		delete(v.replicas[old.Controller.UID], key)
		delete(v.unboundSince, key)
		if len(v.replicas[old.Controller.UID]) == 0 {
			delete(v.replicas, old.Controller.UID)
		}
	}
}

func (v *view) reset(kind *objects.Kind, all []objects.Object) {
	listed := make(map[string]bool, len(all))
	for _, object := range all {
		listed[object.Key()] = true
		v.set(object)
	}
	for old := range objects.All[objects.Object](v.Inventory, kind) {
		if !listed[old.Key()] {
			v.remove(old)
		}
	}
}

// unboundFor returns how long the pod with a key has been without a node, or 0 if it has one.
func (v *view) unboundFor(key string) time.Duration {
	since, unbound := v.unboundSince[key]
	if !unbound {
		return 0
	}
	return time.Since(since)
}

// stuck reports whether the scheduler has had its time, and has found no node for the pod with a key.
func (v *view) stuck(key string) bool { return v.unboundFor(key) >= schedulerPatience }

func (v *view) hasStuckPod(controller types.UID) bool {
	for key := range v.replicas[controller] {
		if v.stuck(key) {
			return true
		}
	}
	return false
}

// awaitScheduler waits until each pod that has no node now either has one or is stuck.
func (v *view) awaitScheduler(ctx context.Context) {
	v.catchUp()
	began := time.Now()
	v.await(ctx, schedulerPatience, func() bool {
		for key, since := range v.unboundSince {
			if !since.After(began) && !v.stuck(key) {
				return false
			}
		}
		return true
	})
}

// inUse returns the nodes that have a live pod.
func (v *view) inUse() map[string]bool {
	nodes := map[string]bool{}
	for _, pods := range v.replicas {
		for _, pod := range pods {
			nodes[pod.Node] = true
		}
	}
	return nodes
}
