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
	"sync"

	"github.com/berth/berth/internal/evaluate"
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
	// seeds is how many times each learner is trained.
	seeds   int
	logging sync.Mutex
}

// Run reproduces a paper.
func Run(ctx context.Context, paper string, options Options) (*Outcome, error) {
	if papers[paper] == nil {
		return nil, fmt.Errorf("unknown paper %q: choose from %s", paper, strings.Join(Papers(), ", "))
	}
	if !slices.Contains([]string{sizeSmoke, sizeDefault, sizeFull}, options.Size) {
		return nil, fmt.Errorf("--size %q is not smoke, default or full", options.Size)
	}
	r := &run{Options: options, Outcome: new(Outcome), ctx: ctx}
	r.seeds = sized(r, 2, 5, 10)
	r.Notes = append(r.Notes, fmt.Sprintf(
		"Each ± is a 95%% interval over %d seeds, and each seed has networks and episodes of its own.", r.seeds))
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

// steps sets the length of training. A run of the default size keeps that of the learner's shipped config.
func (r *run) steps(smoke, full int) settings {
	return sized(r, settings{"steps": smoke}, settings{}, settings{"steps": full})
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

func (r *run) log(format string, args ...any) {
	r.logging.Lock()
	defer r.logging.Unlock()
	_, _ = fmt.Fprintf(r.Log, format+"\n", args...)
}
