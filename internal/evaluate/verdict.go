package evaluate

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/berth/berth/env/scenario"
)

// Rival is a policy that the subject of a verdict is set against.
type Rival struct {
	Policy string
	// Role says why, in words that follow the policy's name.
	Role string
}

// The roles of the policy that a user runs today.
const (
	StatedPresent  = "your policy today"
	AssumedPresent = "assumed to be your policy today"
)

const bestFree = "the best free choice"

// subject is the policy that a report is about: the first model, or else the first policy.
func (c *Comparison) subject() *Result {
	firstModel := slices.IndexFunc(c.Results, func(r Result) bool { return r.isModel() })
	return &c.Results[max(0, firstModel)]
}

// rivals is the present policy and the best free heuristic, as far as they were played and are not the subject.
func (c *Comparison) rivals(present Rival) (rivals []Rival) {
	ours := c.subject()
	if theirs := c.Find(present.Policy); theirs != nil && theirs != ours {
		rivals = append(rivals, present)
	}
	best := c.BestHeuristic(ours.Policy)
	switch {
	case best == nil:
	case best.Policy == present.Policy:
		rivals[0].Role += " and also " + bestFree
	case ours.isModel():
		rivals = append(rivals, Rival{best.Policy, bestFree})
	default:
		rivals = append(rivals, Rival{best.Policy, "the best other free choice"})
	}
	return rivals
}

// Verdict is three sentences for someone who has never heard of Berth: what was played, how the subject does against
// the present policy and the best free heuristic, and all that is worse. The caveats follow.
func (c *Comparison) Verdict(present Rival) []string {
	rivals := c.rivals(present)
	return append([]string{c.setting(), c.standing(rivals), c.drawbacks(rivals)}, c.Caveats...)
}

func (c *Comparison) setting() string {
	text := fmt.Sprintf("Berth, which advises where computing jobs should run, simulated %s", c.load)
	if c.Seeds > 1 {
		text += fmt.Sprintf(", in %d runs", c.Seeds)
	}
	return text + ", and gave the same jobs to each policy, or way of choosing hosts."
}

func (c *Comparison) standing(rivals []Rival) string {
	ours := c.subject()
	name := "The policy " + ours.Policy
	if ours.isModel() {
		name = "Berth's model, " + ours.Policy + ","
	}
	text := name + " comes to " + c.headline(ours)
	var clauses []string
	for _, rival := range rivals {
		theirs := c.Find(rival.Policy)
		clauses = append(clauses, fmt.Sprintf("%s %s, %s (%s)", c.gap(ours, theirs), rival.Policy, rival.Role,
			c.headline(theirs)))
	}
	if clauses != nil {
		text += "; in " + Words(c.goal()) + " that is " + strings.Join(clauses, ", and ")
	}
	return text + "."
}

// headline is a result's goal and, where the scenario has them, its hosts and its energy.
func (c *Comparison) headline(r *Result) string {
	figures := []string{r.amount(c.goal())}
	if hours := r.Mean(scenario.SpanHours); hours > 0 {
		figures = append(figures, fmt.Sprintf("%.1f hosts on average", r.Mean(scenario.HostHours)/hours))
	}
	if c.goal() != scenario.EnergyKWh && slices.Contains(c.Measures, scenario.EnergyKWh) {
		figures = append(figures, r.amount(scenario.EnergyKWh))
	}
	return listed(figures)
}

// gap words how our goal compares with theirs, to stand before their name.
func (c *Comparison) gap(ours, theirs *Result) string {
	goal := c.goal()
	d, base := c.difference(ours, theirs, goal), math.Abs(theirs.Mean(goal))
	direction := "less than"
	if d.Mean > 0 {
		direction = "more than"
	}
	if d.inDoubt() {
		direction += ", though within the noise of,"
	}
	switch {
	case ours.figure(goal) == theirs.figure(goal):
		return "level with"
	case base == 0:
		return direction
	}
	percent := 100 * math.Abs(d.Mean) / base
	decimals := max(0, 1-int(math.Floor(math.Log10(percent)))) // two digits that count
	return fmt.Sprintf("%.*f%% %s", decimals, percent, direction)
}

// drawbacks names every metric in which the subject is worse than a rival. It also names the faults that it has fewer
// of than a rival with a better goal, since a policy that turns jobs away needs fewer hosts for the rest.
func (c *Comparison) drawbacks(rivals []Rival) string {
	ours := c.subject()
	var clauses []string
	for _, rival := range rivals {
		theirs := c.Find(rival.Policy)
		clause := "against " + rival.Policy + " nothing is worse"
		if worse := ahead(theirs, ours, c.Measures); worse != nil {
			clause = "against " + rival.Policy + " it is worse in " + c.sideBySide(worse, ours, theirs)
		}
		wins := ours.Mean(c.goal()) < theirs.Mean(c.goal())
		if better := ahead(ours, theirs, c.faults()); better != nil && !wins {
			clause += ", but it is better in " + c.sideBySide(better, ours, theirs)
		}
		clauses = append(clauses, clause)
	}
	if clauses == nil {
		return "No other policy was played, so nothing can be called worse."
	}
	return "A" + strings.Join(clauses, "; ")[1:] + "."
}

// ahead is those of some measures in which one result is visibly better than another.
func ahead(one, other *Result, measures []scenario.Measure) (better []scenario.Measure) {
	for _, m := range measures {
		if m.Better(one.Mean(m), other.Mean(m)) && one.figure(m) != other.figure(m) {
			better = append(better, m)
		}
	}
	return better
}

// sideBySide gives each measure's name with both results' figures right after it.
func (c *Comparison) sideBySide(measures []scenario.Measure, ours, theirs *Result) string {
	var phrases []string
	for _, m := range measures {
		doubt := ""
		if c.difference(ours, theirs, m).inDoubt() {
			doubt = ", within the noise"
		}
		figures := ours.figure(m) + " against " + theirs.figure(m) + doubt
		phrases = append(phrases, Words(m)+" ("+figures+")")
	}
	return listed(phrases)
}
