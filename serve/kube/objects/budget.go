package objects

import (
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/berth/berth/env/cluster"
)

// Budget is the summary of a disruption budget. Its key is its namespace and name.
type Budget struct {
	identity
	Namespace string
	Selector  cluster.Selector
	// Allowed is how many of its pods may be evicted now.
	Allowed int
	// Never is true if it allows no eviction even when all its pods are ready.
	Never bool
	// ReleasesUnready is true if a pod that is not ready may always be evicted.
	ReleasesUnready bool
}

func summariseBudget(from *policyv1.PodDisruptionBudget) *Budget {
	spec, status := &from.Spec, &from.Status
	b := &Budget{
		identity:        identity{Budgets, qualified(from.Namespace, from.Name)},
		Namespace:       from.Namespace,
		Selector:        selectorOf(spec.Selector),
		ReleasesUnready: is(spec.UnhealthyPodEvictionPolicy, policyv1.AlwaysAllow),
	}
	// A budget whose status is out of date allows nothing, as in Kubernetes.
	if status.ObservedGeneration >= from.Generation {
		b.Allowed = int(status.DisruptionsAllowed)
	}
	needsAll := status.ExpectedPods > 0 && status.DesiredHealthy >= status.ExpectedPods
	noneDown := is(spec.MaxUnavailable, intstr.FromInt32(0)) || is(spec.MaxUnavailable, intstr.FromString("0%"))
	allUp := is(spec.MinAvailable, intstr.FromString("100%"))
	b.Never = noneDown || allUp || needsAll && b.Allowed <= 0
	return b
}
