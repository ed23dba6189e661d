package oracle

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/tests/controlplane"
)

type spread = corev1.TopologySpreadConstraint

var (
	overNodes = all((*cluster).label, spreadsOver(corev1.LabelHostname))
	overZones = all((*cluster).label, spreadsOver(corev1.LabelTopologyZone))
	// allOverZones counts the pods of every app, so that no zone is empty.
	allOverZones = all(overZones, changeSpread(func(c *cluster, s *spread) {
		s.LabelSelector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: controlplane.AppLabel, Operator: metav1.LabelSelectorOpExists},
		}}
		s.MaxSkew = int32(c.between(1, 2))
	}))
)

var spreadKinds = []kind{
	{name: "spread over nodes", both: (*cluster).label, only: spreadsOver(corev1.LabelHostname)},
	{name: "spread over zones", both: (*cluster).label, only: spreadsOver(corev1.LabelTopologyZone)},
	{name: "a second spread", both: overZones, only: spreadsOver(corev1.LabelHostname)},
	{name: "spread by a key that nodes lack", both: overZones, only: spreadsOver(rackLabel)},
	{name: "spread of another app's pods", both: overNodes, only: joins(newApp)},
	{name: "maxSkew", both: overZones, only: changeSpread(func(c *cluster, s *spread) {
		s.MaxSkew = int32(c.between(2, 3))
	})},
	{name: "minDomains", both: allOverZones, only: changeSpread(func(c *cluster, s *spread) {
		s.MinDomains = new(int32(c.between(controlplane.Zones, controlplane.Zones+1)))
	})},
	{name: "nodeAffinityPolicy", both: all(allOverZones, selectsADisk), only: changeSpread(func(_ *cluster, s *spread) {
		s.NodeAffinityPolicy = new(corev1.NodeInclusionPolicyIgnore)
	})},
	{name: "nodeTaintsPolicy", both: allOverZones, only: changeSpread(func(_ *cluster, s *spread) {
		s.NodeTaintsPolicy = new(corev1.NodeInclusionPolicyHonor)
	})},
	{name: "spread with matchLabelKeys", both: overNodes, only: changeSpread(func(_ *cluster, s *spread) {
		s.MatchLabelKeys = []string{versionLabel}
	})},
	{name: "spread with no selector", both: overZones, only: changeSpread(func(c *cluster, s *spread) {
		s.LabelSelector = pick(c, nil, &metav1.LabelSelector{})
	})},
	{name: "ScheduleAnyway", both: overNodes, only: changeSpread(func(_ *cluster, s *spread) {
		s.WhenUnsatisfiable = corev1.ScheduleAnyway
	})},
	// Terminating pods are not counted, so the probe may join them.
	{name: "spread of terminating pods", both: overNodes, only: all(
		joins(leavingApp),
		changeSpread(func(_ *cluster, s *spread) { s.LabelSelector = controlplane.AppSelector(leavingApp) }),
	)},
}

// spreadsOver keeps the pods of a pod's own app level over the values of a node label.
func spreadsOver(key string) trait {
	return func(_ *cluster, pod *corev1.Pod) {
		pod.Spec.TopologySpreadConstraints = append(pod.Spec.TopologySpreadConstraints, spread{
			TopologyKey:       key,
			MaxSkew:           1,
			WhenUnsatisfiable: corev1.DoNotSchedule,
			LabelSelector:     controlplane.AppSelector(pod.Labels[controlplane.AppLabel]),
		})
	}
}

func changeSpread(change func(*cluster, *spread)) trait {
	return func(c *cluster, pod *corev1.Pod) { change(c, &pod.Spec.TopologySpreadConstraints[0]) }
}
