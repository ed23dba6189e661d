package controlplane

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"reflect"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// parallelRequests is how many objects are created at once.
const parallelRequests = 8

// connect fails until the API server has written its certificate. The client shares no code with
// Berth's, so that a fault there cannot hide itself.
func (p *Plane) connect() error {
	file, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: p.Admin}).Load()
	if err != nil {
		return err
	}
	config, err := clientcmd.NewDefaultClientConfig(*file, nil).ClientConfig()
	if err != nil {
		return err
	}
	p.client, err = rest.HTTPClientFor(config)
	return err
}

// send makes one request. The body and the reply are JSON, and either may be nil.
func (p *Plane) send(method, path string, body, reply any) error {
	var content bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&content).Encode(body); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(p.t.Context(), method, p.url+path, &content)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := p.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s %s: %s", method, path, text)
	}
	if reply == nil {
		return nil
	}
	return json.Unmarshal(text, reply)
}

// groups maps each package of k8s.io/api that the tests use to where the API server serves it.
var groups = map[string]string{
	"k8s.io/api/core/v1":     "/api/v1",
	"k8s.io/api/apps/v1":     "/apis/apps/v1",
	"k8s.io/api/batch/v1":    "/apis/batch/v1",
	"k8s.io/api/policy/v1":   "/apis/policy/v1",
	"k8s.io/api/node/v1":     "/apis/node.k8s.io/v1",
	"k8s.io/api/resource/v1": "/apis/resource.k8s.io/v1",
	"k8s.io/api/storage/v1":  "/apis/storage.k8s.io/v1",
}

// collection returns the path of the objects with the same type and namespace as this one.
func collection(object metav1.Object) string {
	kind := reflect.TypeOf(object).Elem()
	plural := strings.ToLower(kind.Name()) + "s"
	if strings.HasSuffix(kind.Name(), "Class") {
		plural = strings.ToLower(kind.Name()) + "es"
	}
	if object.GetNamespace() == "" {
		return path.Join(groups[kind.PkgPath()], plural)
	}
	return path.Join(groups[kind.PkgPath()], "namespaces", object.GetNamespace(), plural)
}

func location(object metav1.Object) string {
	return path.Join(collection(object), object.GetName())
}

// Create makes objects, in no particular order, and updates each to what the API server stored.
func Create[Object metav1.Object](p *Plane, objects ...Object) {
	p.t.Helper()
	var group errgroup.Group
	group.SetLimit(parallelRequests)
	for _, object := range objects {
		group.Go(func() error { return p.send(http.MethodPost, collection(object), object, object) })
	}
	p.check(group.Wait())
}

// SetStatus merges a status into an object's, as a kubelet or a controller would, and updates the object.
func (p *Plane) SetStatus(object metav1.Object, status any) {
	p.t.Helper()
	p.check(p.send(http.MethodPatch, location(object)+"/status", map[string]any{"status": status}, object))
}

// Patch merges fields into an object.
func (p *Plane) Patch(object metav1.Object, fields any) {
	p.t.Helper()
	p.check(p.send(http.MethodPatch, location(object), fields, nil))
}

// Delete deletes an object. It fails if the object has gone already.
func (p *Plane) Delete(object metav1.Object) error {
	return p.send(http.MethodDelete, location(object), nil, nil)
}

// Nodes lists the nodes, in the order of their names.
func (p *Plane) Nodes() []corev1.Node {
	p.t.Helper()
	var list corev1.NodeList
	p.check(p.send(http.MethodGet, "/api/v1/nodes", nil, &list))
	return list.Items
}

// Terminate starts a pod's graceful deletion, and updates the pod. With no kubelet, the pod stays terminating.
func (p *Plane) Terminate(pod metav1.Object) {
	p.t.Helper()
	p.check(p.send(http.MethodDelete, location(pod)+"?gracePeriodSeconds=3600", nil, pod))
}

// DeleteAllLike deletes at once everything that has the type and namespace of one of the objects.
func (p *Plane) DeleteAllLike(objects ...metav1.Object) {
	p.t.Helper()
	deleted := map[string]bool{}
	for _, object := range objects {
		if path := collection(object); !deleted[path] {
			p.check(p.send(http.MethodDelete, path+"?gracePeriodSeconds=0", nil, nil))
			deleted[path] = true
		}
	}
}
