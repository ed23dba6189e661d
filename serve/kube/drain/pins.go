package drain

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/berth/berth/serve/kube/objects"
)

// pins knows what it takes to say whether a pod may move. Each of its reasons continues the words "the pod".
type pins struct {
	snapshot Snapshot
	Options
	// families is by controller.
	families map[types.UID]*family
	// budgets is by namespace, in the order of their names.
	budgets map[string][]*objects.Budget
	// kept says why each node is never freed, if it is not. It continues the words "the node".
	kept map[string]string
}

// family sums up the pods of one controller.
type family struct {
	pods, serving int
	// ordinals has the number that ends the name of each pod of a StatefulSet, and whether that pod is serving.
	ordinals map[int]bool
	// stalledAt is the lowest ordinal that is missing or not serving. It is past the last one if all is well.
	stalledAt int
}

func newPins(s Snapshot, options Options) *pins {
	p := &pins{
		snapshot: s,
		Options:  options,
		families: map[types.UID]*family{},
		budgets:  map[string][]*objects.Budget{},
		kept:     map[string]string{},
	}
	for node := range objects.All[*objects.Node](s.Inventory, objects.Nodes) {
		p.kept[node.Key()] = node.Kept
		if node.Kept == "" && p.MinNodeAge > 0 && time.Since(node.Created) < p.MinNodeAge {
			p.kept[node.Key()] = "is younger than " + p.MinNodeAge.String()
		}
	}
	var protected []*objects.Pod
	for pod := range objects.All[*objects.Pod](s.Inventory, objects.Pods) {
		p.count(pod)
		if pod.Controller.Daemon() && pod.Protection() != "" {
			protected = append(protected, pod)
		}
	}
	slices.SortFunc(protected, byKey)
	for _, daemon := range protected {
		p.kept[daemon.Node] = cmp.Or(p.kept[daemon.Node], "has a daemon that "+daemon.Protection())
	}
	for _, f := range p.families {
		for f.ordinals[f.stalledAt] {
			f.stalledAt++
		}
	}
	for _, b := range sorted[*objects.Budget](s, objects.Budgets) {
		p.budgets[b.Namespace] = append(p.budgets[b.Namespace], b)
	}
	return p
}

// count adds a pod to its family. It leaves stalledAt at the family's lowest ordinal.
func (p *pins) count(pod *objects.Pod) {
	f := p.families[pod.Controller.UID]
	if f == nil {
		f = new(family)
		p.families[pod.Controller.UID] = f
	}
	f.pods++
	if p.serves(pod) {
		f.serving++
	}
	ordinal, numbered := ordinalOf(pod)
	if !numbered {
		return
	}
	if f.ordinals == nil {
		f.ordinals = map[int]bool{}
		f.stalledAt = ordinal
	}
	f.ordinals[ordinal] = f.ordinals[ordinal] || p.serves(pod)
	f.stalledAt = min(f.stalledAt, ordinal)
}

// serves reports whether a pod is ready, and not about to go.
func (p *pins) serves(pod *objects.Pod) bool {
	node := p.snapshot.Node(pod.Node)
	leaving := pod.Constraints.Terminating || node != nil && node.Leaving()
	return pod.Node != "" && !pod.Unready() && !leaving
}

// ordinalOf returns the number of a StatefulSet's pod.
func ordinalOf(pod *objects.Pod) (ordinal int, numbered bool) {
	if pod.Controller.Kind != "StatefulSet" {
		return 0, false
	}
	ordinal, err := strconv.Atoi(pod.Name[strings.LastIndex(pod.Name, "-")+1:])
	return ordinal, err == nil
}

// why returns the reason for which a pod on a node stays there, or "". A reason that no allowance lifts comes first.
func (p *pins) why(pod *objects.Pod) string {
	if firm := p.firmReason(pod); firm != "" {
		return firm
	}
	if waivable := p.waivableReasons(pod); len(waivable) > 0 {
		return waivable[0].reason
	}
	return ""
}

// firmReason returns the first reason for which a pod stays whatever is allowed, or "".
func (p *pins) firmReason(pod *objects.Pod) string {
	switch {
	case p.kept[pod.Node] != "":
		return "is on a node that " + p.kept[pod.Node]
	case pod.Protection() != "":
		return pod.Protection()
	case pod.Constraints.Terminating:
		return "is terminating"
	case pod.Controller.Kind == "":
		return "has no controller to replace it"
	case pod.IgnoresCordon:
		return "tolerates a cordon, so its replacement could come back to the same node"
	}
	return cmp.Or(p.Pins[pod.UID], p.jobReason(pod), p.snapshot.Tie(pod), p.budgetReason(pod), p.orderReason(pod))
}

// waivable is a reason for which a pod stays, and the allowance that lifts it.
type waivable struct{ allowance, reason string }

