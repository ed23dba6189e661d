package objects

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	helpers "k8s.io/component-helpers/resource"

	"github.com/berth/berth/env/cluster"
)

// Amounts is resources by name, in thousandths. Names is sorted.
type Amounts struct {
	Names  []string
	Values cluster.Vector
}

// amountsOf converts a list, and leaves out what it has none of.
func amountsOf(list corev1.ResourceList) Amounts {
	a := Amounts{Names: make([]string, 0, len(list)), Values: make(cluster.Vector, 0, len(list))}
	for name, quantity := range list {
		if quantity.Sign() > 0 {
			a.add(string(name), thousandths(quantity))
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

// add changes a in place. No amount goes below zero, or above the most that the core allows.
func (a *Amounts) add(name string, amount int64) {
	at, present := slices.BinarySearch(a.Names, name)
	if !present {
		a.Names = slices.Insert(a.Names, at, name)
		a.Values = slices.Insert(a.Values, at, 0)
	}
	a.Values[at] = min(max(a.Values[at]+amount, 0), cluster.MaxAmount)
}

// Of returns the amount of a resource, or zero.
func (a Amounts) Of(name string) int64 {
	if at, present := slices.BinarySearch(a.Names, name); present {
		return a.Values[at]
	}
	return 0
}

// plus returns a and b together.
func (a Amounts) plus(b Amounts) Amounts {
	if len(b.Names) == 0 {
		return a
	}
	sum := Amounts{slices.Clone(a.Names), slices.Clone(a.Values)}
	for i, name := range b.Names {
		sum.add(name, b.Values[i])
	}
	return sum
}

// less returns a without b, and no amount below zero.
func (a Amounts) less(b Amounts) Amounts {
	left := b.in(a.Names)
	for r := range left {
		left[r] = max(a.Values[r]-left[r], 0)
	}
	return Amounts{a.Names, left}
}

// in returns the amounts as a vector of the given resources, without any that are not among them.
func (a Amounts) in(resources []string) cluster.Vector {
	v := make(cluster.Vector, len(resources))
	for i, name := range a.Names {
		if r := slices.Index(resources, name); r >= 0 {
			v[r] = a.Values[i]
		}
	}
	return v
}

// ifMissing is what kube-scheduler counts, when it scores nodes, for a container that does not ask for CPU or memory.
var ifMissing = corev1.ResourceList{
	corev1.ResourceCPU:    resource.MustParse("100m"),
	corev1.ResourceMemory: resource.MustParse("200Mi"),
}

// Assume adds to a task's request what kube-scheduler would count for a container that asked for the same.
func Assume(resources []string, task *cluster.Task) {
	for r, name := range resources {
		amount, counted := ifMissing[corev1.ResourceName(name)]
		if !counted || task.Request[r] > 0 {
			continue
		}
		if task.Assumed == nil {
			task.Assumed = make(cluster.Vector, len(resources))
		}
		task.Assumed[r] = amount.MilliValue()
		task.Request[r] = amount.MilliValue()
	}
}

// requestsOf adds up a pod as the scheduler does: containers, sidecars, init containers, overhead and pod-level
// resources. The pod also takes one of its node's "pods". assumed is what the scheduler counts on top of that.
func requestsOf(pod *corev1.Pod) (asked, assumed Amounts) {
	// The sums of what a pod was really given cost three times as much, and a pod that has not started has none.
	options := helpers.PodResourcesOptions{UseStatusResources: len(pod.Status.ContainerStatuses) > 0}
	asked = amountsOf(helpers.PodRequests(pod, options))
	asked.add(string(corev1.ResourcePods), cluster.Unit)
	if !omitsRequest(pod.Spec.Containers) && !omitsRequest(pod.Spec.InitContainers) {
		return asked, Amounts{}
	}
	options.NonMissingContainerRequests = ifMissing
	extra := amountsOf(helpers.PodRequests(pod, options)).less(asked)
	if extra.Values.IsZero() {
		return asked, Amounts{}
	}
	return asked, extra
}

// omitsRequest reports whether some container says nothing of CPU, or of memory.
func omitsRequest(containers []corev1.Container) bool {
	for i := range containers {
		_, hasCPU := containers[i].Resources.Requests[corev1.ResourceCPU]
		_, hasMemory := containers[i].Resources.Requests[corev1.ResourceMemory]
		if !hasCPU || !hasMemory {
			return true
		}
	}
	return false
}
