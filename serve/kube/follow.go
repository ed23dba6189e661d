package kube

import (
	"context"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

// Follower lists and watches one resource, and keeps no objects: it hands on a summary of each.
// A listing of 100,000 whole pods would take more memory than all the rest of Berth.
type Follower[Object runtime.Object, Summary any] struct {
	Resource string
	// Example is an empty Object.
	Example   Object
	Summarise func(Object) Summary
	// Set is called for an object that is new or changed, and Remove for one that is gone. Reset is
	// given every object at the start and after a gap in the watch. Calls come one at a time.
	Set, Remove func(Summary)
	Reset       func([]Summary)

	synced, connected atomic.Bool
}

// Synced reports whether the resource has been listed.
func (f *Follower[O, S]) Synced() bool { return f.synced.Load() }

// Current reports whether the watch is connected as well.
func (f *Follower[O, S]) Current() bool { return f.synced.Load() && f.connected.Load() }

// Run follows the resource until ctx ends. It tries again after any fault, which client-go logs.
func (f *Follower[O, S]) Run(ctx context.Context, c *Client) {
	get := func(options metav1.ListOptions) *rest.Request {
		return c.Core.Get().Resource(f.Resource).VersionedParams(&options, c.Parameters)
	}
	source := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			// Asking for any particular version would make the server send everything in one page.
			options.ResourceVersion, options.ResourceVersionMatch, options.Limit = "", "", 500
			page, err := get(options).Do(ctx).Get()
			if f.connected.Store(false); err != nil {
				return nil, err
			}
			list := &internalversion.List{ListMeta: *page.(metav1.ListMetaAccessor).GetListMeta().(*metav1.ListMeta)}
			return list, meta.EachListItem(page, func(object runtime.Object) error {
				list.Items = append(list.Items, f.summary(object))
				return nil
			})
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.Watch = true
			w, err := get(options).Watch(ctx)
			f.connected.Store(err == nil)
			return w, err
		},
	}
	cache.NewReflectorWithOptions(source, f.Example, store[O, S]{f}, cache.ReflectorOptions{Name: f.Resource}).RunWithContext(ctx)
}

// summary is a Summary with as much of an object as client-go needs to hold it.
type summary[S any] struct {
	metav1.TypeMeta
	metav1.ObjectMeta
	value S
}

func (s *summary[S]) DeepCopyObject() runtime.Object { return new(*s) }

func (f *Follower[O, S]) summary(object any) *summary[S] {
	if s, done := object.(*summary[S]); done {
		return s
	}
	m := object.(metav1.Object)
	return &summary[S]{ObjectMeta: metav1.ObjectMeta{Name: m.GetName(), Namespace: m.GetNamespace()}, value: f.Summarise(object.(O))}
}

// store is what client-go's reflector writes to.
type store[O runtime.Object, S any] struct{ *Follower[O, S] }

func (s store[O, S]) Add(object any) error    { s.Set(s.summary(object).value); return nil }
func (s store[O, S]) Update(object any) error { return s.Add(object) }
func (s store[O, S]) Delete(object any) error { s.Remove(s.summary(object).value); return nil }
func (s store[O, S]) Resync() error           { return nil }

func (s store[O, S]) Transformer() cache.TransformFunc {
	return func(object any) (any, error) { return s.summary(object), nil }
}

func (s store[O, S]) Replace(objects []any, _ string) error {
	all := make([]S, len(objects))
	for i, object := range objects {
		all[i] = s.summary(object).value
	}
	s.Reset(all)
	s.synced.Store(true)
	return nil
}
