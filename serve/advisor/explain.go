package advisor

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/serve/advisor/why"
)

// An explanation lists this many hosts of each sort, so that its size does not grow with the fleet.
const (
	maxAlternatives = 5
	maxRejections   = 10
)

// secondOpinions is how many of a request's tasks the heuristic is asked about, for the log alone.
const secondOpinions = 8

// Explanation shows one decision.
type Explanation struct {
	// Why is a sentence or two on why the chosen host won. It is empty if none was chosen.
	Why string
	// Others accounts for every host but the chosen one, if there is one.
	Others []cluster.HostCount
	// Alternatives is the best hosts in order, the chosen one first.
	Alternatives []Alternative
	// Summary counts the hosts that fit, and the others by cause.
	Summary string
	// Rejected is the first few hosts that do not fit.
	Rejected []Rejection
	// Heuristic names the scenario's heuristic. HeuristicHost is what it would have chosen, or empty for no host.
	// Both are empty if it was not asked.
	Heuristic, HeuristicHost string

	// contest is what Why is worked out from. It is nil if the chosen host had no rival.
	contest *why.Contest
}

// Alternative is a feasible host and its score. Only the order of scores has a meaning.
type Alternative struct {
	Host  string
	Score float32
}

// Rejection is a host and the reason why it does not fit, or is not freed.
type Rejection struct{ Host, Reason string }

// explain describes a decision that has just been made, but for Why. Unless the request asked for it, the explanation
// is only for the log. It then looks at no host that was not a candidate, and asks the heuristic only of a few tasks.
func (r *round) explain(ctx context.Context, d *decide.Decision, o decide.Outcome) (*Explanation, error) {
	s, full := d.State, r.request.Explain
	e := new(Explanation)
	if full || o.Index < secondOpinions {
		e.Heuristic = r.set.Heuristic
	}
	if o.Placed() {
		e.Others = r.others(d)
	}
	if full {
		e.Summary = d.Filter.Summary()
		e.Rejected = rejections(d)
	} else {
		e.Summary = strconv.Itoa(len(d.Actions)) + " candidates among " + strconv.Itoa(len(s.Hosts())) + " hosts"
	}
	if !slices.ContainsFunc(d.Actions, places) || len(d.Actions) == 1 && !full {
		if o.Placed() {
			e.HeuristicHost = s.Host(o.Host).ID
			e.Alternatives = []Alternative{{Host: e.HeuristicHost}}
		}
		return e, nil
	}
	if err := r.rank(ctx, d, o, e); err != nil || e.Heuristic == "" {
		return e, err
	}
	action, err := d.Second(ctx, r.advisor.fallback(r.set, wanted{}))
	if err == nil && places(action) {
		e.HeuristicHost = s.Host(action.Host).ID
	}
	return e, err
}

// rank gives an explanation the best hosts, and the contest between the first two.
func (r *round) rank(ctx context.Context, d *decide.Decision, o decide.Outcome, e *Explanation) error {
	scores, err := d.Scores(ctx, r.policy)
	if err != nil {
		return err
	}
	best := bestHosts(d.Actions, scores, maxAlternatives)
	e.Alternatives = make([]Alternative, len(best))
	for place, i := range best {
		e.Alternatives[place] = Alternative{Host: d.State.Host(d.Actions[i].Host).ID, Score: scores[i]}
	}
	if !o.Placed() || len(best) < 2 {
		return nil
	}
	winner, runnerUp := best[0], best[1]
	e.contest = &why.Contest{
		Resources: r.ownResources(d.State),
		Winner:    why.Note(d.State, d.Actions[winner]),
		RunnerUp:  why.Note(d.State, d.Actions[runnerUp]),
		Tied:      scores[winner] == scores[runnerUp],
	}
	if model, ok := decide.As[*decide.Model](r.policy); ok {
		e.contest.Schema = model.Schema()
		rows := d.Encoded()
		if r.shadow != nil { // it may have encoded the decision since, in its own way
			rows = d.Features(model.Schema())
		}
		e.contest.Winner.Row = slices.Clone(rows.Row(winner))
		e.contest.RunnerUp.Row = slices.Clone(rows.Row(runnerUp))
	}
	return nil
}

// ownResources is a copy of the names of the resources, which all the round's explanations share.
func (r *round) ownResources(s *cluster.State) []string {
	if r.resources == nil {
		r.resources = slices.Clone(s.Resources)
		for i := range r.resources {
			r.resources[i] = strings.Clone(r.resources[i])
		}
	}
	return r.resources
}

// others accounts for every host but the one that was chosen.
func (r *round) others(d *decide.Decision) []cluster.HostCount {
	candidates := 0
	for i, a := range d.Actions {
		if places(a) && (i == 0 || a.Host != d.Actions[i-1].Host) {
			candidates++
		}
	}
	dropped := d.Filter.Dropped()
	unlisted := len(d.State.Hosts()) - candidates
	for _, count := range dropped {
		unlisted -= count.Hosts
	}
	all := slices.Concat([]cluster.HostCount{
		{Hosts: candidates - 1, Words: "with a lower or equal score"},
		{Hosts: unlisted, Words: r.set.Unlisted},
	}, dropped)
	return slices.DeleteFunc(all, func(count cluster.HostCount) bool { return count.Hosts == 0 })
}

// worded returns copies of some placements whose explanations have their Why.
func (a *Advisor) worded(by Decider, placements []Placement) []Placement {
	var score why.Scorer
	entry, shadow := a.catalog.Acquire(by.Name)
	defer entry.Release()
	defer shadow.Release()
	if entry != nil && by.Kind == KindONNX && entry.Version == by.Version {
		loaded, err := entry.Model()
		if err == nil && !loaded.Schema.Flat() {
			model, _ := decide.As[*decide.Model](loaded)
			score = model.ScoreRows
		}
	}
	placements = slices.Clone(placements)
	for i, p := range placements {
		if p.Explanation != nil && p.Status == decide.Placed {
			placements[i].Explanation = new(*p.Explanation)
			placements[i].Explanation.Why = p.Explanation.words(p.Host, by, score)
		}
	}
	return placements
}

func (e *Explanation) words(host string, by Decider, score why.Scorer) string {
	switch {
	case e.contest != nil && by.Kind == KindONNX:
		return e.contest.ByModel(score)
	case e.contest != nil:
		return e.contest.ByRule(by.Name)
	case len(e.Others) == 0:
		return fmt.Sprintf("%q is the only host.", host)
	}
	return fmt.Sprintf("%q was the only candidate. Of the others: %s.", host, Counted(e.Others))
}

// Counted writes some counts of hosts in one line.
func Counted(counts []cluster.HostCount) string {
	parts := make([]string, len(counts))
	for i, count := range counts {
		parts[i] = fmt.Sprint(count.Hosts, " ", count.Words)
	}
	return strings.Join(parts, "; ")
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
