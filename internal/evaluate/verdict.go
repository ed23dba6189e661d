package evaluate

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/berth/berth/internal/output"
)

// faults are the metrics that count work left undone or done badly. They qualify every verdict,
// since a policy that rejects jobs needs fewer hosts for the rest.
var faults = []string{"rejections", "stranded_percent", "refusals", "missed_deadlines", "kills", "unfinished_tasks", "unplaced_tasks", "overloaded_time_percent"}

// goal is the metric that a scenario is about: its first. Less is better.
func (c *Comparison) goal() string { return c.Names[0] }

func words(metric string) string { return strings.ReplaceAll(metric, "_", " ") }

// BestHeuristic is the baseline, other than one policy, with the lowest goal among those that leave no
// more undone than the one of lowest cost. It is nil if there is none.
func (c *Comparison) BestHeuristic(but string) *Result {
	rivals := slices.DeleteFunc(slices.Clone(c.Results), func(r Result) bool { return r.Version != "" || r.Policy == but })
	if len(rivals) == 0 {
		return nil
	}
	cheapest := slices.MinFunc(rivals, func(a, b Result) int { return cmp.Compare(a.Cost(), b.Cost()) })
	if i := slices.IndexFunc(c.Names, func(name string) bool { return slices.Contains(faults, name) }); i >= 0 {
		rivals = slices.DeleteFunc(rivals, func(r Result) bool { return r.Metrics[c.Names[i]] > cheapest.Metrics[c.Names[i]] })
	}
	return new(slices.MinFunc(rivals, func(a, b Result) int { return cmp.Compare(a.Metrics[c.goal()], b.Metrics[c.goal()]) }))
}

// Cost is the mean of what training lowers.
func (r *Result) Cost() (mean float64) {
	for _, p := range r.plays {
		mean += p.Cost / float64(len(r.plays))
	}
	return mean
}

// Judge says in plain words how one policy does against another, which plays a role.
func (c *Comparison) Judge(ours, theirs *Result, role string) string {
	goal := c.goal()
	d, base := ours.Less(theirs, goal, c.replay), theirs.Metrics[goal]
	var gains, losses, others []string
	for _, name := range c.Names {
		a, b := ours.Metrics[name], theirs.Metrics[name]
		if !slices.Contains(faults, name) || output.Number(a) == output.Number(b) {
			continue
		}
		others = append(others, fmt.Sprintf("%s %s against %s", words(name), output.Number(a), output.Number(b)))
		if a < b {
			gains = append(gains, words(name))
		} else {
			losses = append(losses, words(name))
		}
	}
	verb, turn := "is level with", ""
	switch clear := d.Interval == nil || d.Interval[0]*d.Interval[1] > 0; {
	case d.Mean < 0 && clear:
		verb = "beats"
	case d.Mean > 0 && clear:
		verb = "loses to"
	}
	if verb != "loses to" && losses != nil {
		turn = ", but is worse in " + strings.Join(losses, " and ")
	} else if verb != "beats" && gains != nil {
		turn = ", but is better in " + strings.Join(gains, " and ")
	}
	text := fmt.Sprintf("%s %s %s (%s) in %s%s: %s against %s, %s.", ours.Policy, verb, role, theirs.Policy, words(goal), turn,
		output.Number(ours.Metrics[goal]), output.Number(base), d.Text(math.Abs(base)))
	if others != nil {
		text += " It has " + strings.Join(others, ", and ") + "."
	}
	return text
}

// subject is the policy that a report is about: the first model, or else the first policy.
func (c *Comparison) subject() *Result {
	return &c.Results[max(0, slices.IndexFunc(c.Results, func(r Result) bool { return r.Version != "" }))]
}

// Verdict judges the subject against the user's present policy and against the best free heuristic.
func (c *Comparison) Verdict(present string) (sentences []string) {
	ours := c.subject()
	if theirs := c.Find(present); theirs != nil && theirs != ours {
		sentences = append(sentences, c.Judge(ours, theirs, "your present policy"))
	}
	if best := c.BestHeuristic(ours.Policy); best != nil {
		sentences = append(sentences, c.Judge(ours, best, "the best free heuristic"))
	}
	return sentences
}
