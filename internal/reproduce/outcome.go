package reproduce

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/internal/output"
	"github.com/berth/berth/internal/report"
)

// Outcome is a paper's claims beside our figures.
type Outcome struct {
	Paper         string                 `json:"paper"`
	Notes         []string               `json:"notes"`
	Claims        []Claim                `json:"claims"`
	AgainstStrong []Standing             `json:"against_strong"`
	Learning      []Learning             `json:"learning"`
	Experiments   []*evaluate.Comparison `json:"experiments"`

	charts []report.Chart
}

// Claim is one statement of a paper, judged against the paper's own baselines.
type Claim struct {
	Claim   string `json:"claim"`
	Paper   string `json:"paper"`
	Ours    string `json:"ours"`
	Verdict string `json:"verdict"`
}

// Standing is how a method fares against a baseline that the paper did not try.
type Standing struct {
	What       string `json:"what"`
	Rival      string `json:"rival"`
	Difference string `json:"difference"`
	Verdict    string `json:"verdict"`
}

// These are the verdicts of a Standing, besides those on what cannot be told or was not learned.
const verdictBetter, verdictWorse = "better", "worse"

// Learning is what training did for one learner.
type Learning struct {
	Learner string `json:"learner"`
	// BeatStart says on how many seeds the validation cost ever fell below the untrained network's.
	BeatStart string `json:"beat_start"`
	// These have a validation cost for each seed: before training, and as the mean of its last quarter.
	StartCost []float64 `json:"start_cost"`
	LateCost  []float64 `json:"late_cost"`
}

// claim records what a paper states, our figure, and the verdict.
func (r *run) claim(claim, paper, ours, verdict string) {
	r.Claims = append(r.Claims, Claim{Claim: claim, Paper: paper, Ours: ours, Verdict: verdict})
}

// standing records how a policy does in a metric against each of some strong baselines. A heuristic has no team.
func (r *run) standing(what string, x experiment, t *team, policy string, metric scenario.Measure, rivals ...string) {
	for _, rival := range rivals {
		change := x.change(policy, rival, metric)
		verdict := verdictUntold
		if change.better(metric) == verdictHolds {
			verdict = verdictBetter
		} else if x.change(rival, policy, metric).better(metric) == verdictHolds {
			verdict = verdictWorse
		}
		if t != nil {
			verdict = ifLearned(verdict, t)
		}
		r.AgainstStrong = append(r.AgainstStrong, Standing{what, rival, change.percent(), verdict})
	}
}

// CSV implements output.Result.
func (o *Outcome) CSV() output.Table {
	t := output.Table{Notes: o.Notes, Header: []string{"claim", "paper", "ours", "verdict"}}
	for _, c := range o.Claims {
		t.Rows = append(t.Rows, []any{c.Claim, c.Paper, c.Ours, c.Verdict})
	}
	return t
}

func (o *Outcome) standings() output.Table {
	t := output.Table{
		Notes:  []string{"Differences from policies that the paper did not try:"},
		Header: []string{"what", "rival", "difference", "verdict"},
	}
	for _, s := range o.AgainstStrong {
		t.Rows = append(t.Rows, []any{s.What, s.Rival, s.Difference, s.Verdict})
	}
	return t
}

func (o *Outcome) learning() output.Table {
	t := output.Table{
		Notes:  []string{"Validation cost before training, and in its last quarter:"},
		Header: []string{"learner", "untrained", "late", "seeds_that_beat_their_start"},
	}
	for _, l := range o.Learning {
		start, late := estimate(l.StartCost), estimate(l.LateCost)
		t.Rows = append(t.Rows, []any{l.Learner, start.in(4, ""), late.in(4, ""), l.BeatStart})
	}
	return t
}

// findings is the tables that sum the experiments up.
func (o *Outcome) findings() []report.Section {
	sections := []report.Section{
		{Heading: "The paper's claims, against its own baselines", Tables: []output.Table{o.CSV()}},
		{Heading: "Against strong baselines", Tables: []output.Table{o.standings()}},
	}
	if len(o.Learning) > 0 {
		sections = append(sections, report.Section{Heading: "What was learned", Tables: []output.Table{o.learning()}})
	}
	return sections
}

// Tables implements output.Result.
func (o *Outcome) Tables() (tables []output.Table) {
	for _, c := range o.Experiments {
		tables = append(tables, c.Tables()[0])
	}
	for _, section := range o.findings() {
		tables = append(tables, section.Tables...)
	}
	return tables
}

// verdict is three sentences for someone who has never heard of Berth.
func (o *Outcome) verdict() []string {
	counts := map[string]int{}
	for _, c := range o.Claims {
		counts[c.Verdict]++
	}
	held, failed := counts[verdictHolds], counts[verdictFails]
	var stronger []string
	for _, s := range o.AgainstStrong {
		if s.Verdict == verdictWorse && !slices.Contains(stronger, s.Rival) {
			stronger = append(stronger, s.Rival)
		}
	}
	against := "It shows none of the policies that the paper did not try to be better than its method."
	if stronger != nil {
		against = "Its method was clearly worse than these, which it did not try: " + strings.Join(stronger, ", ") + "."
	}
	return []string{
		"Berth, which advises where computing jobs should run, rebuilt this research paper's method and repeated its " +
			"experiments in a simulator.",
		fmt.Sprintf("Of the %d claims checked, this run bears out %d, contradicts %d, and cannot settle %d.",
			len(o.Claims), held, failed, len(o.Claims)-held-failed),
		against,
	}
}

// Page is the outcome as a report.
func (o *Outcome) Page() *report.Page {
	page := &report.Page{Title: o.Paper, Verdict: o.verdict(), Lead: o.findings(), Charts: o.charts}
	for _, c := range o.Experiments {
		tables := c.Tables()
		tables[0].Notes = c.Notes[1:] // the first is the experiment's title
		page.Details = append(page.Details, report.Section{Heading: c.Notes[0], Tables: tables})
	}
	return page
}
