package objects

import (
	"cmp"
	"maps"
	"slices"
	"unique"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/env/cluster"
)

// LabelsOf converts labels, and puts them in the order of their keys.
func LabelsOf(labels map[string]string) cluster.Labels {
	if len(labels) == 0 {
		return nil
	}
	converted := make(cluster.Labels, 0, len(labels))
	for key, value := range labels {
		converted = append(converted, cluster.Label{Key: shared(key), Value: shared(value)})
	}
	slices.SortFunc(converted, func(a, b cluster.Label) int { return cmp.Compare(a.Key, b.Key) })
	return converted
}

// shared returns a copy of some text that other objects with the same text will mostly have too.
func shared(text string) string { return unique.Make(text).Value() }

// wanting returns the selector that wants every one of some labels.
func wanting(labels map[string]string) (selector cluster.Selector) {
	for _, label := range LabelsOf(labels) {
		selector = append(selector, cluster.Require(label.Key, cluster.In, label.Value))
	}
	return selector
}

// selectorOf converts a selector of labels. A nil one matches nothing, and an empty one everything.
func selectorOf(from *metav1.LabelSelector) cluster.Selector {
	if from == nil {
		return cluster.Nothing
	}
	selector := wanting(from.MatchLabels)
	for _, e := range from.MatchExpressions {
		selector = append(selector, cluster.Require(e.Key, cluster.Operator(e.Operator), e.Values...))
	}
	return selector
}

// nodeTermOf converts a term that selects nodes. An empty one matches nothing.
func nodeTermOf(term corev1.NodeSelectorTerm) (selector cluster.Selector) {
	for _, e := range term.MatchExpressions {
		selector = append(selector, cluster.Require(e.Key, cluster.Operator(e.Operator), e.Values...))
	}
	for _, e := range term.MatchFields { // the node's name is the only field that a term may test
		onName := cluster.Require("", cluster.Operator(e.Operator), e.Values...)
		onName.OnID = true
		selector = append(selector, onName)
	}
	if selector == nil {
		return cluster.Nothing
	}
	return selector
}

// nowhere allows no host.
var nowhere = cluster.Choice{cluster.Nothing}

// choiceOf converts a selector of nodes. A nil one allows every node, and one with no terms allows none.
func choiceOf(from *corev1.NodeSelector) (choice cluster.Choice) {
	if from == nil {
		return nil
	}
	for _, term := range from.NodeSelectorTerms {
		choice = append(choice, nodeTermOf(term))
	}
	if choice == nil {
		return nowhere
	}
	return choice
}

// named allows only the nodes with these names.
func named(names ...string) cluster.Choice {
	onName := cluster.Require("", cluster.In, names...)
	onName.OnID = true
	return cluster.Choice{{onName}}
}

// anyOf allows each host that one of the choices does. It joins the selectors that only list values of one label,
// since a cluster with local volumes has such a selector for every node.
func anyOf(choices []cluster.Choice) (union cluster.Choice) {
	listed := map[string][]string{} // by label, or under "" for the nodes' names
	for _, choice := range choices {
		if len(choice) == 0 {
			return nil
		}
		for _, selector := range choice {
			if len(selector) == 1 && selector[0].Operator == cluster.In {
				listed[selector[0].Key] = append(listed[selector[0].Key], selector[0].Values...)
			} else {
				union = append(union, selector)
			}
		}
	}
	union = append(union, named(listed[""]...)...)
	delete(listed, "")
	for _, key := range slices.Sorted(maps.Keys(listed)) {
		union = append(union, cluster.Selector{cluster.Require(key, cluster.In, listed[key]...)})
	}
	return union
}
