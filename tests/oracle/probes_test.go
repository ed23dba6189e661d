package oracle

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/tests/controlplane"
)

// trait gives a pod some random constraint, and adds to the cluster whatever that refers to.
type trait func(c *cluster, pod *corev1.Pod)

// kind is one thing that can decide whether a node is feasible. It is tried on two probes that differ in it alone.
type kind struct {
	name string
	// both, if not nil, is applied to both probes, and then only to one of them.
	both, only trait
	// message is for a kind that holds for every pod. It is what the scheduler says of a node that the kind excludes.
	message string
}

// families groups the kinds. Kinds of different families can be in one pod.
var families = [][]kind{
	resourceKinds, taintKinds, nodeKinds, affinityKinds, antiAffinityKinds, spreadKinds, portKinds, volumeKinds,
	deviceKinds,
}

// mixedProbes is how many of a cluster's probes have kinds of several families.
const mixedProbes = 15

// probe is a pending pod, and what the scheduler made of it.
type probe struct {
	pod   *corev1.Pod
	about string
	// kind and twin are set if the probe is there for one kind. The twin is the same probe without it.
	kind *kind
	twin *probe

	feasible []string
	message  string
}

// kindDecided reports whether the probe's kind made a difference to some node.
func (p *probe) kindDecided() bool {
	switch {
	case p.kind == nil:
		return false
	case p.kind.message != "":
		return strings.Contains(p.message, p.kind.message)
	}
	return !slices.Equal(p.feasible, p.twin.feasible)
}

// plainPod fits wherever any pod does.
func plainPod() *corev1.Pod { return controlplane.Pod("", 0, 0) }

func (c *cluster) addProbes() {
	plain := c.addProbe(plainPod(), "plain")
	for _, k := range slices.Concat(families...) {
		twin := plain
		if k.both != nil {
			pod := plainPod()
			k.both(c, pod)
			twin = c.addProbe(pod, "without "+k.name)
		}
		pod := twin.pod.DeepCopy()
		c.apply(pod, k.only)
		p := c.addProbe(pod, k.name)
		p.kind = &k
		p.twin = twin
	}
	for range mixedProbes {
		c.addMixedProbe()
	}
}

func (c *cluster) addMixedProbe() {
	pod := plainPod()
	c.label(pod)
	var names []string
	for _, family := range c.Perm(len(families))[:c.between(2, 3)] {
		k := pick(c, families[family]...)
		c.apply(pod, k.both, k.only)
		names = append(names, k.name)
	}
	c.addProbe(pod, strings.Join(names, " + "))
}

func (c *cluster) addProbe(pod *corev1.Pod, about string) *probe {
	pod.Name = c.newName("probe")
	c.add(pod)
	p := &probe{pod: pod, about: about}
	c.probes = append(c.probes, p)
	return p
}

func (c *cluster) apply(pod *corev1.Pod, traits ...trait) {
	for _, t := range traits {
		if t != nil {
			t(c, pod)
		}
	}
}

// all joins traits into one.
func all(traits ...trait) trait {
	return func(c *cluster, pod *corev1.Pod) { c.apply(pod, traits...) }
}
