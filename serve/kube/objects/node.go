package objects

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/env/cluster"
)

// Node is the summary of a node. Its key is its name.
type Node struct {
	identity
	Labels      cluster.Labels
	Taints      []cluster.Taint
	Allocatable Amounts
	Price       cluster.Optional
	Created     time.Time
	Cordoned    bool
	// Down is true if the node says that it is not ready, or has stopped saying.
	Down bool
	// Kept, if not empty, says why the node is never freed. It continues the words "the node".
	Kept string
	// Mark is zero unless Berth has cordoned the node.
	Mark Mark
	// Expects is zero unless a plan has sent a pod to the node.
	Expects Arrival
	// Moved has the UIDs of the pods that repacking has brought here.
	Moved []string
}

// Node returns the summary of a node.
func (c *Converter) Node(from *corev1.Node) *Node {
	n := &Node{
		identity:    identity{Nodes, from.Name},
		Labels:      LabelsOf(from.Labels),
		Allocatable: amountsOf(from.Status.Allocatable),
		Created:     from.CreationTimestamp.Time,
		Cordoned:    from.Spec.Unschedulable,
		Kept:        whyKept(from),
		Mark:        MarkOf(from),
		Expects:     arrivalOf(from),
		Moved:       strings.Fields(from.Annotations[MovedAnnotation]),
	}
	n.Price = c.Prices.Of(n.Labels)
	for _, t := range from.Spec.Taints {
		n.Taints = append(n.Taints, cluster.Taint{Key: t.Key, Value: t.Value, Effect: cluster.Effect(t.Effect)})
	}
	n.Down = slices.ContainsFunc(from.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status != corev1.ConditionTrue
	})
	return n
}

// removalTaints is the taints of a node that an autoscaler or its cloud has begun to remove.
var removalTaints = []string{
	"ToBeDeletedByClusterAutoscaler",
	"karpenter.sh/disrupted",
	"karpenter.sh/disruption",
	"node.cloudprovider.kubernetes.io/shutdown",
	corev1.TaintNodeOutOfService,
}

// IsRemoval reports whether a taint's key is one of those.
func IsRemoval(key string) bool { return slices.Contains(removalTaints, key) }

const beingRemoved = "is already being removed"

// Leaving reports whether something other than Berth has begun to remove the node.
func (n *Node) Leaving() bool { return n.Kept == beingRemoved }

func whyKept(node *corev1.Node) string {
	removal := func(t corev1.Taint) bool { return IsRemoval(t.Key) }
	if node.DeletionTimestamp != nil || slices.ContainsFunc(node.Spec.Taints, removal) {
		return beingRemoved
	}
	if _, ok := node.Labels["node-role.kubernetes.io/control-plane"]; ok {
		return "is part of the control plane"
	}
	for _, key := range []string{scaleDownDisabled, doNotDisrupt, doNotConsolidate} {
		if node.Annotations[key] == "true" {
			return "is annotated " + key
		}
	}
	return ""
}

// namespace is the summary of a namespace. Its key is its name.
type namespace struct {
	identity
	labels cluster.Labels
	pauses bool
}

func summariseNamespace(from *corev1.Namespace) *namespace {
	_, pauses := from.Annotations[PauseAnnotation]
	return &namespace{identity{Namespaces, from.Name}, LabelsOf(from.Labels), pauses}
}

// Pausing returns the names of the namespaces that have PauseAnnotation, in order.
func (inv *Inventory) Pausing() (names []string) {
	for n := range All[*namespace](inv, Namespaces) {
		if n.pauses {
			names = append(names, n.key)
		}
	}
	slices.Sort(names)
	return names
}
