package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/berth/berth/models/store"
)

// pollInterval is how often the model folder is read for other processes' changes.
const pollInterval = 500 * time.Millisecond

// loading says when a version that is new to the catalog is loaded.
type loading int

const (
	// atFirstUse loads it when it is first asked for.
	atFirstUse loading = iota
	// beforeTraffic loads it at once. If that fails, its name stays as it was.
	beforeTraffic
)

// Run follows changes that other processes make to the model folder, until ctx ends.
func (c *Catalog) Run(ctx context.Context) {
	if c.config.Dir == "" {
		return
	}
	tick := time.Tick(pollInterval)
	reported := "" // the last fault, so that a lasting one is logged once
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		c.changing.Lock()
		err := c.refresh(beforeTraffic)
		c.changing.Unlock()
		if err != nil && err.Error() != reported {
			slog.Error("the model folder has changed, and the models in use stay", "error", err)
		}
		reported = fmt.Sprint(err)
	}
}

// refresh brings the catalog in line with the folder's index.
func (c *Catalog) refresh(when loading) error {
	index, err := c.readIndex()
	if err != nil {
		return err
	}
	entries := map[slot]*Entry{}
	for name, entry := range c.base {
		entries[activeSlot(name)] = entry
	}
	var faults []error
	fill := func(at slot, scenario, version string) {
		if version == "" {
			return
		}
		entry, err := c.entryFor(at, scenario, version, when)
		entries[at] = entry
		faults = append(faults, err)
	}
	for name, line := range index.Models {
		fill(activeSlot(name), line.Scenario, line.Active)
		fill(shadowSlot(name), line.Scenario, line.Shadow)
	}
	c.replace(entries, index)
	return errors.Join(faults...)
}

// readIndex returns the folder's index, or an empty one if there is no folder.
func (c *Catalog) readIndex() (*store.Index, error) {
	if c.config.Dir == "" {
		return new(store.Index), nil
	}
	return c.folder().Index()
}

// entryFor returns what should fill a slot for which the index names a version. There is an entry even
// with an error: the slot's present one or, if it has none, the one that failed.
func (c *Catalog) entryFor(at slot, scenario, version string, when loading) (*Entry, error) {
	present := c.entries[at]
	if present != nil && present.Version == version {
		return present, nil
	}
	entry := c.storedEntry(at.name, scenario, version)
	if when == atFirstUse {
		return entry, nil
	}
	if _, err := entry.Model(); err != nil {
		return cmp.Or(present, entry), err
	}
	return entry, nil
}

// replace gives all new traffic to entries, and frees the stored versions that no longer have a slot.
func (c *Catalog) replace(entries map[slot]*Entry, index *store.Index) {
	c.mu.Lock()
	old := c.entries
	c.entries = entries
	c.index = index
	c.mu.Unlock()
	for at, entry := range old {
		if entries[at] != entry && c.base[at.name] != entry {
			go entry.retire()
		}
	}
}
