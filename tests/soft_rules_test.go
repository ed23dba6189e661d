package tests

import (
	"maps"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/tests/controlplane"
)

// softRule is a Deployment with a soft rule that packing alone would break.
type softRule struct {
	app      string
	replicas int
	spec     func(*corev1.PodSpec)
	isKept   func(*layout) bool
}

// loadedCPUs is the load on some of nine nodes. Packing alone would take node-0 and node-2, which are the fullest,
// but node-2 has a PreferNoSchedule taint.
var loadedCPUs = map[int]int{0: 10, 1: 4, 2: 9, 4: 1}

var softRules = []softRule{
	{
		app:      "apart",
		replicas: 5,
		spec: func(spec *corev1.PodSpec) {
			spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
				PreferredDuringSchedulingIgnoredDuringExecution: onTheNodeOf("apart"),
			}}
		},
		isKept: func(l *layout) bool { return len(l.nodes) == 5 },
	},
	{
		app:      "level",
		replicas: 9,
		spec: func(spec *corev1.PodSpec) {
			spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
				TopologyKey:       corev1.LabelTopologyZone,
				MaxSkew:           1,
				WhenUnsatisfiable: corev1.ScheduleAnyway,
				LabelSelector:     controlplane.AppSelector("level"),
			}}
		},
		isKept: func(l *layout) bool { return largestCount(l.zones) == 9/controlplane.Zones },
	},
	{
		app:      "choosy",
		replicas: 4,
		spec: func(spec *corev1.PodSpec) {
			spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
				PreferredDuringSchedulingIgnoredDuringExecution: onOneOf("node-7", "node-8"),
			}}
		},
		isKept: func(l *layout) bool { return l.nodes["node-7"]+l.nodes["node-8"] == 4 },
	},
	{
		app:      "follower",
		replicas: 1,
		spec: func(spec *corev1.PodSpec) {
			spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{
				PreferredDuringSchedulingIgnoredDuringExecution: onTheNodeOf("load-node-4"),
			}}
		},
		isKept: func(l *layout) bool { return maps.Equal(l.nodes, map[string]int{"node-4": 1}) },
	},
	{
		app:      "intolerant",
		replicas: 6,
		spec:     func(*corev1.PodSpec) {},
		isKept:   func(l *layout) bool { return l.nodes["node-2"] == 0 },
	},
}

// lightestWeight is the weight of each soft rule. Even that outranks packing.
const lightestWeight = 1

func onTheNodeOf(app string) []corev1.WeightedPodAffinityTerm {
	term := corev1.PodAffinityTerm{LabelSelector: controlplane.AppSelector(app), TopologyKey: corev1.LabelHostname}
	return []corev1.WeightedPodAffinityTerm{{Weight: lightestWeight, PodAffinityTerm: term}}
}

func onOneOf(nodes ...string) []corev1.PreferredSchedulingTerm {
	named := corev1.NodeSelectorRequirement{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: nodes}
	term := corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{named}}
	return []corev1.PreferredSchedulingTerm{{Weight: lightestWeight, Preference: term}}
}

func TestAPodsOwnSoftRulesOutrankPacking(t *testing.T) {
	p := controlplane.StartWithControllers(t)
	nodes := p.AddNodes(9)
	for i, cpus := range loadedCPUs {
		addLoad(p, nodes[i], cpus)
	}
	p.Kubectl("", "taint", "node", "node-2", "shunned:PreferNoSchedule")
	server := startAdvising(t, p)

	replicas := 0
	for _, rule := range softRules {
		pod := controlplane.Pod(rule.app, 100, 400)
		rule.spec(&pod.Spec)
		controlplane.Create(p, controlplane.Deployment(pod, rule.replicas))
		replicas += rule.replicas
	}
	apps := layouts(p.AwaitRunning(len(loadedCPUs)+replicas), nodes)
	for _, rule := range softRules {
		if !rule.isKept(apps[rule.app]) {
			t.Errorf("%s is on %v", rule.app, apps[rule.app].nodes)
		}
	}
	// The rules must be kept by the advice, and not by the scheduler overruling it.
	if landed := landedAsAdvised(t, server); landed != replicas {
		t.Errorf("%d of %d pods landed where advised", landed, replicas)
	}
}
