package objects

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Tie returns what keeps Berth from being sure that a pod's replacement could run on another node, or "". It continues
// the words "the pod". Where a network volume can be reached from is no tie: that is among the task's constraints.
func (inv *Inventory) Tie(p *Pod) string {
	switch {
	case p.InlineVolume:
		return "has an inline volume, and nothing says which nodes can mount it"
	case len(p.DeviceClaims) > 0:
		// An allocated claim says which devices it has, and its template, which Berth does not read, which would do.
		return "has a resource claim"
	case p.SelectsNamespaces() && inv.Count(Namespaces) == 0:
		return "has a rule that selects namespaces, and they are not in the list: add ns to kubectl get"
	}
	for _, key := range p.VolumeClaims {
		if tie := inv.volumeTie(key); tie != "" {
			return tie
		}
	}
	return ""
}

func (inv *Inventory) volumeTie(claimKey string) string {
	const unlisted = "has a persistent volume that is not in the list: add pvc,pv,csinodes to kubectl get"
	claim := find[*volumeClaim](inv, volumeClaims, claimKey)
	if claim == nil {
		return unlisted
	}
	bound := find[*volume](inv, volumes, claim.volume)
	forManyNodes := slices.Contains(claim.modes, corev1.ReadWriteMany) ||
		slices.Contains(claim.modes, corev1.ReadOnlyMany)
	switch {
	case claim.volume == "":
		return "has a volume claim that is not bound"
	case bound == nil:
		return unlisted
	case claim.deleted:
		return "has a volume claim that is being deleted"
	case bound.local:
		return "has a persistent volume on its node's own disk"
	case !forManyNodes && len(inv.dependents[claim.identity]) > 1:
		return "shares a ReadWriteOnce volume with another pod"
	}
	return ""
}
