package controlplane

import (
	"fmt"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/serve/kube"
)

// The size of every node.
const (
	NodeCPUs = 16
	NodeGiB  = 64
)

// Create makes n objects of a resource, each from the JSON that describe returns.
func (p *Plane) Create(resource string, n int, describe func(i int) string) {
	p.t.Helper()
	var group errgroup.Group
	group.SetLimit(8)
	for i := range n {
		body := []byte(describe(i))
		group.Go(func() error {
			return p.Do(p.Core.Post().NamespaceIfScoped("default", resource == "pods").Resource(resource).Body(body))
		})
	}
	p.check(group.Wait())
}

// AddNodes makes the nodes node-0, node-1 and so on.
func (p *Plane) AddNodes(n int) {
	p.Create("nodes", n, func(i int) string {
		return fmt.Sprintf(`{"metadata":{"name":"node-%d"},"status":{"allocatable":{"cpu":"%d","memory":"%dGi","pods":"110"}}}`, i, NodeCPUs, NodeGiB)
	})
}

// Secret is in every pod's environment, and must reach no log.
const Secret = "a-pods-password"

// PodSpec returns a spec with more fields, if any, each ending in a comma.
func PodSpec(milliCPUs, mebibytes int, more string) string {
	return fmt.Sprintf(`{%s"terminationGracePeriodSeconds":0,"containers":[{"name":"c","image":"none","env":[{"name":"PASSWORD","value":%q}],
		"resources":{"requests":{"cpu":"%dm","memory":"%dMi"}}}]}`, more, Secret, milliCPUs, mebibytes)
}

// Pods lists every pod.
func (p *Plane) Pods() (pods []*corev1.Pod) {
	p.t.Helper()
	p.check(kube.List(p.t.Context(), p.Client, p.Core, "pods", "", func(pod *corev1.Pod) { pods = append(pods, pod) }))
	return pods
}

// Bound counts the pods on each node, and those on none.
func (p *Plane) Bound() (on map[string]int, pending int) {
	on = map[string]int{}
	for _, pod := range p.Pods() {
		on[pod.Spec.NodeName]++
	}
	pending = on[""]
	delete(on, "")
	return on, pending
}

// Settle waits until no pod is pending, and returns the pods on each node.
func (p *Plane) Settle() map[string]int {
	p.t.Helper()
	Await(p.t, "every pod to bind", func() bool {
		var list corev1.PodList
		p.check(p.Core.Get().Resource("pods").Param("fieldSelector", "spec.nodeName=").Param("limit", "1").Do(p.t.Context()).Into(&list))
		return len(list.Items) == 0
	})
	on, _ := p.Bound()
	return on
}
