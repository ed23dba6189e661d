package kube

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"

	"github.com/berth/berth/serve/kube/objects"
)

// get starts a request to list or watch a kind.
func (c *Client) get(kind *objects.Kind, options metav1.ListOptions) *rest.Request {
	request := c.Core.Get()
	if kind.Version.Group != "" {
		request = request.AbsPath("/apis", kind.Version.Group, kind.Version.Version)
	}
	return request.Resource(kind.Resource).VersionedParams(&options, c.parameters)
}

// list reads a kind a page at a time, and keeps only summaries: 100,000 whole pods would take more memory than all
// the rest of Berth. If the server has forgotten its place between pages, the pager asks for everything at once.
func (c *Client) list(ctx context.Context, kind *objects.Kind, namespace string) (*internalversion.List, error) {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		page, err := c.get(kind, options).NamespaceIfScoped(namespace, namespace != "").Do(ctx).Get()
		if err != nil {
			return nil, err
		}
		return c.wrapPage(page)
	})
	// Asking for any particular version would make the server send everything in one page.
	list, _, err := pages.List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	return list.(*internalversion.List), nil
}

func (c *Client) wrapPage(page runtime.Object) (*internalversion.List, error) {
	position, err := meta.ListAccessor(page)
	if err != nil {
		return nil, err
	}
	list := new(internalversion.List)
	list.ResourceVersion = position.GetResourceVersion()
	list.Continue = position.GetContinue()
	return list, meta.EachListItem(page, func(object runtime.Object) error {
		list.Items = append(list.Items, c.wrap(object))
		return nil
	})
}

func summariesOf(list *internalversion.List) []objects.Object {
	summaries := make([]objects.Object, len(list.Items))
	for i, item := range list.Items {
		summaries[i] = item.(*wrapped).summary
	}
	return summaries
}

// wrapped is a summary with as much of an object as client-go needs to hold it.
type wrapped struct{ summary objects.Object }

func (w *wrapped) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }
func (w *wrapped) DeepCopyObject() runtime.Object   { return w }
func (w *wrapped) GetObjectMeta() metav1.Object     { return &metav1.ObjectMeta{Name: w.summary.Key()} }

// wrap summarises an object, unless that has been done.
func (c *Client) wrap(object any) *wrapped {
	if w, done := object.(*wrapped); done {
		return w
	}
	return &wrapped{c.converter.Summarise(object.(runtime.Object))}
}

// Unreadable reports whether an error means that the cluster does not have a kind, or does not let Berth read it.
func Unreadable(err error) bool { return apierrors.IsNotFound(err) || apierrors.IsForbidden(err) }
