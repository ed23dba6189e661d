package controlplane

import (
	"net/http"
	"net/url"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Pods lists the pods of every namespace that match a field selector. The empty one matches all.
func (p *Plane) Pods(fields string) []corev1.Pod {
	p.t.Helper()
	var list corev1.PodList
	p.check(p.send(http.MethodGet, "/api/v1/pods?fieldSelector="+url.QueryEscape(fields), nil, &list))
	return list.Items
}

// Running lists the pods that run and are not being deleted, but for those of DaemonSets.
func (p *Plane) Running() []corev1.Pod {
	p.t.Helper()
	return slices.DeleteFunc(p.Pods("status.phase=Running"), func(pod corev1.Pod) bool {
		owner := metav1.GetControllerOf(&pod)
		return pod.DeletionTimestamp != nil || owner != nil && owner.Kind == "DaemonSet"
	})
}

// AwaitRunning waits until Running lists exactly n pods, and returns them.
func (p *Plane) AwaitRunning(n int) (pods []corev1.Pod) {
	p.t.Helper()
	Await(p.t, "the pods to run", func() bool {
		pods = p.Running()
		return len(pods) == n
	})
	return pods
}

// Settle waits until every pod is bound, and returns the number of pods on each node that has any.
func (p *Plane) Settle() map[string]int {
	p.t.Helper()
	Await(p.t, "every pod to bind", func() bool {
		var unbound corev1.PodList
		p.check(p.send(http.MethodGet, "/api/v1/pods?fieldSelector=spec.nodeName%3D&limit=1", nil, &unbound))
		return len(unbound.Items) == 0
	})
	return PerNode(p.Pods(""))
}

// PerNode counts pods by the node that they are on.
func PerNode(pods []corev1.Pod) map[string]int {
	counts := map[string]int{}
	for _, pod := range pods {
		counts[pod.Spec.NodeName]++
	}
	return counts
}

// AddDaemons runs a small DaemonSet on all the nodes, as every real cluster does. It needs
// the controllers and a scheduler.
func (p *Plane) AddDaemons(nodes int) {
	p.t.Helper()
	Create(p, DaemonSet(Pod("agent", 100, 128)))
	Await(p.t, "the daemons to run", func() bool { return len(p.Pods("status.phase=Running")) >= nodes })
}
