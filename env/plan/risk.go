package plan

import (
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
)

// risk says which steps are likely to overload a host. It is a question apart from how the steps rank.
type risk interface {
	// applies reports whether any step can be risky.
	applies() bool
	// risky judges one action of a decision. For Keep, it is whether the host would be overloaded.
	risky(decision *decide.Decision, action int) bool
}

// riskFor returns the policy's judgement if any task has a history of use, since without one nothing can be foreseen.
func riskFor(d *draft) risk {
	for _, t := range d.Arrivals {
		if len(t.Samples()) > 0 {
			return policyRisk{d}
		}
	}
	for _, h := range d.state.Hosts() {
		if d.state.Profiled(h) {
			return policyRisk{d}
		}
	}
	return noRisk{}
}

type noRisk struct{}

func (noRisk) applies() bool                    { return false }
func (noRisk) risky(*decide.Decision, int) bool { return false }

// policyRisk reads the judgement out of a policy's scores. The heuristics of the scenario consolidate, and its
// version 1 models, give a negative score to a step that they find risky.
type policyRisk struct{ draft *draft }

func (policyRisk) applies() bool { return true }

func (p policyRisk) risky(decision *decide.Decision, action int) bool {
	scores := p.draft.scores(decision)
	return scores == nil || scores[action] < 0
}

// atRisk reports whether a host is likely to be overloaded, with t added if that is not nil.
func (g *greedy) atRisk(h cluster.HostIndex, t *cluster.Task) bool {
	if !g.risk.applies() {
		return false
	}
	g.newDecision(&g.check).Offer(cluster.Keep, t, h)
	return g.risk.risky(&g.check, 0)
}
