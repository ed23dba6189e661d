package evaluate

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/internal/output"
)

// Words is a metric's name as it is written in a sentence.
func Words(m scenario.Measure) string { return strings.ReplaceAll(m.Name, "_", " ") }

// These say how one policy's goal compares with another's.
const (
	beats   = "beats"
	isLevel = "is level with"
	losesTo = "loses to"
)

func verbFor(d Difference) string {
	switch {
	case d.Mean == 0 || d.inDoubt():
		return isLevel
	case d.Mean < 0:
		return beats
	}
	return losesTo
}

// faultGaps is the faults in which two policies visibly differ.
type faultGaps struct {
	// better and worse name them, from our side, and figures has both values of each.
	better, worse, figures []string
}

func (c *Comparison) faultGaps(ours, theirs *Result) (gaps faultGaps) {
	for _, m := range c.faults() {
		a, b := output.Number(ours.Mean(m)), output.Number(theirs.Mean(m))
		if a == b {
			continue
		}
		gaps.figures = append(gaps.figures, fmt.Sprintf("%s %s against %s", Words(m), a, b))
		if m.Better(ours.Mean(m), theirs.Mean(m)) {
			gaps.better = append(gaps.better, Words(m))
		} else {
			gaps.worse = append(gaps.worse, Words(m))
		}
	}
	return gaps
}

// caveat names the faults that speak against a verb.
func (gaps faultGaps) caveat(verb string) string {
	switch {
	case verb != losesTo && gaps.worse != nil:
		return ", but is worse in " + strings.Join(gaps.worse, " and ")
	case verb != beats && gaps.better != nil:
		return ", but is better in " + strings.Join(gaps.better, " and ")
	}
	return ""
}

// Judge says in plain words how one policy does against another, which plays a role.
func (c *Comparison) Judge(ours, theirs *Result, role string) string {
	goal := c.goal()
	d, base := c.difference(ours, theirs, goal), theirs.Mean(goal)
	verb, gaps := verbFor(d), c.faultGaps(ours, theirs)
	text := fmt.Sprintf("%s %s %s (%s) in %s%s: %s against %s, %s.",
		ours.Policy, verb, role, theirs.Policy, Words(goal), gaps.caveat(verb),
		output.Number(ours.Mean(goal)), output.Number(base), d.Text(math.Abs(base)))
	if gaps.figures != nil {
		text += " It has " + strings.Join(gaps.figures, ", and ") + "."
	}
	return text
}

// subject is the policy that a report is about: the first model, or else the first policy.
func (c *Comparison) subject() *Result {
	firstModel := slices.IndexFunc(c.Results, func(r Result) bool { return r.isModel() })
	return &c.Results[max(0, firstModel)]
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
	return append(sentences, c.Caveats...)
}
