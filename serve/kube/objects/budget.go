package objects

import (
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// DisruptionBudget is a Budget with what it would allow at other times than now.
type DisruptionBudget struct {
	*Budget
	// Never is true if it allows no eviction even when all its pods are ready.
	Never bool
	// ReleasesUnready is true if a pod that is not ready may always be evicted.
	ReleasesUnready bool
}

func summariseDisruptionBudget(from *policyv1.PodDisruptionBudget) *DisruptionBudget {
	spec, status := &from.Spec, &from.Status
	b := &DisruptionBudget{
		Budget:          summariseBudget(from),
		ReleasesUnready: is(spec.UnhealthyPodEvictionPolicy, policyv1.AlwaysAllow),
	}
	needsAll := status.ExpectedPods > 0 && status.DesiredHealthy >= status.ExpectedPods
	noneDown := is(spec.MaxUnavailable, intstr.FromInt32(0)) || is(spec.MaxUnavailable, intstr.FromString("0%"))
	allUp := is(spec.MinAvailable, intstr.FromString("100%"))
	b.Never = noneDown || allUp || needsAll && b.Allowed <= 0
	return b
}
