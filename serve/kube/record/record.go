// Package record writes the pod history of a live cluster as a trace.
package record

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/berth/berth/serve/kube"
	"github.com/berth/berth/serve/kube/objects"
)

// recorder is the kube.Sink that keeps a history equal to what it has seen of a cluster.
type recorder struct {
	mu sync.Mutex
	*history
	inventory *objects.Inventory
	// fleet is nil if nodes may not be listed.
	fleet   *fleetFile
	changed bool
	// seen is when the cluster was last followed. A pod that vanished since is taken to have ended then.
	seen time.Time
}

// Run records until ctx ends, adding to what path holds. The file is a whole trace at every moment.
// It is replaced each second, or less often once writing it takes over a twentieth of the time.
func Run(ctx context.Context, client *kube.Client, path string) error {
	lock := flock.New(path + ".lock")
	if locked, err := lock.TryLock(); !locked {
		return errors.Join(fmt.Errorf("cannot lock %s: is another recorder writing it?", path), err)
	}
	defer lock.Close()
	h, saved, err := load(path)
	if err != nil {
		return err
	}
	r := &recorder{history: h, inventory: objects.NewInventory(), seen: saved, changed: saved.IsZero()}
	r.fleet, err = openFleet(path)
	if err != nil {
		return err
	}
	if err := client.Probe(ctx, objects.Nodes); kube.Unreadable(err) {
		slog.Warn("the nodes will not be recorded", "error", err)
		r.fleet = nil
	}
	pods := client.Follow(objects.Pods, r, slog.Default())
	go r.follow(ctx, client, pods)
	slog.Info("recording pods until stopped", "to", path, "already", len(h.rows))
	for pause := time.Second; ctx.Err() == nil; {
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
		began := time.Now()
		if err := r.flush(path, pods); err != nil {
			return err
		}
		pause = max(time.Second, 20*time.Since(began))
	}
	if !pods.Synced() {
		return errors.New("stopped before the cluster's pods could be listed, so nothing was recorded")
	}
	return nil
}

// follow follows the pods once it has what their constraints are made from, such as volumes.
func (r *recorder) follow(ctx context.Context, client *kube.Client, pods *kube.Follower) {
	const lookEvery = 50 * time.Millisecond
	others := kube.Followers{}
	for _, kind := range objects.Kinds {
		unwanted := kind == objects.Pods || kind == objects.Jobs || kind == objects.Budgets
		if !unwanted && (kind != objects.Nodes || r.fleet != nil) {
			others[kind] = client.Follow(kind, r, slog.Default())
			go others[kind].Run(ctx)
		}
	}
	synced := func(context.Context) (bool, error) { return others.Synced(), nil }
	if wait.PollUntilContextCancel(ctx, lookEvery, true, synced) == nil {
		pods.Run(ctx)
	}
}

// flush saves the history, and dates the file with the time up to which it is right.
func (r *recorder) flush(path string, pods *kube.Follower) error {
	if !pods.Synced() {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if pods.Current() {
		r.seen = time.Now()
	}
	r.inventory.TakeStale() // nothing here reads it, and it would only grow
	if r.changed {
		if err := errors.Join(r.fleet.save(r.inventory), r.save(path)); err != nil {
			return err
		}
	}
	r.changed = false
	return os.Chtimes(path, r.seen, r.seen)
}

func (r *recorder) Set(object objects.Object) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.inventory.Set(object)
	r.note(object, false)
}

func (r *recorder) Remove(object objects.Object) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.inventory.Remove(object)
	r.note(object, true)
}

func (r *recorder) Reset(kind *objects.Kind, all []objects.Object) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.inventory.Reset(kind, all)
	if kind != objects.Pods {
		return
	}
	began := func(pod objects.Object) time.Time { return pod.(*objects.Pod).Began }
	oldestFirst := func(a, b objects.Object) int { return began(a).Compare(began(b)) }
	for _, pod := range slices.SortedStableFunc(slices.Values(all), oldestFirst) {
		r.note(pod, false)
	}
	for id, row := range r.index {
		if row.running() && r.inventory.Pod(id) == nil {
			r.changed = true
			r.end(row, r.seen)
		}
	}
}

// note adds a pod that has a node to the history, and ends it if it is over.
func (r *recorder) note(object objects.Object, gone bool) {
	pod, isPod := object.(*objects.Pod)
	if !isPod || pod.Node == "" || pod.Controller.Daemon() {
		return
	}
	if pod.Finished && !pod.Ended.IsZero() && pod.Ended.Before(r.start) {
		return
	}
	row := r.index[pod.Key()]
	if row == nil {
		r.changed = true
		_, task := r.inventory.Task(pod)
		row = r.add(pod, *task.Constraints, "")
	}
	if (gone || pod.Finished) && row.running() {
		end := time.Now()
		if pod.Finished && !pod.Ended.IsZero() {
			end = pod.Ended
		}
		r.changed = true
		r.end(row, end)
	}
}
