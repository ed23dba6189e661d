package trainer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/berth/berth/models/format"
	"github.com/berth/berth/trainer/checkpoint"
)

// open resumes the run in Dir, or begins a new one. The folder stays locked until release.
func (r *run) open(ctx context.Context, stages []stage) (release func(), err error) {
	if r.Dir == "" {
		return func() {}, r.begin(ctx, stages)
	}
	if err := os.MkdirAll(r.Dir, 0o755); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(r.Dir, ".lock"))
	if locked, err := lock.TryLock(); err != nil || !locked {
		return nil, errors.Join(fmt.Errorf("cannot lock %s: is another run using it?", r.Dir), err)
	}
	release = func() { _ = lock.Unlock() } // the lock ends with the process in any case
	if err := r.resumeOrBegin(ctx, stages); err != nil {
		release()
		return nil, err
	}
	return release, nil
}

func (r *run) resumeOrBegin(ctx context.Context, stages []stage) error {
	saved, err := checkpoint.Load(r.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		if err := r.begin(ctx, stages); err != nil {
			return err
		}
		return r.save()
	}
	if err != nil {
		return err
	}
	r.Checkpoint = saved
	return r.resume(stages)
}

// begin makes the first checkpoint.
func (r *run) begin(ctx context.Context, stages []stage) error {
	r.Checkpoint = &checkpoint.Checkpoint{
		Format:  checkpoint.Format,
		Current: r.Start,
		Model: format.Metadata{
			Scenario:      r.Rules.Scenario,
			Schema:        r.Schema.Name,
			SchemaVersion: r.Schema.Version,
			Hosts:         r.Schema.Hosts,
			Config:        r.Settings,
			Seed:          r.Seed,
		},
	}
	if r.Current == nil {
		r.Current = r.firstNet()
	}
	if !r.Schema.Flat() {
		if err := r.standardise(ctx, stages[0]); err != nil {
			return err
		}
	}
	if err := r.probe(ctx); err != nil {
		return err
	}
	return r.validate(ctx, "start", checkpoint.Stats{})
}

// resume checks that the checkpoint is this job's. Only the steps may differ, to extend a run.
func (r *run) resume(stages []stage) error {
	for _, key := range slices.Sorted(maps.Keys(r.Model.Config)) {
		was := r.Model.Config[key]
		if now, ok := r.Settings[key]; ok && now != was && key != "steps" {
			return fmt.Errorf("%s holds a run whose %s is %q, not %q: "+
				"repeat its settings to resume it, or choose another --out", r.Dir, key, was, now)
		}
	}
	if r.Model.Schema != r.Schema.Name || r.Model.SchemaVersion != r.Schema.Version {
		return fmt.Errorf("%s holds a run on the features %s v%d, not %s v%d",
			r.Dir, r.Model.Schema, r.Model.SchemaVersion, r.Schema.Name, r.Schema.Version)
	}
	r.Model.Config = r.Settings
	// A finished run that is given more steps goes on with its last learner.
	if r.Stage >= len(stages) && r.Steps < r.Config.Steps {
		r.Stage = len(stages) - 1
	}
	return nil
}

// save writes the checkpoint, if the run has a folder.
func (r *run) save() error {
	r.saved = time.Now()
	if r.Dir == "" || r.Best == nil {
		return nil
	}
	return r.Save(r.Dir)
}
