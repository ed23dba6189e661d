package oracle

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/tests/controlplane"
)

// newApp is an app that has no pod on any node.
const newApp = "new"

var topologyKeys = []string{corev1.LabelHostname, corev1.LabelHostname, corev1.LabelTopologyZone, rackLabel}

var affinityKinds = append(attraction.kinds("pod affinity"),
	kind{name: "the first pod of a self-affine group", both: attraction.toApp(newApp), only: joins(newApp)},
	kind{
		name: "the first pod of a group, on a node with no topology key",
		both: all(attraction.toApp(newApp), joins(newApp)),
		only: attraction.change(byRack),
	},
	kind{name: "a later pod of a self-affine group", both: joins(apps[0]), only: attraction.toApp(apps[0])},
)

var antiAffinityKinds = append(repulsion.kinds("pod anti-affinity"),
	kind{name: "the anti-affinity of running pods", only: (*cluster).label},
)

// direction is pod affinity or anti-affinity. It returns a pod's required terms of that direction.
type direction func(pod *corev1.Pod) *[]corev1.PodAffinityTerm

var attraction direction = func(pod *corev1.Pod) *[]corev1.PodAffinityTerm {
	affinity := affinityOf(pod)
	if affinity.PodAffinity == nil {
		affinity.PodAffinity = &corev1.PodAffinity{}
	}
	return &affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
}

var repulsion direction = func(pod *corev1.Pod) *[]corev1.PodAffinityTerm {
	affinity := affinityOf(pod)
	if affinity.PodAntiAffinity == nil {
		affinity.PodAntiAffinity = &corev1.PodAntiAffinity{}
	}
	return &affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
}

// kinds returns the kinds that both directions have.
func (d direction) kinds(name string) []kind {
	versioned := all((*cluster).label, d.addTerm)
	return []kind{
		{name: name, only: d.addTerm},
		{name: name + " with a second term", both: d.addTerm, only: d.addTerm},
		{name: name + " with expressions", both: d.addTerm, only: d.change(byExpression)},
		{name: name + " with no selector", both: d.addTerm, only: d.change(byNoSelector)},
		{name: name + " with namespaces", both: d.addTerm, only: d.change(inNamedNamespaces)},
		{name: name + " with a namespaceSelector", both: d.addTerm, only: d.change(inSelectedNamespaces)},
		{name: name + " in every namespace", both: d.addTerm, only: d.change(inEveryNamespace)},
		{name: name + " with matchLabelKeys", both: versioned, only: d.change(ofTheSameVersion)},
		{name: name + " with mismatchLabelKeys", both: versioned, only: d.change(ofAnotherVersion)},
		{name: name + " by a key that nodes lack", both: d.toApp(apps[0]), only: d.change(byRack)},
		{name: name + " to terminating pods", only: d.toApp(leavingApp)},
	}
}

func (d direction) add(pod *corev1.Pod, app, key string) {
	terms := d(pod)
	*terms = append(*terms, corev1.PodAffinityTerm{LabelSelector: controlplane.AppSelector(app), TopologyKey: key})
}

func (d direction) addTerm(c *cluster, pod *corev1.Pod) {
	d.add(pod, pick(c, apps...), pick(c, topologyKeys...))
}

func (d direction) toApp(app string) trait {
	return func(_ *cluster, pod *corev1.Pod) { d.add(pod, app, corev1.LabelHostname) }
}

// termChange alters a term of pod affinity or anti-affinity.
type termChange func(c *cluster, term *corev1.PodAffinityTerm)

func (d direction) change(change termChange) trait {
	return func(c *cluster, pod *corev1.Pod) { change(c, &(*d(pod))[0]) }
}

// repelOthers gives a running pod an anti-affinity, which then holds against new pods.
func (c *cluster) repelOthers(pod *corev1.Pod) {
	repulsion.addTerm(c, pod)
	if !c.oneIn(3) {
		change := pick(c, inNamedNamespaces, inSelectedNamespaces, inEveryNamespace, ofTheSameVersion, ofAnotherVersion)
		c.apply(pod, repulsion.change(change))
	}
}

func joins(app string) trait {
	return func(_ *cluster, pod *corev1.Pod) { pod.Labels[controlplane.AppLabel] = app }
}

// selectorOf returns a selector with a random operator, for a label that has one of some values.
func (c *cluster) selectorOf(key string, values []string) *metav1.LabelSelector {
	expression := metav1.LabelSelectorRequirement{Key: key}
	if c.oneIn(3) {
		expression.Operator = pick(c, metav1.LabelSelectorOpExists, metav1.LabelSelectorOpDoesNotExist)
	} else {
		expression.Operator = pick(c, metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn)
		expression.Values = []string{pick(c, values...), pick(c, values...)}
	}
	return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{expression}}
}

func byExpression(c *cluster, term *corev1.PodAffinityTerm) {
	term.LabelSelector = c.selectorOf(controlplane.AppLabel, apps)
}

// byNoSelector selects either no pod or every pod.
func byNoSelector(c *cluster, term *corev1.PodAffinityTerm) {
	term.LabelSelector = pick(c, nil, &metav1.LabelSelector{})
}

func byRack(_ *cluster, term *corev1.PodAffinityTerm) { term.TopologyKey = rackLabel }

func inNamedNamespaces(c *cluster, term *corev1.PodAffinityTerm) {
	term.Namespaces = []string{pick(c, teams...)}
	if c.oneIn(2) {
		term.Namespaces = append(term.Namespaces, metav1.NamespaceDefault)
	}
}

func inSelectedNamespaces(c *cluster, term *corev1.PodAffinityTerm) {
	term.NamespaceSelector = c.selectorOf(teamLabel, pick(c, teams, teams, []string{"nobody"}))
	// For a pending pod, kube-scheduler 1.34 takes a selector that an empty set of labels meets to select every
	// namespace, against its documentation. Every namespace has this label, so asking for it only avoids that fault.
	named := metav1.LabelSelectorRequirement{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpExists}
	term.NamespaceSelector.MatchExpressions = append(term.NamespaceSelector.MatchExpressions, named)
	if c.oneIn(4) {
		inNamedNamespaces(c, term)
	}
}

func inEveryNamespace(_ *cluster, term *corev1.PodAffinityTerm) {
	term.NamespaceSelector = &metav1.LabelSelector{}
}

func ofTheSameVersion(_ *cluster, term *corev1.PodAffinityTerm) {
	term.MatchLabelKeys = []string{versionLabel}
}

func ofAnotherVersion(_ *cluster, term *corev1.PodAffinityTerm) {
	term.MismatchLabelKeys = []string{versionLabel}
}
