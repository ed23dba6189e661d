package objects

import (
	"slices"
	"strconv"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-helpers/storage/ephemeral"

	"github.com/berth/berth/env/cluster"
)

// Pod is the summary of a pod. Its key is its namespace, name and UID, since a StatefulSet's new pod has the old
// one's name.
type Pod struct {
	identity
	*Template
	Name string
	UID  types.UID
	// Node is empty until the pod is bound.
	Node string
	// Nominated is the node that the scheduler has in mind for it until then. Gated is true while the scheduler may
	// not bind it.
	Nominated string
	Gated     bool
	// Began is when it began to run or, failing that, was created. Ended is when the last of its containers
	// stopped, if any has.
	Began, Ended time.Time
	// Finished is true once it has given back its resources for good.
	Finished bool
	// Ready is the status of the condition Ready, or empty if the pod has none. It is false for a Pending pod.
	Ready corev1.ConditionStatus
	// IndexFailures counts the earlier pods of its index that failed, in a Job that limits those.
	IndexFailures int
	// VolumeClaims and DeviceClaims are the keys of the claims that it uses.
	VolumeClaims, DeviceClaims []string
}

// Template is the part of a pod that the replicas of a service usually have in common.
type Template struct {
	// Controller is zero for a pod that has none.
	Controller Controller
	// Workload names the application: the controller, or the Deployment or CronJob behind that.
	Workload string
	// Requests is what the pod asks for, and assumed what the scheduler counts on top of that when it scores nodes.
	Requests, assumed Amounts
	// Constraints lacks what only other objects can tell: volumes, devices and selected namespaces.
	Constraints cluster.Constraints
	scopes      []namespaceScope
	Eviction
}

// Controller is what replaces a pod.
type Controller struct {
	Kind string
	UID  types.UID
	// Custom is true if it is not one of Kubernetes' own, whatever its kind is called.
	Custom bool
}

// Daemon reports whether the controller's pods run for their node's own sake: those of a DaemonSet, and static
// pods. They neither move nor keep the node in use, so they count against its capacity and not as tasks.
func (c Controller) Daemon() bool { return c.Kind == "DaemonSet" || c.Kind == "Node" }

// Namespace returns the pod's namespace.
func (t *Template) Namespace() string { return t.Constraints.Namespace }

// Unready reports whether the pod is known not to be serving.
func (p *Pod) Unready() bool { return p.Ready != "" && p.Ready != corev1.ConditionTrue }

// QualifiedName is the pod's namespace and name.
func (p *Pod) QualifiedName() string { return p.key[:len(p.key)-len(p.UID)-len("/")] }

// SelectsNamespaces reports whether one of the pod's rules selects namespaces by their labels.
func (t *Template) SelectsNamespaces() bool { return len(t.scopes) > 0 }

// Pod returns the summary of a pod.
func (c *Converter) Pod(from *corev1.Pod) *Pod {
	p := &Pod{
		identity:     identity{Pods, from.Namespace + "/" + from.Name + "/" + string(from.UID)},
		Template:     c.share(c.template(from)),
		Name:         from.Name,
		UID:          from.UID,
		Node:         shared(from.Spec.NodeName),
		Nominated:    from.Status.NominatedNodeName,
		Gated:        len(from.Spec.SchedulingGates) > 0,
		Began:        from.CreationTimestamp.Time,
		Finished:     from.Status.Phase == corev1.PodSucceeded || from.Status.Phase == corev1.PodFailed,
		VolumeClaims: volumeClaimsOf(from),
		DeviceClaims: deviceClaimsOf(from),
	}
	if from.Status.StartTime != nil {
		p.Began = from.Status.StartTime.Time
	}
	for _, status := range from.Status.ContainerStatuses {
		if stop := status.State.Terminated; stop != nil && stop.FinishedAt.After(p.Ended) {
			p.Ended = stop.FinishedAt.Time
		}
	}
	p.IndexFailures, _ = strconv.Atoi(from.Annotations[batchv1.JobIndexFailureCountAnnotation]) // none is zero
	if from.Status.Phase == corev1.PodPending {
		p.Ready = corev1.ConditionFalse
	}
	for _, condition := range from.Status.Conditions {
		if condition.Type == corev1.PodReady {
			p.Ready = condition.Status
		}
	}
	return p
}

