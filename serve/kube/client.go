package kube

import (
	"context"
	"errors"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/pager"
)

// Target says which cluster to contact. The zero value is none: Berth looks for no cluster by itself.
type Target struct {
	Kubeconfig, Context string
	InCluster           bool
}

// Flags binds the settings.
func (t *Target) Flags(f *pflag.FlagSet) {
	f.StringVar(&t.Kubeconfig, "kubeconfig", "", "kubeconfig of the Kubernetes cluster to contact (default: none)")
	f.StringVar(&t.Context, "kube-context", "", "context in that file (default: its current one)")
	f.BoolVar(&t.InCluster, "in-cluster", false, "contact the Kubernetes cluster that Berth runs in")
}

// Given reports whether there is a cluster to contact.
func (t *Target) Given() bool { return t.Kubeconfig != "" || t.InCluster }

// Client speaks to the two API groups that Berth needs. The full clientset would double the build.
type Client struct {
	Core, Policy *rest.RESTClient
	// Parameters encodes the options of a list or a watch.
	Parameters runtime.ParameterCodec
}

// Connect returns a client. It sends nothing yet.
func (t *Target) Connect() (_ *Client, err error) {
	var config *rest.Config
	switch {
	case t.InCluster == (t.Kubeconfig != ""):
		err = errors.New("give either --kubeconfig or --in-cluster")
	case t.InCluster:
		config, err = rest.InClusterConfig()
	default:
		rules := &clientcmd.ClientConfigLoadingRules{ExplicitPath: t.Kubeconfig}
		file, loadErr := rules.Load()
		if loadErr != nil {
			return nil, loadErr
		}
		// The deferred loader would fall back to the cluster that Berth runs in if the file were empty.
		config, err = clientcmd.NewNonInteractiveClientConfig(*file, t.Context, &clientcmd.ConfigOverrides{}, rules).ClientConfig()
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(err, corev1.AddToScheme(scheme), policyv1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	group := func(path string, version schema.GroupVersion) (*rest.RESTClient, error) {
		c := rest.CopyConfig(config)
		c.APIPath, c.GroupVersion, c.NegotiatedSerializer = path, &version, serializer.NewCodecFactory(scheme).WithoutConversion()
		c.UserAgent, c.QPS, c.Burst, c.AcceptContentTypes = "berth", 200, 400, runtime.ContentTypeProtobuf+","+runtime.ContentTypeJSON
		return rest.RESTClientFor(c)
	}
	c := &Client{Parameters: runtime.NewParameterCodec(scheme)}
	if c.Core, err = group("/api", corev1.SchemeGroupVersion); err == nil {
		c.Policy, err = group("/apis", policyv1.SchemeGroupVersion)
	}
	return c, err
}

// List calls visit with each object of a resource, a page at a time. An empty namespace is all.
func List[T runtime.Object](ctx context.Context, c *Client, group *rest.RESTClient, resource, namespace string, visit func(T)) error {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return group.Get().Namespace(namespace).Resource(resource).VersionedParams(&options, c.Parameters).Do(ctx).Get()
	})
	return pages.EachListItem(ctx, metav1.ListOptions{}, func(object runtime.Object) error {
		visit(object.(T))
		return nil
	})
}
