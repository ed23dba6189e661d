package oracle

import (
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/tests/controlplane"
)

// Extended resources. The overdrawn node has fewer dongles than its pods hold.
const (
	gpu    corev1.ResourceName = "example.com/gpu"
	dongle corev1.ResourceName = "example.com/dongle"
)

// sandbox is the runtime class that adds an overhead.
const sandbox = "sandbox"

// Requests come in coarse steps, so that a pod often fits exactly.
const (
	stepMilliCPUs = 500
	stepMebibytes = 1024
)

var resourceKinds = []kind{
	{name: "CPU", only: func(c *cluster, pod *corev1.Pod) {
		requestsOf(pod).Requests = controlplane.Resources(stepMilliCPUs*c.between(1, 16), 0)
	}},
	{name: "memory", only: func(c *cluster, pod *corev1.Pod) {
		requestsOf(pod).Requests = controlplane.Resources(0, stepMebibytes*c.between(1, 32))
	}},
	{name: "ephemeral storage", only: asks(corev1.ResourceEphemeralStorage, 100)},
	{name: "extended resources", only: asks(gpu, 3)},
	{name: "a second container", both: sized(8), only: addContainer(8)},
	{name: "init containers", both: sized(4), only: addInitContainer(16)},
	{name: "sidecars", both: sized(8), only: addSidecar(8)},
	{name: "an init container after a sidecar", both: addSidecar(8), only: addInitContainer(8)},
	{name: "a sidecar after an init container", both: all(sized(8), addInitContainer(8)), only: addSidecar(8)},
	{name: "overhead", both: sized(8), only: sandboxed},
	{name: "pod-level resources", both: sized(2), only: sizedAsAWhole(16)},
	{name: "the pod count", message: "Too many pods"},
	{name: "a node over capacity in an extended resource", both: all(onOverdrawn, oneCPU), only: asks(dongle, 1)},
	{name: "a node over capacity in memory", both: all(onOverdrawn, oneCPU), only: asks(corev1.ResourceMemory, 1)},
}

func runtimeClasses() []metav1.Object {
	return []metav1.Object{&nodev1.RuntimeClass{
		ObjectMeta: metav1.ObjectMeta{Name: sandbox},
		Handler:    sandbox,
		Overhead:   &nodev1.Overhead{PodFixed: controlplane.Resources(3*stepMilliCPUs, 2*stepMebibytes)},
	}}
}

func (c *cluster) addNodeResources(node *corev1.Node) {
	size := node.Status.Allocatable
	size[corev1.ResourceEphemeralStorage] = controlplane.Count(c.between(20, 100))
	if c.oneIn(2) {
		size[gpu] = controlplane.Count(c.between(1, 4))
	}
	if c.oneIn(6) {
		size[corev1.ResourcePods] = controlplane.Count(c.between(3, 8))
	}
	node.Status.Capacity = size
}

// addOverdrawn leaves one node with less memory and fewer dongles than a pod on it holds.
func (c *cluster) addOverdrawn() {
	c.overdrawn = pick(c, c.nodes...)
	size := c.overdrawn.Status.Allocatable
	size[dongle] = controlplane.Count(1)
	pod := c.resident(c.overdrawn)
	request(pod, dongle, 2)
	request(pod, corev1.ResourceMemory, int(size.Memory().Value())+1)
}

// sizeResident gives a pod small requests in one of the ways that there are, or none.
func (c *cluster) sizeResident(pod *corev1.Pod) {
	c.apply(pod, pick(c,
		nil,
		sized(3),
		sized(3),
		all(sized(1), asks(gpu, 1)),
		all(sized(1), asks(corev1.ResourceEphemeralStorage, 30)),
		all(sized(1), addInitContainer(4)),
		all(sized(1), addSidecar(2), addInitContainer(3)),
		all(sized(1), sandboxed),
		all(sized(1), sizedAsAWhole(4)),
	))
}

func requestsOf(pod *corev1.Pod) *corev1.ResourceRequirements {
	return &pod.Spec.Containers[0].Resources
}

// request also sets the limit, as an extended resource needs.
func request(pod *corev1.Pod, name corev1.ResourceName, amount int) {
	resources := requestsOf(pod)
	if resources.Limits == nil {
		resources.Limits = corev1.ResourceList{}
	}
	resources.Requests[name] = controlplane.Count(amount)
	resources.Limits[name] = controlplane.Count(amount)
}

func asks(name corev1.ResourceName, most int) trait {
	return func(c *cluster, pod *corev1.Pod) { request(pod, name, c.between(1, most)) }
}

func oneCPU(_ *cluster, pod *corev1.Pod) { request(pod, corev1.ResourceCPU, 1) }

func (c *cluster) requests(leastSteps, mostSteps int) corev1.ResourceRequirements {
	milliCPUs := stepMilliCPUs * c.between(leastSteps, mostSteps)
	mebibytes := stepMebibytes * c.between(leastSteps, mostSteps)
	return corev1.ResourceRequirements{Requests: controlplane.Resources(milliCPUs, mebibytes)}
}

func (c *cluster) container(mostSteps int) corev1.Container {
	return corev1.Container{Name: c.newName("container"), Image: "none", Resources: c.requests(1, mostSteps)}
}

func sized(mostSteps int) trait {
	return func(c *cluster, pod *corev1.Pod) { *requestsOf(pod) = c.requests(1, mostSteps) }
}

// sizedAsAWhole is for a pod whose containers ask for two steps at most.
func sizedAsAWhole(mostSteps int) trait {
	return func(c *cluster, pod *corev1.Pod) {
		pod.Spec.Resources = new(c.requests(2, mostSteps))
		if c.oneIn(3) {
			delete(pod.Spec.Resources.Requests, corev1.ResourceMemory)
		}
	}
}

func addContainer(mostSteps int) trait {
	return func(c *cluster, pod *corev1.Pod) {
		pod.Spec.Containers = append(pod.Spec.Containers, c.container(mostSteps))
	}
}

func addInitContainer(mostSteps int) trait {
	return func(c *cluster, pod *corev1.Pod) {
		pod.Spec.InitContainers = append(pod.Spec.InitContainers, c.container(mostSteps))
	}
}

func addSidecar(mostSteps int) trait {
	return func(c *cluster, pod *corev1.Pod) {
		sidecar := c.container(mostSteps)
		sidecar.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		pod.Spec.InitContainers = append(pod.Spec.InitContainers, sidecar)
	}
}

func sandboxed(_ *cluster, pod *corev1.Pod) { pod.Spec.RuntimeClassName = new(sandbox) }

func onOverdrawn(c *cluster, pod *corev1.Pod) {
	selectNodes(pod, corev1.LabelHostname, c.overdrawn.Name)
}
