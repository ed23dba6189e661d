// Package kube connects Berth to Kubernetes: a watch on the cluster, and kube-scheduler's extender call.
package kube

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/berth/berth/serve/kube/objects"
)

// Target says which cluster to contact. The zero value is none: Berth looks for no cluster by itself.
type Target struct {
	Kubeconfig, Context string
	InCluster           bool
}

// Given reports whether there is a cluster to contact.
func (t *Target) Given() bool { return t.Kubeconfig != "" || t.InCluster }

// Client reads the kinds of object that Berth needs. The full clientset would double the build.
type Client struct {
	// Core speaks to the core API group, which has nodes and pods.
	Core *rest.RESTClient

	parameters runtime.ParameterCodec
	converter  *objects.Converter
}

// These bound the requests that a client sends, in a second and at once.
const requestRate, requestBurst = 200, 400

// Connect returns a client that summarises objects with a converter. It sends nothing yet.
func (t *Target) Connect(converter *objects.Converter) (*Client, error) {
	config, err := t.config()
	if err != nil {
		return nil, err
	}
	scheme := runtime.NewScheme()
	if err := objects.AddToScheme(scheme); err != nil {
		return nil, err
	}
	config.APIPath = "/api"
	config.GroupVersion = &corev1.SchemeGroupVersion
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	config.UserAgent = objects.Manager
	config.QPS = requestRate
	config.Burst = requestBurst
	core, err := rest.RESTClientFor(config)
	return &Client{Core: core, parameters: runtime.NewParameterCodec(scheme), converter: converter}, err
}

func (t *Target) config() (*rest.Config, error) {
	if t.InCluster == (t.Kubeconfig != "") {
		return nil, errors.New("give either --kubeconfig or --in-cluster")
	}
	if t.InCluster {
		return rest.InClusterConfig()
	}
	rules := &clientcmd.ClientConfigLoadingRules{ExplicitPath: t.Kubeconfig}
	file, err := rules.Load()
	if err != nil {
		return nil, err
	}
	// The deferred loader would fall back to the cluster that Berth runs in if the file were empty.
	return clientcmd.NewNonInteractiveClientConfig(*file, t.Context, &clientcmd.ConfigOverrides{}, rules).ClientConfig()
}

// Probe returns the error that listing a kind would give, if any. It reads one object at most.
func (c *Client) Probe(ctx context.Context, kind *objects.Kind) error {
	return c.get(kind, metav1.ListOptions{Limit: 1}).Do(ctx).Error()
}

// List returns the summaries of all the objects of a kind. An empty namespace is all of them.
func (c *Client) List(ctx context.Context, kind *objects.Kind, namespace string) ([]objects.Object, error) {
	list, err := c.list(ctx, kind, namespace)
	if err != nil {
		return nil, err
	}
	return summariesOf(list), nil
}

// Call sends a request about a kind that has no summary, and decodes the reply.
func Call(ctx context.Context, request *rest.Request, reply any) error {
	const patience = 30 * time.Second
	result := request.SetHeader("Accept", runtime.ContentTypeJSON).Timeout(patience).Do(ctx)
	if err := result.Error(); err != nil {
		return err
	}
	body, _ := result.Raw()
	return json.Unmarshal(body, reply)
}
