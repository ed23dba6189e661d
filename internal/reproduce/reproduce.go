// Package reproduce trains each paper's learner, runs its experiments, and checks its claims.
package reproduce

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/internal/output"
	"github.com/berth/berth/internal/report"
)

// Options says how to run a paper.
type Options struct {
	Finder evaluate.Finder
	// Traces is a folder of public traces, by the names that docs/traces.md gives.
	// Empty means generated load.
	Traces string
	// Size is "default", "full" for the paper's own sizes, or "smoke" for a run that only shows that all works.
	Size string
	Seed uint64
	// Log takes progress.
	Log io.Writer
}

// Outcome is a paper's claims beside our figures.
type Outcome struct {
	Paper       string                 `json:"paper"`
	Notes       []string               `json:"notes"`
	Claims      []Claim                `json:"claims"`
	Experiments []*evaluate.Comparison `json:"experiments"`

	charts []report.Chart
}

// Claim is one statement of a paper, with a verdict computed from the run.
type Claim struct {
	Claim   string `json:"claim"`
	Paper   string `json:"paper"`
	Ours    string `json:"ours"`
	Verdict string `json:"verdict"`
}

// These are the verdicts on a claim.
const (
	verdictHolds = "holds"
	verdictFails = "does not hold"
)

// These are the sizes of a run.
const (
	sizeSmoke   = "smoke"
	sizeDefault = "default"
	sizeFull    = "full"
)

var papers = map[string]func(*run) error{"dr-ci": drCI, "ac-ts": acTS, "ddpg": ddpg, "qtprl": qtprl, "fgd": fgd}

// Papers lists what can be reproduced.
func Papers() []string { return slices.Sorted(maps.Keys(papers)) }

// run is one reproduction under way.
type run struct {
	Options
	*Outcome
	ctx context.Context
}

// Run reproduces a paper.
func Run(ctx context.Context, paper string, options Options) (*Outcome, error) {
	if papers[paper] == nil {
		return nil, fmt.Errorf("unknown paper %q: choose from %s", paper, strings.Join(Papers(), ", "))
	}
	if !slices.Contains([]string{sizeSmoke, sizeDefault, sizeFull}, options.Size) {
		return nil, fmt.Errorf("--size %q is not smoke, default or full", options.Size)
	}
	r := &run{options, new(Outcome), ctx}
	if r.Size == sizeSmoke {
		r.Notes = append(r.Notes, "This is a smoke run: it is too short for its verdicts to mean anything.")
	}
	return r.Outcome, papers[paper](r)
}

// sized picks the value for the run's size.
func sized[T any](r *run, smoke, usual, full T) T {
	switch r.Size {
	case sizeSmoke:
		return smoke
	case sizeFull:
		return full
	}
	return usual
}

// trace returns the path of a trace, or "" for generated load. Traces may also be that path itself.
func (r *run) trace(path string) (string, error) {
	if r.Traces == "" {
		return "", nil
	}
	_, err := os.Stat(filepath.Join(r.Traces, path))
	if first, rest, _ := strings.Cut(path, "/"); err != nil && filepath.Base(r.Traces) == first {
		return filepath.Join(r.Traces, rest), nil
	}
	return filepath.Join(r.Traces, path), err
}

// claim records what a paper states, whether it holds, and our figure, which is formatted as by Sprintf.
func (r *run) claim(claim, paper string, holds bool, ours string, args ...any) {
	verdict := verdictFails
	if holds {
		verdict = verdictHolds
	}
	r.Claims = append(r.Claims, Claim{Claim: claim, Paper: paper, Ours: fmt.Sprintf(ours, args...), Verdict: verdict})
}

// CSV implements output.Result.
func (o *Outcome) CSV() output.Table {
	t := output.Table{Notes: o.Notes, Header: []string{"claim", "paper", "ours", "verdict"}}
	for _, c := range o.Claims {
		t.Rows = append(t.Rows, []any{c.Claim, c.Paper, c.Ours, c.Verdict})
	}
	return t
}

// Tables implements output.Result.
func (o *Outcome) Tables() (tables []output.Table) {
	for _, c := range o.Experiments {
		tables = append(tables, c.Tables()[0])
	}
	return append(tables, o.CSV())
}

// Page is the outcome as a report.
func (o *Outcome) Page() *report.Page {
	held := 0
	for _, c := range o.Claims {
		if c.Verdict == verdictHolds {
			held++
		}
	}
	page := &report.Page{
		Title:   o.Paper,
		Verdict: []string{fmt.Sprintf("%d of the %d claims checked hold in this run.", held, len(o.Claims))},
		Lead:    []output.Table{o.CSV()},
		Charts:  o.charts,
	}
	for _, c := range o.Experiments {
		page.Tables = append(page.Tables, c.Tables()...)
	}
	return page
}
