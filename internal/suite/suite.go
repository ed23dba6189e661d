// Package suite measures pack policies on every public trace that suits them, on fleets of several
// sizes, equal and mixed, filling up and in steady state, with moves and without.
package suite

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/berth/berth/internal/evaluate"
)

// Options says what to run.
type Options struct {
	// Traces is the folder of public traces, and Only, if not empty, names those to use.
	Traces string
	Only   []string
	// Sizes is the hosts of the fleets for placement alone, and LoopSizes of those on which tasks also move.
	Sizes, LoopSizes []int
	// HeldOut selects the later parts of the traces, which are for final figures only.
	HeldOut bool
	// Policies starts with the one under test.
	Policies []evaluate.Policy
	Log      io.Writer
}

// Run plays every row.
func Run(ctx context.Context, o Options) (*Result, error) {
	const fewestHosts, mostHosts = 4, 100_000
	sizes := slices.Concat(o.Sizes, o.LoopSizes)
	sized := len(sizes) > 0 && slices.Min(sizes) >= fewestHosts && slices.Max(sizes) <= mostHosts
	if len(o.Policies) < 2 || !sized {
		return nil, errors.New("the suite needs at least two policies, and fleets of 4 to 100,000 hosts")
	}
	result := &Result{HeldOut: o.HeldOut}
	for _, p := range o.Policies {
		result.Policies = append(result.Policies, p.Name)
	}
	for _, s := range sources {
		if len(o.Only) > 0 && !slices.Contains(o.Only, s.name) {
			continue
		}
		_, _ = fmt.Fprintln(o.Log, "Replaying", s.name)
		if err := o.addRows(ctx, &s, result); err != nil {
			return nil, err
		}
	}
	if len(result.Rows)+len(result.Loop) == 0 {
		return nil, fmt.Errorf("no trace is named %q", o.Only)
	}
	return result, nil
}

// addRows adds the rows of one trace to a result.
func (o *Options) addRows(ctx context.Context, s *source, result *Result) error {
	jobs, stretch, err := s.read(o.Traces, o.HeldOut)
	if err != nil {
		return err
	}
	trials, leftOut, err := s.trials(o, jobs, stretch)
	if err != nil {
		return err
	}
	result.Left = append(result.Left, leftOut...)
	for _, t := range trials {
		c, err := evaluate.Compare(ctx, t.plan(o.Policies))
		if err != nil {
			return err
		}
		result.Rows = append(result.Rows, t.row.measured(c))
	}
	loop, err := s.loopRows(ctx, o, stretch)
	result.Loop = append(result.Loop, loop...)
	return err
}
