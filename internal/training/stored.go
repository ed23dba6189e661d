package training

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/berth/berth/internal/config"
	"github.com/berth/berth/internal/inputs"
	"github.com/berth/berth/trainer/checkpoint"
)

// findStored looks in the job's folder for a run of the same scenario. The trainer refuses one of another.
func (s *Setup) findStored() error {
	if s.Job.Dir == "" {
		return nil
	}
	stored, err := checkpoint.Load(s.Job.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if stored.Model.Scenario == s.name {
		s.stored = stored
	}
	return nil
}

// followStored takes the settings not made from the stored run, since the recipe that it followed may have changed.
// Files have to be named again, as it recorded only their names.
func (s *Setup) followStored() error {
	recorded := s.stored.Model.Config
	for _, key := range slices.Sorted(maps.Keys(recorded)) {
		flag := s.Flags.Lookup(key)
		if flag == nil || flag.Changed || recorded[key] == "" || slices.Contains(fileSettings, key) {
			continue
		}
		if err := s.Flags.Set(key, recorded[key]); err != nil {
			return fmt.Errorf("resuming the run in %s: %w", s.Job.Dir, err)
		}
	}
	return nil
}

// inputsKey is the recorded setting that has the digest of the files that a run learns from.
const inputsKey = "inputs"

// recordInputs notes the content of the run's files, and refuses to go on with a run that began on others.
func (s *Setup) recordInputs() error {
	digest, err := inputs.Digest(config.Values(s.Flags))
	if err != nil || digest == "" {
		return err
	}
	s.Job.Settings[inputsKey] = digest
	if s.stored == nil {
		return nil
	}
	if was := s.stored.Model.Config[inputsKey]; was != "" && was != digest {
		return fmt.Errorf("%s holds a run whose trace or other files have changed since it began: choose another --out",
			s.Job.Dir)
	}
	return nil
}

func (s *Setup) noteResuming() {
	if s.stored != nil {
		s.Note += ", resuming the run in " + s.Job.Dir + " with its own settings"
	}
}
