package controlplane

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// The size of a usual node, and the number of zones that nodes are in.
const (
	NodeCPUs = 16
	NodeGiB  = 64
	NodePods = 110
	Zones    = 3
)

// AppLabel names the workload that a pod belongs to.
const AppLabel = "app"

// Secret is in every pod's environment, and must reach no log.
const Secret = "a-pods-password"

// Resources returns an amount of CPU and memory. It leaves out an amount of zero.
func Resources(milliCPUs, mebibytes int) corev1.ResourceList {
	list := corev1.ResourceList{}
	if milliCPUs > 0 {
		list[corev1.ResourceCPU] = resource.MustParse(fmt.Sprintf("%dm", milliCPUs))
	}
	if mebibytes > 0 {
		list[corev1.ResourceMemory] = resource.MustParse(fmt.Sprintf("%dMi", mebibytes))
	}
	return list
}

// Count returns a whole number as a quantity.
func Count(n int) resource.Quantity { return *resource.NewQuantity(int64(n), resource.DecimalSI) }

// NodeName returns the name of the i-th node.
func NodeName(i int) string { return fmt.Sprintf("node-%d", i) }

// ZoneName returns the zone of the i-th node.
func ZoneName(i int) string { return fmt.Sprintf("zone-%d", i%Zones) }

// Node returns node-i, labelled as a cloud would label it. Nodes take the zones in turn.
func Node(i, cpus, gibibytes int) *corev1.Node {
	name := NodeName(i)
	size := Resources(1000*cpus, 1024*gibibytes)
	size[corev1.ResourcePods] = Count(NodePods)
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			corev1.LabelHostname:           name,
			corev1.LabelTopologyZone:       ZoneName(i),
			corev1.LabelInstanceTypeStable: fmt.Sprintf("c%d-m%d", cpus, gibibytes),
		}},
		Status: corev1.NodeStatus{Capacity: size, Allocatable: size.DeepCopy()},
	}
}

// AddNodes makes n nodes of the usual size.
func (p *Plane) AddNodes(n int) []*corev1.Node {
	p.t.Helper()
	return p.AddNodesOfSize(n, NodeCPUs, NodeGiB)
}

// AddNodesOfSize makes the nodes node-0, node-1 and so on.
func (p *Plane) AddNodesOfSize(n, cpus, gibibytes int) []*corev1.Node {
	p.t.Helper()
	nodes := make([]*corev1.Node, n)
	for i := range nodes {
		nodes[i] = Node(i, cpus, gibibytes)
	}
	Create(p, nodes...)
	return nodes
}

// Pod returns a pod of the default namespace, with one container and no owner.
func Pod(name string, milliCPUs, mebibytes int) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: metav1.NamespaceDefault, Labels: map[string]string{}},
		Spec: corev1.PodSpec{
			TerminationGracePeriodSeconds: new(int64(0)),
			Containers: []corev1.Container{{
				Name:      "main",
				Image:     "none",
				Env:       []corev1.EnvVar{{Name: "PASSWORD", Value: Secret}},
				Resources: corev1.ResourceRequirements{Requests: Resources(milliCPUs, mebibytes)},
			}},
		},
	}
}

// AppSelector selects the pods of one workload.
func AppSelector(app string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{AppLabel: app}}
}

// template returns what a controller needs to make and find copies of a pod.
func template(pod *corev1.Pod) (corev1.PodTemplateSpec, *metav1.LabelSelector) {
	labels := map[string]string{AppLabel: pod.Name}
	copies := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: pod.Spec}
	return copies, AppSelector(pod.Name)
}

// Deployment returns a Deployment of copies of a pod, named after it.
func Deployment(pod *corev1.Pod, replicas int) *appsv1.Deployment {
	copies, selector := template(pod)
	return &appsv1.Deployment{
		ObjectMeta: pod.ObjectMeta,
		Spec:       appsv1.DeploymentSpec{Replicas: new(int32(replicas)), Selector: selector, Template: copies},
	}
}

// DaemonSet returns a DaemonSet of copies of a pod, named after it.
func DaemonSet(pod *corev1.Pod) *appsv1.DaemonSet {
	copies, selector := template(pod)
	return &appsv1.DaemonSet{
		ObjectMeta: pod.ObjectMeta,
		Spec:       appsv1.DaemonSetSpec{Selector: selector, Template: copies},
	}
}

// StatefulSet returns a StatefulSet of copies of a pod, named after it.
func StatefulSet(pod *corev1.Pod, replicas int) *appsv1.StatefulSet {
	copies, selector := template(pod)
	return &appsv1.StatefulSet{
		ObjectMeta: pod.ObjectMeta,
		Spec:       appsv1.StatefulSetSpec{Replicas: new(int32(replicas)), Selector: selector, Template: copies},
	}
}

// FragileJob returns a Job that runs so many copies of a pod at once, and fails if it loses one.
func FragileJob(pod *corev1.Pod, pods int) *batchv1.Job {
	copies, _ := template(pod)
	copies.Spec.RestartPolicy = corev1.RestartPolicyNever
	return &batchv1.Job{
		ObjectMeta: pod.ObjectMeta,
		Spec:       batchv1.JobSpec{Parallelism: new(int32(pods)), BackoffLimit: new(int32(0)), Template: copies},
	}
}

// Budget returns a disruption budget that lets one pod be down among all those of some workloads. It is named after
// the first.
func Budget(apps ...string) *policyv1.PodDisruptionBudget {
	among := metav1.LabelSelectorRequirement{Key: AppLabel, Operator: metav1.LabelSelectorOpIn, Values: apps}
	return &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Name: apps[0], Namespace: metav1.NamespaceDefault},
		Spec: policyv1.PodDisruptionBudgetSpec{
			MaxUnavailable: new(intstr.FromInt32(1)),
			Selector:       &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{among}},
		},
	}
}