func (c *Converter) template(pod *corev1.Pod) *Template {
	t := &Template{Eviction: evictionOf(pod)}
	t.Requests, t.assumed = requestsOf(pod)
	t.Controller, t.Constraints = identify(&pod.ObjectMeta)
	t.Workload = WorkloadOf(pod)
	t.Constraints.Floor = c.floorOf(pod, t.Controller)
	t.addRules(pod)
	return t
}

// identify returns a pod's controller, and the part of its constraints by which other pods' rules know it.
func identify(pod *metav1.ObjectMeta) (controller Controller, c cluster.Constraints) {
	controller = controllerOf(pod)
	c.Namespace = pod.Namespace
	c.Labels = LabelsOf(pod.Labels)
	c.Terminating = pod.DeletionTimestamp != nil
	if !controller.Daemon() {
		c.Service = string(controller.UID)
	}
	return controller, c
}

func controllerOf(pod *metav1.ObjectMeta) (controller Controller) {
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		// The API group of a custom resource must have a dot. Those of Kubernetes' own controllers have none.
		controller = Controller{Kind: owner.Kind, UID: owner.UID, Custom: strings.Contains(owner.APIVersion, ".")}
	}
	if _, static := pod.Annotations[corev1.MirrorPodAnnotationKey]; static {
		controller.Kind = "Node"
	} else if pod.Annotations[daemonSetPod] == "true" {
		controller.Kind = "DaemonSet"
	}
	return controller
}

// FloorAnnotation sets the spread floor of a pod's service, to one of cluster.FloorNames.
const FloorAnnotation = "berth/spread-floor"

func (c *Converter) floorOf(pod *corev1.Pod, controller Controller) cluster.Floor {
	if floor := slices.Index(cluster.FloorNames, strings.ToLower(pod.Annotations[FloorAnnotation])); floor >= 0 {
		return cluster.Floor(floor)
	}
	// Pods that run to completion, whatever their controller is called, are not a service.
	if controller.Kind == "Job" || runsOnce(pod) {
		return cluster.FloorOff
	}
	return c.Floor
}

// WorkloadOf returns the Workload of a pod's Template.
func WorkloadOf(pod *corev1.Pod) string {
	const minuteDigits = 8 // the name of a CronJob's job ends in its minute since 1970
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil {
		return ""
	}
	name := owner.Name
	hash := pod.Labels["pod-template-hash"]
	stem := strings.TrimRight(name, "0123456789")
	if owner.Kind == "ReplicaSet" && hash != "" {
		name = strings.TrimSuffix(name, "-"+hash)
	} else if owner.Kind == "Job" && len(name)-len(stem) >= minuteDigits {
		name = strings.TrimSuffix(stem, "-")
	}
	return qualified(pod.Namespace, name)
}

func volumeClaimsOf(pod *corev1.Pod) (keys []string) {
	for i := range pod.Spec.Volumes {
		v := &pod.Spec.Volumes[i]
		switch {
		case v.PersistentVolumeClaim != nil:
			keys = append(keys, qualified(pod.Namespace, v.PersistentVolumeClaim.ClaimName))
		case v.Ephemeral != nil:
			keys = append(keys, qualified(pod.Namespace, ephemeral.VolumeClaimName(pod, v)))
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// deviceClaimsOf lists the claims that a pod names, and those that were made for it from templates.
func deviceClaimsOf(pod *corev1.Pod) (keys []string) {
	for _, claim := range pod.Spec.ResourceClaims {
		name := claim.ResourceClaimName
		for _, made := range pod.Status.ResourceClaimStatuses {
			if made.Name == claim.Name {
				name = made.ResourceClaimName
			}
		}
		if name == nil {
			name = new("") // it is yet to be made, and no claim has this key
		}
		keys = append(keys, qualified(pod.Namespace, *name))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}
