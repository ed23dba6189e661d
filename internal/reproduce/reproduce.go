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

	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/export"
	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/internal/output"
	"github.com/berth/berth/internal/report"
	"github.com/berth/berth/internal/training"
	"github.com/berth/berth/models"
	"github.com/berth/berth/trainer"
	"github.com/berth/berth/trainer/checkpoint"
)

// Options says how to run a paper.
type Options struct {
	Finder evaluate.Finder
	// Traces is a folder of public traces, by the names that docs/traces.md gives. Empty means generated load.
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
	if !slices.Contains([]string{"smoke", "default", "full"}, options.Size) {
		return nil, fmt.Errorf("--size %q is not smoke, default or full", options.Size)
	}
	r := &run{options, new(Outcome), ctx}
	if r.Size == "smoke" {
		r.Notes = append(r.Notes, "This is a smoke run: it is too short for its verdicts to mean anything.")
	}
	return r.Outcome, papers[paper](r)
}

// sized picks the value for the run's size.
func sized[T any](r *run, smoke, usual, full T) T {
	return map[string]T{"smoke": smoke, "default": usual, "full": full}[r.Size]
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

// settings are flags of berth train, by name.
type settings map[string]any

func (s settings) with(more settings) settings {
	all := maps.Clone(s)
	maps.Copy(all, more)
	return all
}

func (s settings) apply() (*training.Setup, error) {
	setup := training.New()
	for name, value := range s {
		if err := setup.Flags.Set(name, fmt.Sprint(value)); err != nil {
			return nil, err
		}
	}
	return setup, nil
}

// learned is a trained policy, running as an ONNX model, and its learning curve.
type learned struct {
	evaluate.Policy
	curve []checkpoint.Point
}

func (r *run) train(name string, s settings) (learned, error) { return r.trainOn(name, s, nil) }

// trainOn trains on the episodes of a source or, if it is nil, on those that the settings give.
func (r *run) trainOn(name string, s settings, source scenario.Source) (learned, error) {
	_, _ = fmt.Fprintln(r.Log, "Training", name)
	setup, err := s.with(settings{"seed": r.Seed}).apply()
	if err != nil {
		return learned{}, err
	}
	if err := setup.Prepare(); err != nil {
		return learned{}, err
	}
	if source != nil {
		setup.Job.Training = source
	}
	c, err := trainer.Train(r.ctx, &setup.Job)
	if err != nil {
		return learned{}, err
	}
	file, err := export.ONNX(c)
	if err != nil {
		return learned{}, err
	}
	model, err := models.Load(r.ctx, r.Finder.Library, name, file)
	if err != nil {
		return learned{}, err
	}
	return learned{evaluate.OfModel(model), c.Curve[1:]}, nil
}

// compare runs one experiment: the learned policies, then those named. Differences are from the first.
func (r *run) compare(title string, s settings, seeds int, ours []evaluate.Policy, names ...string) (*evaluate.Comparison, error) {
	setup, err := s.apply()
	if err != nil {
		return nil, err
	}
	var load *scenario.Load
	if load, err = setup.Load(); err != nil {
		return nil, err
	}
	name := fmt.Sprint(s["scenario"])
	others, err := r.Finder.FindAll(r.ctx, name, names)
	if err != nil {
		return nil, err
	}
	return r.play(title, evaluate.Plan{Scenario: name, Load: load, Policies: slices.Concat(ours, others), Seeds: seeds})
}

// play runs a plan, and keeps it as an experiment.
func (r *run) play(title string, plan evaluate.Plan) (*evaluate.Comparison, error) {
	_, _ = fmt.Fprintln(r.Log, "Evaluating:", title)
	plan.FirstSeed = r.Seed
	c, err := evaluate.Compare(r.ctx, plan)
	if err != nil {
		return nil, err
	}
	if len(r.Experiments) == 0 {
		r.Notes = append(r.Notes, c.Notes...)
	}
	c.Notes, r.Experiments = append([]string{title}, c.Notes...), append(r.Experiments, c)
	return c, nil
}

func (r *run) claim(claim, paper string, holds bool, ours string, args ...any) {
	r.Claims = append(r.Claims, Claim{claim, paper, fmt.Sprintf(ours, args...), map[bool]string{true: "holds", false: "does not hold"}[holds]})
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
	held := len(slices.DeleteFunc(slices.Clone(o.Claims), func(c Claim) bool { return c.Verdict != "holds" }))
	page := &report.Page{Title: o.Paper, Lead: []output.Table{o.CSV()}, Charts: o.charts,
		Verdict: []string{fmt.Sprintf("%d of the %d claims checked hold in this run.", held, len(o.Claims))}}
	for _, c := range o.Experiments {
		page.Tables = append(page.Tables, c.Tables()...)
	}
	return page
}
