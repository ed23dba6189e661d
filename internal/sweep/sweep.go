// Package sweep runs one command over a grid of settings, in one process or shared among several.
package sweep

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/spf13/cast"
	"sigs.k8s.io/yaml"

	"github.com/berth/berth/env/parallel"
)

// Sweep is a sweep's file. Keys are the names of the command's flags.
type Sweep struct {
	// Command is "train" or "eval".
	Command string `json:"command"`
	// Settings hold for every run. There is a run for each combination of the values in Vary.
	Settings map[string]any   `json:"settings"`
	Vary     map[string][]any `json:"vary"`

	runs []run
}

// run is one combination.
type run struct {
	settings map[string]string
	args     []string
	// name is made from the settings, so a sweep that is changed keeps the runs that it still has.
	name string
}

const maxRuns = 100_000

// Read reads a sweep. has reports whether a command has a flag.
func Read(path string, has func(command, flag string) bool) (*Sweep, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	s := new(Sweep)
	if err = yaml.UnmarshalStrict(text, s); err == nil {
		err = s.expand(has)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

func (s *Sweep) expand(has func(command, flag string) bool) error {
	if s.Command != "train" && s.Command != "eval" {
		return fmt.Errorf("command %q is not train or eval", s.Command)
	}
	choices := map[string][]any{}
	for key, value := range s.Settings {
		choices[key] = []any{value}
	}
	maps.Copy(choices, s.Vary)
	s.runs = []run{{settings: map[string]string{}, args: []string{s.Command}}}
	for _, key := range slices.Sorted(maps.Keys(choices)) {
		switch n := len(choices[key]); {
		case !has(s.Command, key) || key == "out" || key == "format" || key == "report":
			return fmt.Errorf("%q is not a flag of berth %s that a sweep can set", key, s.Command)
		case n == 0 || n*len(s.runs) > maxRuns:
			return fmt.Errorf("vary.%s has %d values, and a sweep has from 1 to %d runs", key, n, maxRuns)
		}
		var grown []run
		for _, r := range s.runs {
			for _, value := range choices[key] {
				next := run{settings: maps.Clone(r.settings)}
				next.settings[key] = flagText(value)
				next.args = append(slices.Clone(r.args), "--"+key+"="+next.settings[key])
				grown = append(grown, next)
			}
		}
		s.runs = grown
	}
	named := map[string]bool{}
	for i, r := range s.runs {
		name := fmt.Sprintf("%.6x", sha256.Sum256(fmt.Appendf(nil, "%q", r.args)))
		if named[name] {
			return fmt.Errorf("vary repeats a value: %q would run twice", r.args)
		}
		s.runs[i].name, named[name] = name, true
	}
	return nil
}

func flagText(value any) string {
	if list, ok := value.([]any); ok {
		return strings.Join(cast.ToStringSlice(list), ",")
	}
	return cast.ToString(value)
}

func (r *run) result(dir string) string { return filepath.Join(dir, r.name, "result.json") }

// Share is one of several processes' part in a sweep: every Of-th run, starting at Index.
type Share struct{ Index, Of int }

// Run carries out the runs of a share that have no result in dir yet, one on each core. berth runs a
// command line. A run that fails does not stop the others.
func (s *Sweep) Run(ctx context.Context, dir string, share Share, log io.Writer, berth func(ctx context.Context, args []string, out io.Writer) error) error {
	if share.Index < 0 || share.Index >= share.Of {
		return fmt.Errorf("--index %d is not from 0 to below --indexes %d", share.Index, share.Of)
	}
	failures, err := parallel.Map(ctx, len(s.runs), func(ctx context.Context, i int) (failure, _ error) {
		r := &s.runs[i]
		if _, err := os.Stat(r.result(dir)); i%share.Of != share.Index || err == nil {
			return nil, nil
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		_, _ = fmt.Fprintf(log, "Run %d of %d, %s: %s\n", i+1, len(s.runs), r.name, strings.Join(r.args, " "))
		args, folder := append(slices.Clip(r.args), "--format=json"), filepath.Join(dir, r.name)
		if s.Command == "train" {
			args = append(args, "--compare", "--out="+folder)
		}
		var result bytes.Buffer
		if err := berth(ctx, args, &result); err != nil {
			return fmt.Errorf("run %s: %w", r.name, err), ctx.Err()
		} else if err := os.MkdirAll(folder, 0o755); err != nil {
			return nil, err
		}
		return nil, renameio.WriteFile(r.result(dir), result.Bytes(), 0o644)
	})
	if err != nil {
		return err
	}
	return errors.Join(failures...)
}
