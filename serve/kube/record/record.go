// Package record writes the pod history of a live cluster as a trace.
package record

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/berth/berth/serve/kube"
	"github.com/berth/berth/serve/kube/objects"
)

// recorder is the kube.Sink that keeps a history equal to what it has seen of a cluster.
type recorder struct {
	mu sync.Mutex
	*history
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
	r := &recorder{history: h, seen: saved, changed: saved.IsZero()}
	pods := client.Follow(objects.Pods, r, slog.Default())
	go pods.Run(ctx)
	slog.Info("recording pods until stopped", "to", path, "already", len(h.rows))
	for wait := time.Second; ctx.Err() == nil; {
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		}
		began := time.Now()
		if err := r.flush(path, pods); err != nil {
			return err
		}
		wait = max(time.Second, 20*time.Since(began))
	}
	if !pods.Synced() {
		return errors.New("stopped before the cluster's pods could be listed, so nothing was recorded")
	}
	return nil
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
	if r.changed {
		if err := r.save(path); err != nil {
			return err
		}
	}
	r.changed = false
	return os.Chtimes(path, r.seen, r.seen)
}

func (r *recorder) Set(object objects.Object) {
	pod := object.(*objects.Pod)
	r.note(pod, pod.Finished)
}

func (r *recorder) Remove(object objects.Object) { r.note(object.(*objects.Pod), true) }

func (r *recorder) Reset(_ *objects.Kind, all []objects.Object) {
	listed := make(map[string]bool, len(all))
	for _, object := range all {
		listed[object.Key()] = true
		r.Set(object)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for id, row := range r.index {
		if row.running() && !listed[id] {
			r.changed = true
			row.end(r.seen)
		}
	}
}

// note adds a pod that has a node to the history, and ends it if it is over.
func (r *recorder) note(pod *objects.Pod, over bool) {
	if pod.Node == "" || pod.Controller.Daemon() {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.index[pod.Key()] == nil {
		r.changed = true
		r.add(pod)
	}
	if row := r.index[pod.Key()]; over && row.running() {
		end := time.Now()
		if pod.Finished && !pod.Ended.IsZero() {
			end = pod.Ended
		}
		r.changed = true
		row.end(end)
	}
}
