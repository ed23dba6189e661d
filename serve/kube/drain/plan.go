package drain

import (
	"context"
	"fmt"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cost"
	"github.com/berth/berth/serve/advisor"
	"github.com/berth/berth/serve/kube/objects"
)

// Plan answers a request for the snapshot, whose state it makes. Nil options are the zero value.
func (s Snapshot) Plan(
	ctx context.Context, a *advisor.Advisor, request advisor.PlanRequest, options *Options,
) (*advisor.PlanResult, error) {
	if options == nil {
		options = new(Options)
	}
	v, err := s.View(*options, request.Drain...)
	if err != nil {
		return nil, err
	}
	return v.Plan(ctx, a, request)
}

// Plan answers a request for the view, which it leaves as it is.
func (v *View) Plan(ctx context.Context, a *advisor.Advisor, request advisor.PlanRequest) (*advisor.PlanResult, error) {
	request.State = v.state
	result, err := a.Plan(ctx, &request)
	if err != nil {
		return nil, err
	}
	v.freeIdle(result, request.Drain)
	result.Warnings = slices.Concat(v.snapshot.Doubts(), result.Warnings, v.warnings(result))
	return result, nil
}

// freeIdle counts the nodes that have only daemons as freed. Unlike empty hosts elsewhere, they are on.
func (v *View) freeIdle(result *advisor.PlanResult, draining []string) {
	goal := cost.Of(v.state)
	credit := func(name string) {
		perHour := goal.Host(v.state, v.state.Find(name))
		result.Saving += perHour
		result.Bound += perHour
	}
	keep := func(name, why string) {
		result.Kept = append(result.Kept, advisor.Rejection{Host: name, Reason: "the node " + why})
	}
	isOpen := func(name string) bool { return !v.state.Host(v.state.Find(name)).Unschedulable }
	anyOpen := slices.ContainsFunc(result.Kept, func(kept advisor.Rejection) bool { return isOpen(kept.Host) })
	var cordoned []string
	for _, name := range result.Idle {
		switch {
		case v.cordoned(v.snapshot.Node(name)):
			cordoned = append(cordoned, name)
		case v.kept[name] != "":
			keep(name, v.kept[name])
		case !anyOpen && isOpen(name) && !slices.Contains(draining, name):
			anyOpen = true
			keep(name, "would be the last node open")
		default:
			result.Freed = append(result.Freed, name)
			result.WattsSaved += cluster.DefaultPower.Watts(0)
			credit(name)
		}
	}
	// The plan counted the start of an idle node as a cost, but that node was on all along.
	for _, name := range result.Started {
		credit(name)
	}
	result.Idle = cordoned
	slices.Sort(result.Freed)
}

// warnings says what a plan could not provide for.
func (v *View) warnings(result *advisor.PlanResult) (warnings []string) {
	if len(v.homeless) > 0 {
		warnings = append(warnings, fmt.Sprintf("no node has room for %d of the pods that need one, such as %s",
			len(v.homeless), v.homeless[0].QualifiedName()))
	}
	if v.snapshot.guessesJobs() && v.movesJob(result) {
		warnings = append(warnings, "the list has no Jobs, so the plan may move a pod whose Job an eviction would "+
			"fail: add jobs to kubectl get")
	}
	return warnings
}

func (v *View) movesJob(result *advisor.PlanResult) bool {
	ofJobs := map[string]bool{}
	for pod := range objects.All[*objects.Pod](v.snapshot.Inventory, objects.Pods) {
		if isJob(pod) {
			ofJobs[pod.QualifiedName()] = true
		}
	}
	return slices.ContainsFunc(result.Moves, func(m advisor.Move) bool { return ofJobs[m.Task] })
}

// Undrained returns an error if a plan leaves on one of the hosts that it was asked to drain.
func Undrained(result *advisor.PlanResult, drain []string) error {
	for _, kept := range result.Kept {
		if slices.Contains(drain, kept.Host) {
			return fmt.Errorf("%q cannot be drained: %s", kept.Host, kept.Reason)
		}
	}
	return nil
}
