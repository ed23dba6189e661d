package advisor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
)

// An explanation lists this many hosts of each sort, so that its size does not grow with the fleet.
const (
	maxAlternatives = 5
	maxRejections   = 10
)

// explain describes a decision that has just been made, before the state changes. Unless it is to be
// full, it looks at no host that was not a candidate, and so is cheap enough for every request.
func (a *Advisor) explain(ctx context.Context, placer *decide.Placer, d *decide.Decision, o decide.Outcome, full bool) (*api.Explanation, error) {
	s := d.State
	e := &api.Explanation{Alternatives: make([]api.Alternative, 0, maxAlternatives+1), Rejected: []api.Rejection{}, Heuristic: api.Choice{Name: placer.Rules.Heuristic}}
	if full {
		e.Summary = s.WhyNowhere(o.Task)
	} else {
		e.Summary = fmt.Sprintf("%d candidates among %d hosts", len(d.Actions), len(s.Hosts))
	}
	for host := 0; full && host < len(s.Hosts) && len(e.Rejected) < maxRejections; host++ {
		if why := s.Why(o.Task, host); why != "" {
			e.Rejected = append(e.Rejected, api.Rejection{Host: strings.Clone(s.Hosts[host].ID), Reason: why})
		}
	}
	if len(d.Actions) == 0 || len(d.Actions) == 1 && !full {
		if e.Heuristic.Host = hostID(s, o); o.Status == decide.Placed {
			e.Alternatives = append(e.Alternatives, api.Alternative{Host: *e.Heuristic.Host})
		}
		return e, nil
	}
	scores, err := d.Scores(ctx, placer.Policy)
	if err != nil {
		return nil, err
	}
	for i, score := range scores {
		at := len(e.Alternatives)
		for at > 0 && score > e.Alternatives[at-1].Score {
			at--
		}
		if at < maxAlternatives && d.Actions[i].Kind == cluster.Place && !outdone(d, scores, i) {
			e.Alternatives = slices.Insert(e.Alternatives, at, api.Alternative{Host: s.Hosts[d.Actions[i].Host].ID, Score: score})
			e.Alternatives = e.Alternatives[:min(len(e.Alternatives), maxAlternatives)]
		}
	}
	for i := range e.Alternatives {
		e.Alternatives[i].Host = strings.Clone(e.Alternatives[i].Host)
	}
	action, err := d.Second(ctx, a.heuristic(placer.Rules))
	if err == nil && action.Kind == cluster.Place {
		e.Heuristic.Host = new(strings.Clone(s.Hosts[action.Host].ID))
	}
	return e, err
}

// outdone reports whether another card of the same host is the better choice.
func outdone(d *decide.Decision, scores []float32, i int) bool {
	first, end := i, i
	for first > 0 && d.Actions[first-1].Host == d.Actions[i].Host {
		first--
	}
	for end < len(scores) && d.Actions[end].Host == d.Actions[i].Host && d.Actions[end].Kind == cluster.Place {
		end++
	}
	return first+decide.Best(scores[first:end]) != i
}
