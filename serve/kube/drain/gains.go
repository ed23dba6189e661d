package drain

import (
	"context"
	"slices"

	"github.com/berth/berth/serve/advisor"
	"github.com/berth/berth/serve/kube/objects"
)

// Gain is what a plan would achieve with further allowances, beyond what it does without them.
type Gain struct {
	Allow  []string
	Nodes  int
	Saving float64
}

// Gains plans again with each further allowance that keeps some pod in place. If there are several, the last Gain is
// for all of them at once, since a node may be kept for more than one reason. base is the plan without them.
func (s Snapshot) Gains(
	ctx context.Context, a *advisor.Advisor, request advisor.PlanRequest, options Options, base *advisor.PlanResult,
) ([]Gain, error) {
	var gains []Gain
	binding := newPins(s, options).binding()
	for _, allowance := range binding {
		gains = append(gains, Gain{Allow: []string{allowance}})
	}
	if len(binding) > 1 {
		gains = append(gains, Gain{Allow: binding})
	}
	for i := range gains {
		wider := options
		wider.Allow = slices.Concat(options.Allow, gains[i].Allow)
		result, err := s.Plan(ctx, a, request, &wider)
		if err != nil {
			return nil, err
		}
		// A search may do worse with more freedom, but the base plan is still open to it.
		if result.Saving > base.Saving {
			gains[i].Nodes = len(result.Freed) - len(base.Freed)
			gains[i].Saving = result.Saving - base.Saving
		}
	}
	return gains, nil
}

// binding returns the allowances for want of which some pod stays, in the order of Allowances.
func (p *pins) binding() []string {
	wanted := map[string]bool{}
	for pod := range objects.All[*objects.Pod](p.snapshot.Inventory, objects.Pods) {
		if pod.Node == "" || pod.Controller.Daemon() || p.firmReason(pod) != "" {
			continue
		}
		for _, w := range p.waivableReasons(pod) {
			wanted[w.allowance] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(Allowances), func(allowance string) bool { return !wanted[allowance] })
}
