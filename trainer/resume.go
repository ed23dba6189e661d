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

	"github.com/berth/berth/trainer/checkpoint"
)

// open resumes the run in Dir, or begins a new one. The folder stays locked until release.
func (r *run) open(ctx context.Context, stages []stage) (release func(), err error) {
	if r.Dir == "" {
		return func() {}, r.begin(ctx)
	}
	if err := os.MkdirAll(r.Dir, 0o755); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(r.Dir, ".lock"))
	if locked, err := lock.TryLock(); err != nil || !locked {
		return nil, errors.Join(fmt.Errorf("cannot lock %s: is another run using it?", r.Dir), err)
	}
	release = func() { _ = lock.Unlock() } // the lock ends with the process in any case
	r.Checkpoint, err = checkpoint.Load(r.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		err = r.begin(ctx)
	} else if err == nil {
		err = r.resume(stages)
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// resume checks that the checkpoint is this job's. Only the steps may differ, to extend a run.
func (r *run) resume(stages []stage) error {
	for _, key := range slices.Sorted(maps.Keys(r.Model.Config)) {
		was := r.Model.Config[key]
		if now, ok := r.Settings[key]; ok && now != was && key != "steps" {
			return fmt.Errorf("%s holds a run whose %s is %q, not %q: repeat its settings to resume it, or choose another --out", r.Dir, key, was, now)
		}
	}
	if r.Model.Schema != r.Schema.Name || r.Model.SchemaVersion != r.Schema.Version {
		return fmt.Errorf("%s holds a run on the features %s v%d, not %s v%d", r.Dir, r.Model.Schema, r.Model.SchemaVersion, r.Schema.Name, r.Schema.Version)
	}
	r.Model.Config = r.Settings
	if r.Stage >= len(stages) && r.Steps < r.Config.Steps {
		r.Stage = len(stages) - 1
	}
	return nil
}

func (r *run) save() error {
	r.saved = time.Now()
	if r.Dir == "" || r.Best == nil {
		return nil
	}
	return r.Save(r.Dir)
}
