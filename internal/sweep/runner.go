package sweep

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/berth/berth/env/parallel"
)

// Share is one of several processes' part in a sweep: every Of-th run, starting at Index.
type Share struct{ Index, Of int }

// Runner carries out runs, one on each core.
type Runner struct {
	// Dir has a folder for each run.
	Dir   string
	Share Share
	Log   io.Writer
	// Berth runs a command line.
	Berth func(ctx context.Context, args []string, out io.Writer) error
}

// Run carries out the runs of its share that have no result yet. A run that fails does not stop the others.
func (r Runner) Run(ctx context.Context, s *Sweep) error {
	if r.Share.Index < 0 || r.Share.Index >= r.Share.Of {
		return fmt.Errorf("--index %d is not from 0 to below --indexes %d", r.Share.Index, r.Share.Of)
	}
	s.findFolders(r.Dir)
	failures, err := parallel.Map(ctx, len(s.runs), func(ctx context.Context, i int) (failure, fatal error) {
		if i%r.Share.Of != r.Share.Index {
			return nil, nil
		}
		return r.finish(ctx, s, i)
	})
	if err != nil {
		return err
	}
	return errors.Join(failures...)
}

// finish carries out one run, unless it has a result. A failure is the run's own, and a fatal error ends the sweep.
func (r Runner) finish(ctx context.Context, s *Sweep, i int) (failure, fatal error) {
	one := &s.runs[i]
	if _, err := os.Stat(one.result(r.Dir)); !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	_, _ = fmt.Fprintf(r.Log, "Run %d of %d, %s: %s\n", i+1, len(s.runs), one.name, strings.Join(one.args, " "))
	folder := filepath.Join(r.Dir, one.name)
	args := append(slices.Clip(one.args), "--format=json")
	if s.Command == "train" {
		args = append(args, "--compare", "--out="+folder)
	}
	var result bytes.Buffer
	if err := r.Berth(ctx, args, &result); err != nil {
		return fmt.Errorf("run %s: %w", one.name, err), ctx.Err()
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return nil, err
	}
	return nil, renameio.WriteFile(one.result(r.Dir), result.Bytes(), 0o644)
}
