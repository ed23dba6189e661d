package objects

import (
	"slices"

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
	Cordoned    bool
	// Down is true if the node says that it is not ready, or has stopped saying.
	Down bool
	// Kept, if not empty, says why the node is never freed. It continues the words "the node".
	Kept string
	// Mark is zero unless Berth has cordoned the node.
	Mark Mark
	// Expects is zero unless a plan has sent a pod to the node.
	Expects Arrival
}

// Node returns the summary of a node.
func (c *Converter) Node(from *corev1.Node) *Node {
	n := &Node{
		identity:    identity{Nodes, from.Name},
		Labels:      LabelsOf(from.Labels),
		Allocatable: amountsOf(from.Status.Allocatable),
		Cordoned:    from.Spec.Unschedulable,
		Kept:        whyKept(from),
		Mark:        MarkOf(from),
		Expects:     arrivalOf(from),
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

const beingRemoved = "is already being removed"

// Leaving reports whether something other than Berth has begun to remove the node.
func (n *Node) Leaving() bool { return n.Kept == beingRemoved }

func whyKept(node *corev1.Node) string {
	removal := func(t corev1.Taint) bool { return slices.Contains(removalTaints, t.Key) }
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
}
