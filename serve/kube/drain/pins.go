package drain

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
)

// Allowances are the reasons for which a pod stays that an operator may waive.
var Allowances = []string{"sole-replicas", "kube-system", "local-storage"}

const safeToEvict, doNotDisrupt = "cluster-autoscaler.kubernetes.io/safe-to-evict", "karpenter.sh/do-not-disrupt"

// pins knows what it takes to say why a pod stays.
type pins struct {
	allowed  []string
	replicas map[types.UID]int
	// shunned is the pods that others refuse to share a topology with.
	shunned map[string]shunning
}

type shunning struct {
	selector  labels.Selector
	namespace string // empty for any
}

func newPins(pods []*corev1.Pod, allowed []string) *pins {
	p := &pins{allowed: allowed, replicas: map[types.UID]int{}, shunned: map[string]shunning{}}
	for _, pod := range pods {
		if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && pod.DeletionTimestamp == nil && !unready(pod) {
			p.replicas[owner.UID]++
		}
		for _, term := range antiAffinity(pod) {
			s := shunning{selector: selectorOf(term.LabelSelector)}
			if len(term.Namespaces) == 0 && term.NamespaceSelector == nil {
				s.namespace = pod.Namespace
			}
			p.shunned[s.namespace+"/"+s.selector.String()] = s
		}
	}
	return p
}

// selectorOf takes a selector that cannot be read to match everything, which is the safe side here.
func selectorOf(selector *metav1.LabelSelector) labels.Selector {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return labels.Everything()
	}
	return parsed
}

func antiAffinity(pod *corev1.Pod) []corev1.PodAffinityTerm {
	if a := pod.Spec.Affinity; a != nil && a.PodAntiAffinity != nil {
		return a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	return nil
}

func condition(pod *corev1.Pod, status corev1.ConditionStatus) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == status })
}

func unready(pod *corev1.Pod) bool { return condition(pod, corev1.ConditionFalse) }

// why returns the reason for which a pod stays where it is, or "".
func (p *pins) why(pod *corev1.Pod) string {
	owner, forbidden := metav1.GetControllerOfNoCopy(pod), func(allowance string) bool { return !slices.Contains(p.allowed, allowance) }
	switch {
	case pod.Annotations[safeToEvict] == "false":
		return "is annotated safe-to-evict: false"
	case pod.Annotations[doNotDisrupt] != "" && pod.Annotations[doNotDisrupt] != "false":
		return "is annotated do-not-disrupt"
	case pod.DeletionTimestamp != nil:
		return "is terminating"
	case owner == nil || owner.Kind == "Node":
		return "has no controller to replace it"
	case pod.Namespace == metav1.NamespaceSystem && forbidden("kube-system"):
		return "is in kube-system"
	case slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.EmptyDir != nil || v.HostPath != nil }) &&
		forbidden("local-storage") && pod.Annotations[safeToEvict] != "true":
		return "has local storage"
	}
	if constraint := p.unmodelled(pod); constraint != "" {
		return fmt.Sprintf("has a constraint that Berth does not model: %s", constraint)
	} else if unready(pod) {
		return "is not ready"
	} else if p.replicas[owner.UID] < 2 && forbidden("sole-replicas") {
		return "is the sole replica of its " + owner.Kind
	}
	return ""
}

func (p *pins) unmodelled(pod *corev1.Pod) string {
	spec := &pod.Spec
	hostPort := func(c corev1.Container) bool {
		return slices.ContainsFunc(c.Ports, func(port corev1.ContainerPort) bool { return port.HostPort != 0 })
	}
	switch {
	case len(antiAffinity(pod)) > 0:
		return "pod anti-affinity"
	case spec.Affinity != nil && spec.Affinity.PodAffinity != nil && len(spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0:
		return "pod affinity"
	case slices.ContainsFunc(spec.TopologySpreadConstraints, func(c corev1.TopologySpreadConstraint) bool { return c.WhenUnsatisfiable != corev1.ScheduleAnyway }):
		return "topology spread"
	case slices.ContainsFunc(spec.Containers, hostPort) || slices.ContainsFunc(spec.InitContainers, hostPort):
		return "a host port"
	case slices.ContainsFunc(spec.Volumes, func(v corev1.Volume) bool {
		return v.PersistentVolumeClaim != nil || v.Ephemeral != nil || v.CSI != nil
	}):
		return "a persistent volume"
	case len(spec.ResourceClaims) > 0:
		return "a resource claim"
	}
	for _, s := range p.shunned {
		if (s.namespace == "" || s.namespace == pod.Namespace) && s.selector.Matches(labels.Set(pod.Labels)) {
			return "another pod's anti-affinity"
		}
	}
	return ""
}

// kept returns the reason for which a node is never freed, or "".
func kept(node *corev1.Node) string {
	if _, ok := node.Labels["node-role.kubernetes.io/control-plane"]; ok {
		return "is part of the control plane"
	}
	for _, key := range []string{"cluster-autoscaler.kubernetes.io/scale-down-disabled", doNotDisrupt} {
		if node.Annotations[key] == "true" {
			return "is annotated " + key
		}
	}
	return ""
}
