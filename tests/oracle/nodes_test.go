package oracle

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The keys of taints. A node's dedicated taint has a team for its value.
const (
	dedicated = "dedicated"
	failing   = "failing"
)

var taintKinds = []kind{
	{name: "cordons", only: tolerates(corev1.TaintNodeUnschedulable, corev1.TaintEffectNoSchedule)},
	{name: "NoSchedule taints", only: tolerates(dedicated, corev1.TaintEffectNoSchedule)},
	{name: "NoExecute taints", only: tolerates(failing, corev1.TaintEffectNoExecute)},
	{name: "a toleration of every effect", only: tolerates(dedicated, "")},
	{name: "a toleration of every key", only: tolerates("", corev1.TaintEffectNoExecute)},
	{name: "a toleration of everything", only: tolerates("", "")},
	{name: "a toleration of one value", only: func(c *cluster, pod *corev1.Pod) {
		operator := pick(c, corev1.TolerationOpEqual, "")
		pod.Spec.Tolerations = []corev1.Toleration{{Key: dedicated, Operator: operator, Value: pick(c, teams...)}}
	}},
}

func (c *cluster) addTaints(node *corev1.Node) {
	taint := func(key, value string, effect corev1.TaintEffect) {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Value: value, Effect: effect})
	}
	if c.oneIn(12) {
		node.Spec.Unschedulable = true
		if c.oneIn(2) { // a controller adds this a moment after the cordon
			taint(corev1.TaintNodeUnschedulable, "", corev1.TaintEffectNoSchedule)
		}
	}
	if c.oneIn(8) {
		taint(dedicated, pick(c, teams...), corev1.TaintEffectNoSchedule)
	}
	if c.oneIn(12) {
		taint(pick(c, failing, failing, dedicated), "", corev1.TaintEffectNoExecute)
	}
	if c.oneIn(6) {
		taint("shunned", "", corev1.TaintEffectPreferNoSchedule)
	}
}

// tolerates tolerates any value. An empty key or effect stands for all.
func tolerates(key string, effect corev1.TaintEffect) trait {
	return func(_ *cluster, pod *corev1.Pod) {
		toleration := corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: effect}
		pod.Spec.Tolerations = append(pod.Spec.Tolerations, toleration)
	}
}

var nodeKinds = []kind{
	{name: "nodeSelector", only: selectsADisk},
	{name: "node affinity In", only: needsLabel(corev1.NodeSelectorOpIn)},
	{name: "node affinity NotIn", only: needsLabel(corev1.NodeSelectorOpNotIn)},
	{name: "node affinity Exists", only: needsLabel(corev1.NodeSelectorOpExists)},
	{name: "node affinity DoesNotExist", only: needsLabel(corev1.NodeSelectorOpDoesNotExist)},
	{name: "node affinity Gt", only: needsLabel(corev1.NodeSelectorOpGt)},
	{name: "node affinity Lt", only: needsLabel(corev1.NodeSelectorOpLt)},
	{name: "matchFields In", only: needsName(corev1.NodeSelectorOpIn)},
	{name: "matchFields NotIn", only: needsName(corev1.NodeSelectorOpNotIn)},
	{name: "an empty node term", only: func(_ *cluster, pod *corev1.Pod) {
		addNodeTerm(pod, corev1.NodeSelectorTerm{})
	}},
	{name: "a second node term", both: needsLabel(corev1.NodeSelectorOpIn), only: needsLabel(corev1.NodeSelectorOpGt)},
	{name: "nodeSelector with node affinity", both: needsLabel(corev1.NodeSelectorOpLt), only: selectsADisk},
	{name: "a second expression", both: needsLabel(corev1.NodeSelectorOpNotIn), only: narrowsFirstTerm},
}

func narrowsFirstTerm(c *cluster, pod *corev1.Pod) {
	term := &pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0]
	term.MatchExpressions = append(term.MatchExpressions, c.nodeExpression(corev1.NodeSelectorOpGt))
}

func selectNodes(pod *corev1.Pod, key, value string) {
	if pod.Spec.NodeSelector == nil {
		pod.Spec.NodeSelector = map[string]string{}
	}
	pod.Spec.NodeSelector[key] = value
}

func selectsADisk(c *cluster, pod *corev1.Pod) { selectNodes(pod, diskLabel, pick(c, disks...)) }

func (c *cluster) nodeExpression(operator corev1.NodeSelectorOperator) corev1.NodeSelectorRequirement {
	expression := corev1.NodeSelectorRequirement{Key: diskLabel, Operator: operator}
	switch operator {
	case corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn:
		expression.Values = []string{pick(c, disks...), pick(c, disks...)}
	case corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt:
		expression.Key = generationLabel
		expression.Values = []string{strconv.Itoa(c.IntN(generations))}
	}
	return expression
}

func needsLabel(operator corev1.NodeSelectorOperator) trait {
	return func(c *cluster, pod *corev1.Pod) {
		expressions := []corev1.NodeSelectorRequirement{c.nodeExpression(operator)}
		addNodeTerm(pod, corev1.NodeSelectorTerm{MatchExpressions: expressions})
	}
}

func needsName(operator corev1.NodeSelectorOperator) trait {
	return func(c *cluster, pod *corev1.Pod) { addNodeTerm(pod, nameTerm(operator, pick(c, c.nodes...))) }
}

func nameTerm(operator corev1.NodeSelectorOperator, node *corev1.Node) corev1.NodeSelectorTerm {
	field := corev1.NodeSelectorRequirement{
		Key:      metav1.ObjectNameField,
		Operator: operator,
		Values:   []string{node.Name},
	}
	return corev1.NodeSelectorTerm{MatchFields: []corev1.NodeSelectorRequirement{field}}
}

// addNodeTerm adds a term to a pod's required node affinity. A node must meet one of the terms.
func addNodeTerm(pod *corev1.Pod, term corev1.NodeSelectorTerm) {
	affinity := affinityOf(pod)
	if affinity.NodeAffinity == nil {
		affinity.NodeAffinity = &corev1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{},
		}
	}
	required := affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	required.NodeSelectorTerms = append(required.NodeSelectorTerms, term)
}

func affinityOf(pod *corev1.Pod) *corev1.Affinity {
	if pod.Spec.Affinity == nil {
		pod.Spec.Affinity = &corev1.Affinity{}
	}
	return pod.Spec.Affinity
}
