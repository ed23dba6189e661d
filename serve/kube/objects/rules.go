package objects

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/env/cluster"
)

// namespaceScope is the namespaceSelector of one of a template's terms.
type namespaceScope struct {
	// anti says whether the term is in AntiAffinity or in Affinity, and index where.
	anti     bool
	index    int
	selector cluster.Selector
}

// addRules converts all of a pod's spec that says where it may run.
func (t *Template) addRules(pod *corev1.Pod) {
	c, spec := &t.Constraints, &pod.Spec
	affinity := cmp.Or(spec.Affinity, &noAffinity)
	c.Ports = portsOf(spec)
	if a := affinity.PodAntiAffinity; a != nil {
		c.AntiAffinity = t.termsOf(true,
			a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	if t.Controller.Daemon() {
		return // Berth never places a daemon, so only what it asks of other pods matters
	}
	if a := affinity.PodAffinity; a != nil {
		c.Affinity = t.termsOf(false,
			a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	if a := affinity.NodeAffinity; a != nil {
		c.HostAffinity = choiceOf(a.RequiredDuringSchedulingIgnoredDuringExecution)
		for _, term := range a.PreferredDuringSchedulingIgnoredDuringExecution {
			preferred := cluster.PreferredHosts{Selector: nodeTermOf(term.Preference), Weight: weightOf(term.Weight)}
			c.PreferredHosts = append(c.PreferredHosts, preferred)
		}
	}
	c.HostSelector = wanting(spec.NodeSelector)
	for _, from := range spec.Tolerations {
		c.Tolerations = append(c.Tolerations, cluster.Toleration{
			Key:      from.Key,
			Value:    from.Value,
			AnyValue: from.Operator == corev1.TolerationOpExists,
			Effect:   cluster.Effect(from.Effect),
		})
	}
	for i := range spec.TopologySpreadConstraints {
		c.Spread = append(c.Spread, spreadOf(&spec.TopologySpreadConstraints[i], pod.Labels))
	}
}

var noAffinity corev1.Affinity

// weightOf keeps a soft rule's weight in the range that Kubernetes allows. To the core, 0 would mean a hard rule.
func weightOf(weight int32) int { return int(min(max(weight, 1), 100)) }

// termsOf converts the terms of an affinity or an anti-affinity, and notes those that select namespaces.
// The API server has already merged their matchLabelKeys into their selectors.
func (t *Template) termsOf(
	anti bool, hard []corev1.PodAffinityTerm, soft []corev1.WeightedPodAffinityTerm,
) (terms []cluster.Term) {
	add := func(from corev1.PodAffinityTerm, weight int) {
		peers := cluster.Peers{Selector: selectorOf(from.LabelSelector), Namespaces: from.Namespaces}
		if from.NamespaceSelector != nil {
			// Until an Inventory narrows it, the term looks everywhere.
			peers.AnyNamespace = true
			if selector := selectorOf(from.NamespaceSelector); len(selector) > 0 {
				t.scopes = append(t.scopes, namespaceScope{anti: anti, index: len(terms), selector: selector})
			}
		}
		terms = append(terms, cluster.Term{Peers: peers, TopologyKey: from.TopologyKey, Weight: weight})
	}
	for _, term := range hard {
		add(term, 0)
	}
	for _, term := range soft {
		add(term.PodAffinityTerm, weightOf(term.Weight))
	}
	return terms
}

func spreadOf(from *corev1.TopologySpreadConstraint, podLabels map[string]string) cluster.Spread {
	spread := cluster.Spread{
		Selector:           selectorOf(from.LabelSelector),
		TopologyKey:        from.TopologyKey,
		MaxSkew:            int(max(from.MaxSkew, 1)),
		Soft:               from.WhenUnsatisfiable == corev1.ScheduleAnyway,
		IgnoreHostAffinity: is(from.NodeAffinityPolicy, corev1.NodeInclusionPolicyIgnore),
		HonorTaints:        is(from.NodeTaintsPolicy, corev1.NodeInclusionPolicyHonor),
	}
	if from.MinDomains != nil {
		spread.MinDomains = int(*from.MinDomains)
	}
	for _, key := range from.MatchLabelKeys {
		if value, ok := podLabels[key]; ok {
			spread.Selector = append(slices.Clip(spread.Selector), cluster.Require(key, cluster.In, value))
		}
	}
	if len(spread.Selector) == 0 {
		spread.Selector = cluster.Nothing // here, and only here, kube-scheduler counts no pod for an empty selector
	}
	return spread
}

// is reports whether an optional field is set to a value.
func is[T comparable](field *T, value T) bool { return field != nil && *field == value }

// portsOf lists the host ports of a pod's containers and sidecars. Other init containers give theirs back.
func portsOf(spec *corev1.PodSpec) (ports []cluster.Port) {
	add := func(c *corev1.Container) {
		for _, from := range c.Ports {
			protocol := cmp.Or(from.Protocol, corev1.ProtocolTCP)
			port := cluster.Port{Number: int(from.HostPort), Protocol: string(protocol)}
			if from.HostIP != "0.0.0.0" {
				port.Address = from.HostIP
			}
			if port.Number > 0 {
				ports = append(ports, port)
			}
		}
	}
	for i := range spec.InitContainers {
		if is(spec.InitContainers[i].RestartPolicy, corev1.ContainerRestartPolicyAlways) {
			add(&spec.InitContainers[i])
		}
	}
	for i := range spec.Containers {
		add(&spec.Containers[i])
	}
	return ports
}

// softRules returns the constraints without their hard rules.
func softRules(c *cluster.Constraints) *cluster.Constraints {
	hardTerm := func(term cluster.Term) bool { return term.Weight == 0 }
	hardSpread := func(spread cluster.Spread) bool { return !spread.Soft }
	return &cluster.Constraints{
		Namespace:      c.Namespace,
		Labels:         c.Labels,
		Service:        c.Service,
		Floor:          c.Floor,
		Tolerations:    c.Tolerations,
		PreferredHosts: c.PreferredHosts,
		Affinity:       slices.DeleteFunc(slices.Clone(c.Affinity), hardTerm),
		AntiAffinity:   slices.DeleteFunc(slices.Clone(c.AntiAffinity), hardTerm),
		Spread:         slices.DeleteFunc(slices.Clone(c.Spread), hardSpread),
	}
}
