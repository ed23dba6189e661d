package advisor

import (
	"context"
	"slices"

	"github.com/berth/berth/api"
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
)

// An explanation lists this many hosts of each sort, so that its size does not grow with the fleet.
const (
	maxAlternatives = 5
	maxRejections   = 10
)

// explain describes a decision that has just been made, before the state changes.
func (a *Advisor) explain(ctx context.Context, placer *decide.Placer, d *decide.Decision, o decide.Outcome) (*api.Explanation, error) {
	s := d.State
	e := &api.Explanation{Summary: s.WhyNowhere(o.Task), Alternatives: []api.Alternative{}, Rejected: []api.Rejection{}}
	scores, err := d.Scores(ctx, placer.Policy)
	if err != nil {
		return nil, err
	}
	for i, score := range scores {
		at := len(e.Alternatives)
		for at > 0 && score > e.Alternatives[at-1].Score {
			at--
		}
		if at < maxAlternatives && d.Actions[i].Kind == cluster.Place {
			e.Alternatives = slices.Insert(e.Alternatives, at, api.Alternative{Host: s.Hosts[d.Actions[i].Host].ID, Score: score})
			e.Alternatives = e.Alternatives[:min(len(e.Alternatives), maxAlternatives)]
		}
	}
	for host := 0; host < len(s.Hosts) && len(e.Rejected) < maxRejections; host++ {
		if why := s.Why(o.Task, host); why != "" {
			e.Rejected = append(e.Rejected, api.Rejection{Host: s.Hosts[host].ID, Reason: why})
		}
	}
	second := placers.Get().(*decide.Placer)
	defer placers.Put(second)
	second.Rules, second.Policy, second.Watch = placer.Rules, a.heuristic(placer.Rules), nil
	choice, err := second.Choose(ctx, s, o.Task)
	e.Heuristic = api.Choice{Name: placer.Rules.Heuristic, Host: hostID(s, choice)}
	return e, err
}