// waivableReasons returns the reasons for which a pod stays until more is allowed.
func (p *pins) waivableReasons(pod *objects.Pod) (reasons []waivable) {
	add := func(allowance, reason string) {
		if !slices.Contains(p.Allow, allowance) {
			reasons = append(reasons, waivable{allowance, reason})
		}
	}
	if pod.Namespace() == metav1.NamespaceSystem {
		add(kubeSystem, "is in kube-system")
	} else if pod.Critical {
		add(kubeSystem, "has a system-critical priority")
	}
	if !isJob(pod) && !isReplica(pod) {
		add(otherControllers, "belongs to a "+pod.Controller.Kind+", which may not replace it")
	}
	runsOnce := isJob(pod) || pod.RunsOnce
	if runsOnce {
		add(jobs, "is a job, and would lose its work")
	}
	if pod.LosesFiles {
		add(localStorage, "has local storage")
	}
	if p.othersServing(pod) == 0 && !runsOnce && !p.Surges(pod) {
		add(soleReplicas, "is the sole replica of its "+pod.Controller.Kind)
	}
	return reasons
}

func (p *pins) othersServing(pod *objects.Pod) int {
	if p.serves(pod) {
		return p.families[pod.Controller.UID].serving - 1
	}
	return p.families[pod.Controller.UID].serving
}

// Surges reports whether a pod moves by a rollout of its Deployment, and not by an eviction. One that has a claim does
// not, since two pods could not hold that at once.
func (p *pins) Surges(pod *objects.Pod) bool {
	hasClaims := len(pod.VolumeClaims)+len(pod.DeviceClaims) > 0
	canSurge := p.Surging[pod.Workload] && pod.Controller.Kind == "ReplicaSet"
	return canSurge && p.serves(pod) && p.othersServing(pod) == 0 && !hasClaims
}

func isJob(pod *objects.Pod) bool { return pod.Controller.Kind == "Job" && !pod.Controller.Custom }

// isReplica reports whether a pod has one of the controllers that are sure to replace it.
func isReplica(pod *objects.Pod) bool {
	return replacedAtOnce(pod) || pod.Controller.Kind == "StatefulSet" && !pod.Controller.Custom
}

// replacedAtOnce reports whether a pod's controller makes a new pod without waiting for the old one to go.
func replacedAtOnce(pod *objects.Pod) bool {
	kind := pod.Controller.Kind
	return (kind == "ReplicaSet" || kind == "ReplicationController") && !pod.Controller.Custom
}

// jobReason says how an eviction could fail a pod's Job, or returns "".
func (p *pins) jobReason(pod *objects.Pod) string {
	if !isJob(pod) {
		return ""
	}
	job := p.snapshot.Job(pod.Controller.UID)
	switch {
	case job == nil && p.snapshot.guessesJobs():
		return ""
	case job == nil:
		return "belongs to a Job that Berth cannot see, and that an eviction might fail"
	case job.Fatal:
		return "belongs to a Job whose pod failure policy ends it at an eviction"
	case job.HasDeadline:
		return "belongs to a Job that has a deadline"
	// A plan may move every pod of the Job, and each eviction is a failure.
	case job.Retries < p.families[pod.Controller.UID].pods, job.RetriesPerIndex <= pod.IndexFailures:
		return "belongs to a Job with too few retries left to survive evictions"
	}
	return ""
}

// budgetsOf returns the disruption budgets that cover a pod.
func (p *pins) budgetsOf(pod *objects.Pod) (covering []*objects.Budget) {
	for _, b := range p.budgets[pod.Namespace()] {
		if b.Selector.Matches("", pod.Constraints.Labels) {
			covering = append(covering, b)
		}
	}
	return covering
}

// budgetReason says why a pod's health or its disruption budget rules out an eviction, or returns "". A budget that
// allows one eviction allows any number in turn, since it refills as each replacement becomes ready.
func (p *pins) budgetReason(pod *objects.Pod) string {
	budgets := p.budgetsOf(pod)
	switch {
	case p.Surges(pod):
		return ""
	case len(budgets) > 1:
		return "is under two disruption budgets, so Kubernetes will not evict it"
	case pod.Unready() && (len(budgets) == 0 || !budgets[0].ReleasesUnready):
		return "is not ready"
	case pod.Unready(), len(budgets) == 0:
		return ""
	}
	b := budgets[0]
	if b.Never {
		return "is under the disruption budget " + b.Key() + ", which never allows an eviction"
	}
	if b.Allowed <= 0 && !slices.Contains(p.Spent, b.Key()) {
		return "is under the disruption budget " + b.Key() + ", which allows no eviction now"
	}
	return ""
}

// orderReason says why a StatefulSet would not replace a pod, or returns "". Only the StatefulSet itself, which Berth
// does not read, says whether it keeps to the order of its pods. By default it does.
func (p *pins) orderReason(pod *objects.Pod) string {
	ordinal, numbered := ordinalOf(pod)
	if numbered && p.families[pod.Controller.UID].stalledAt < ordinal {
		return "would not be replaced until an earlier pod of its StatefulSet is ready"
	}
	return ""
}
