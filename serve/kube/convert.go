// Package kube connects Berth to Kubernetes: a watch on nodes and pods, and kube-scheduler's extender call.
package kube

import (
	"maps"
	"slices"
	"strings"
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	helpers "k8s.io/component-helpers/resource"

	"github.com/berth/berth/env/cluster"
)

// Amounts is resources by name, in thousandths. Names is sorted, and no amount is zero.
type Amounts struct {
	Names  []string
	Values cluster.Vector
}

// AmountsOf converts a list.
func AmountsOf(list corev1.ResourceList) (a Amounts) {
	for _, name := range slices.Sorted(maps.Keys(list)) {
		if quantity := list[name]; quantity.Sign() > 0 {
			a.Names, a.Values = append(a.Names, unique.Make(string(name)).Value()), append(a.Values, thousandths(quantity))
		}
	}
	return a
}

func thousandths(q resource.Quantity) int64 {
	if q.AsApproximateFloat64() >= cluster.MaxAmount/cluster.Unit {
		return cluster.MaxAmount
	}
	return q.MilliValue()
}

// In returns the amounts as a vector of the given resources, without any that are not among them.
func (a Amounts) In(resources []string) cluster.Vector {
	v := make(cluster.Vector, len(resources))
	for i, name := range a.Names {
		if r := slices.Index(resources, name); r >= 0 {
			v[r] = a.Values[i]
		}
	}
	return v
}

// Less returns a without b, and no amount below zero.
func (a Amounts) Less(b Amounts) Amounts {
	left := b.In(a.Names)
	for r := range left {
		left[r] = max(a.Values[r]-left[r], 0)
	}
	return Amounts{a.Names, left}
}

// Requests adds up a pod as the scheduler does: containers, sidecars, init containers, overhead and
// pod-level resources. The pod also takes one of its node's "pods".
func Requests(pod *corev1.Pod) Amounts {
	requests := helpers.PodRequests(pod, helpers.PodResourcesOptions{UseStatusResources: true})
	requests[corev1.ResourcePods] = *resource.NewQuantity(1, resource.DecimalSI)
	return AmountsOf(requests)
}

// Workload names the application of a pod: its controller, or the Deployment or CronJob behind that.
func Workload(pod *corev1.Pod) string {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil {
		return ""
	}
	name := owner.Name
	if hash := pod.Labels["pod-template-hash"]; owner.Kind == "ReplicaSet" && hash != "" {
		name = strings.TrimSuffix(name, "-"+hash)
	} else if stem := strings.TrimRight(name, "0123456789"); owner.Kind == "Job" && len(name)-len(stem) >= 8 {
		name = strings.TrimSuffix(stem, "-") // a CronJob's jobs end in their minute
	}
	return pod.Namespace + "/" + name
}

// IsDaemon reports whether a pod runs on its node for the node's own sake. Such a pod neither moves
// nor keeps the node in use, so it counts against the node's capacity and not as a task.
func IsDaemon(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return owner != nil && owner.Kind == "DaemonSet"
}

// Finished reports whether a pod has given back its resources for good.
func Finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// Began is when a pod began to run or, failing that, was created.
func Began(pod *corev1.Pod) time.Time {
	if pod.Status.StartTime != nil {
		return pod.Status.StartTime.Time
	}
	return pod.CreationTimestamp.Time
}

func ended(pod *corev1.Pod) (last time.Time) {
	for _, status := range pod.Status.ContainerStatuses {
		if stop := status.State.Terminated; stop != nil && stop.FinishedAt.After(last) {
			last = stop.FinishedAt.Time
		}
	}
	return last
}

// born is an instant on a clock that stands at zero now.
func born(at time.Time) cluster.Optional {
	if at.IsZero() {
		return cluster.Optional{}
	}
	return cluster.Some(-max(time.Since(at).Seconds(), 0))
}
