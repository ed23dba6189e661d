package drain

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/kube/objects"
)

// The reasons for which a pod stays that an operator may waive.
const (
	soleReplicas = "sole-replicas"
	kubeSystem   = "kube-system"
	localStorage = "local-storage"
)

// Allowances lists those reasons.
var Allowances = []string{soleReplicas, kubeSystem, localStorage}

// pins knows what it takes to say whether a pod may move.
type pins struct {
	snapshot Snapshot
	allowed  []string
	// replicas counts each controller's pods that are serving.
	replicas map[types.UID]int
	// budgets is by namespace.
	budgets map[string][]budget
}

// budget is a disruption budget, and the one value that all its pods' tasks share.
type budget struct {
	selector cluster.Selector
	shared   *cluster.Budget
}

func newPins(s Snapshot, allowed []string) (*pins, error) {
	for _, allowance := range allowed {
		if !slices.Contains(Allowances, allowance) {
			return nil, fmt.Errorf("--allow %q is not one of %q", allowance, Allowances)
		}
	}
	p := &pins{snapshot: s, allowed: allowed, replicas: map[types.UID]int{}, budgets: map[string][]budget{}}
	for pod := range objects.All[*objects.Pod](s.Inventory, objects.Pods) {
		if pod.Node != "" && !pod.Constraints.Terminating && pod.Ready != corev1.ConditionFalse {
			p.replicas[pod.Controller.UID]++
		}
	}
	for b := range objects.All[*objects.Budget](s.Inventory, objects.Budgets) {
		shared := &cluster.Budget{Name: b.Key(), Moves: b.Allowed}
		p.budgets[b.Namespace] = append(p.budgets[b.Namespace], budget{b.Selector, shared})
	}
	return p, nil
}

// mobility returns what limits the moves of a pod on a node.
func (p *pins) mobility(pod *objects.Pod, node *objects.Node) *cluster.Mobility {
	if node.Kept != "" {
		return &cluster.Mobility{Pin: "is on a node that " + node.Kept}
	}
	mobility := &cluster.Mobility{Pin: p.why(pod)}
	for _, b := range p.budgets[pod.Namespace()] {
		if !b.selector.Matches("", pod.Constraints.Labels) {
			continue
		}
		if mobility.Budget != nil {
			return &cluster.Mobility{Pin: "is under two disruption budgets, so Kubernetes will not evict it"}
		}
		mobility.Budget = b.shared
	}
	return mobility
}

func (p *pins) forbids(allowance string) bool { return !slices.Contains(p.allowed, allowance) }

// why returns the reason for which a pod stays where it is, or "".
func (p *pins) why(pod *objects.Pod) string {
	switch {
	case pod.Protection != "":
		return pod.Protection
	case pod.Constraints.Terminating:
		return "is terminating"
	case pod.Controller.Kind == "":
		return "has no controller to replace it"
	case pod.Namespace() == metav1.NamespaceSystem && p.forbids(kubeSystem):
		return "is in kube-system"
	case pod.LosesFiles && p.forbids(localStorage):
		return "has local storage"
	}
	if tie := p.tie(pod); tie != "" {
		return tie
	}
	if pod.Ready == corev1.ConditionFalse {
		return "is not ready"
	}
	if p.replicas[pod.Controller.UID] < 2 && p.forbids(soleReplicas) {
		return "is the sole replica of its " + pod.Controller.Kind
	}
	return ""
}

// tie returns what keeps Berth from being sure that a pod could run elsewhere, or "".
func (p *pins) tie(pod *objects.Pod) string {
	switch {
	case len(pod.VolumeClaims) > 0 || pod.InlineCSI:
		return "has a persistent volume"
	case len(pod.DeviceClaims) > 0:
		return "has a resource claim"
	case pod.SelectsNamespaces() && p.snapshot.Count(objects.Namespaces) == 0:
		return "has a rule that selects namespaces, and they are not in the list"
	}
	return ""
}
