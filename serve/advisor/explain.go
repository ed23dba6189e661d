package advisor

import (
	"context"
	"fmt"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
)

// An explanation lists this many hosts of each sort, so that its size does not grow with the fleet.
const (
	maxAlternatives = 5
	maxRejections   = 10
)

// Explanation shows one decision.
type Explanation struct {
	// Alternatives is the best hosts in order, the chosen one first.
	Alternatives []Alternative
	// Summary counts the hosts that fit, and the others by cause.
	Summary string
	// Rejected is the first few hosts that do not fit.
	Rejected []Rejection
	// Heuristic names the scenario's heuristic. HeuristicHost is what it would have chosen, or empty for no host.
	Heuristic, HeuristicHost string
}

// Alternative is a feasible host and its score. Only the order of scores has a meaning.
type Alternative struct {
	Host  string
	Score float32
}

// Rejection is a host and the reason why it does not fit, or is not freed.
type Rejection struct{ Host, Reason string }

// explain describes a decision that has just been made. Unless the request asked for it, the explanation is only
// for the log, and looks at no host that was not a candidate.
func (r *round) explain(ctx context.Context, d *decide.Decision, o decide.Outcome) (*Explanation, error) {
	s, full := d.State, r.request.Explain
	e := &Explanation{Heuristic: r.set.Heuristic}
	if full {
		e.Summary = d.Filter.Summary()
		e.Rejected = rejections(d)
	} else {
		e.Summary = fmt.Sprintf("%d candidates among %d hosts", len(d.Actions), len(s.Hosts()))
	}
	if !slices.ContainsFunc(d.Actions, places) || len(d.Actions) == 1 && !full {
		if o.Placed() {
			e.HeuristicHost = s.Host(o.Host).ID
			e.Alternatives = []Alternative{{Host: e.HeuristicHost}}
		}
		return e, nil
	}
	scores, err := d.Scores(ctx, r.policy)
	if err != nil {
		return nil, err
	}
	for _, i := range bestHosts(d.Actions, scores, maxAlternatives) {
		e.Alternatives = append(e.Alternatives, Alternative{Host: s.Host(d.Actions[i].Host).ID, Score: scores[i]})
	}
	action, err := d.Second(ctx, r.advisor.fallback(r.set, wanted{}))
	if err == nil && places(action) {
		e.HeuristicHost = s.Host(action.Host).ID
	}
	return e, err
}

func places(a cluster.Action) bool { return a.Verb == cluster.Place }

func rejections(d *decide.Decision) (rejected []Rejection) {
	for _, h := range d.State.Hosts() {
		if len(rejected) == maxRejections {
			break
		}
		if why := d.Filter.Why(h); why != "" {
			rejected = append(rejected, Rejection{Host: d.State.Host(h).ID, Reason: why})
		}
	}
	return rejected
}

// bestHosts returns the indexes of the n actions that score highest, the best first and the earliest of equals.
// Each is for another host.
func bestHosts(actions []cluster.Action, scores []float32, n int) []int {
	best := make([]int, 0, n+1)
	for i, score := range scores {
		at := len(best)
		for at > 0 && score > scores[best[at-1]] {
			at--
		}
		if at < n && places(actions[i]) && !outdone(actions, scores, i) {
			best = slices.Insert(best, at, i)
			best = best[:min(len(best), n)]
		}
	}
	return best
}

// outdone reports whether another card of the same host is the better choice. A host's actions are next to each other.
func outdone(actions []cluster.Action, scores []float32, i int) bool {
	first, end := i, i
	for first > 0 && actions[first-1].Host == actions[i].Host {
		first--
	}
	for end < len(scores) && actions[end].Host == actions[i].Host && places(actions[end]) {
		end++
	}
	return first+decide.Best(scores[first:end]) != i
}
