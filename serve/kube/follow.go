package kube

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/berth/berth/serve/kube/objects"
)

// Sink is given the summaries of a kind's objects. The calls for one kind come one at a time.
type Sink interface {
	// Set is for an object that is new or changed, and Remove for one that is gone.
	Set(objects.Object)
	Remove(objects.Object)
	// Reset is given every object, at the start and after a gap in the watch.
	Reset(*objects.Kind, []objects.Object)
}

// sinks gives each summary to several sinks.
type sinks []Sink

func (all sinks) Set(object objects.Object) {
	for _, sink := range all {
		sink.Set(object)
	}
}

func (all sinks) Remove(object objects.Object) {
	for _, sink := range all {
		sink.Remove(object)
	}
}

func (all sinks) Reset(kind *objects.Kind, listed []objects.Object) {
	for _, sink := range all {
		sink.Reset(kind, listed)
	}
}

// Follower lists and watches one kind, and keeps nothing: it hands each summary on.
type Follower struct {
	// PollEvery, if not zero, is how often to list a kind that Berth may list but not watch.
	PollEvery time.Duration

	client *Client
	kind   *objects.Kind
	sink   Sink
	log    *slog.Logger

	listed, connected, unreadable atomic.Bool
}

// Follow returns a follower that has sent nothing yet.
func (c *Client) Follow(kind *objects.Kind, sink Sink, log *slog.Logger) *Follower {
	return &Follower{client: c, kind: kind, sink: sink, log: log}
}

// Synced reports whether the kind has been listed, or has turned out to be one that Berth must do without.
func (f *Follower) Synced() bool { return f.listed.Load() || f.unreadable.Load() }

// Current reports whether the kind has been listed, and its watch is connected.
func (f *Follower) Current() bool { return f.listed.Load() && f.connected.Load() }

// Followers has the follower of each of some kinds.
type Followers map[*objects.Kind]*Follower

// Synced reports whether every one of them is.
func (all Followers) Synced() bool {
	for _, follower := range all {
		if !follower.Synced() {
			return false
		}
	}
	return true
}

// Current reports whether those of nodes and pods are.
func (all Followers) Current() bool {
	return all[objects.Nodes].Current() && all[objects.Pods].Current()
}

// Readable is false once a kind has turned out to be one that Berth must do without.
func (all Followers) Readable(kind *objects.Kind) bool { return !all[kind].unreadable.Load() }

// Run follows the kind until ctx ends. It tries again after any fault, which client-go logs.
func (f *Follower) Run(ctx context.Context) {
	if f.PollEvery > 0 && f.mayNotWatch(ctx) {
		wait.UntilWithContext(ctx, f.poll, f.PollEvery)
		return
	}
	source := &cache.ListWatch{ListWithContextFunc: f.list, WatchFuncWithContext: f.watch}
	options := cache.ReflectorOptions{Name: f.kind.Resource}
	cache.NewReflectorWithOptions(source, f.kind.Example, store{f}, options).RunWithContext(ctx)
}

func (f *Follower) mayNotWatch(ctx context.Context) bool {
	// Version 0 is whatever the server has at hand, and the selector matches nothing.
	options := metav1.ListOptions{Watch: true, ResourceVersion: "0", FieldSelector: "metadata.name=-"}
	w, err := f.client.get(f.kind, options).Watch(ctx)
	if err == nil {
		w.Stop()
	}
	return apierrors.IsForbidden(err)
}

// poll lists the kind once, in place of a watch.
func (f *Follower) poll(ctx context.Context) {
	list, err := f.listOnceReadable(ctx)
	if err == nil {
		f.reset(summariesOf(list))
	} else if ctx.Err() == nil {
		f.log.Warn("a list failed", "kind", f.kind.Name, "error", err)
	}
	f.connected.Store(err == nil)
}

// recheckEvery is how often Berth looks again for an optional kind that it could not read.
const recheckEvery = time.Minute

func (f *Follower) list(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	f.connected.Store(false)
	return f.listOnceReadable(ctx)
}

// listOnceReadable lists the kind. If that is an optional one that Berth cannot read, it waits until Berth can.
func (f *Follower) listOnceReadable(ctx context.Context) (*internalversion.List, error) {
	for {
		list, err := f.client.list(ctx, f.kind, "")
		if err == nil {
			return list, nil
		}
		if !f.kind.Optional() || !Unreadable(err) {
			return nil, err
		}
		if !f.unreadable.Swap(true) {
			f.sink.Reset(f.kind, nil)
			f.log.Warn("Berth does without a kind that it cannot read", "kind", f.kind.Name, "error", err)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(recheckEvery):
		}
	}
}

func (f *Follower) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	options.Watch = true
	w, err := f.client.get(f.kind, options).Watch(ctx)
	f.connected.Store(err == nil)
	return w, err
}

func (f *Follower) reset(all []objects.Object) {
	f.sink.Reset(f.kind, all)
	f.listed.Store(true)
	f.unreadable.Store(false)
}

// store is what client-go's reflector writes to.
type store struct{ *Follower }

func (s store) Add(object any) error {
	s.sink.Set(s.client.wrap(object).summary)
	return nil
}

func (s store) Update(object any) error { return s.Add(object) }

func (s store) Delete(object any) error {
	s.sink.Remove(s.client.wrap(object).summary)
	return nil
}

func (s store) Replace(all []any, _ string) error {
	summaries := make([]objects.Object, len(all))
	for i, object := range all {
		summaries[i] = s.client.wrap(object).summary
	}
	s.reset(summaries)
	return nil
}

func (s store) Resync() error { return nil }

// Transformer makes the reflector keep summaries too, when a server streams the first list through the watch.
func (s store) Transformer() cache.TransformFunc {
	return func(object any) (any, error) { return s.client.wrap(object), nil }
}
