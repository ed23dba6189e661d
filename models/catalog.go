package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/models/ort"
	"github.com/berth/berth/models/store"
)

// Config says where a catalog's models come from.
type Config struct {
	Library ort.Library
	// Dir is the model folder, or empty for only the shipped models.
	Dir string
	// Trial checks a file before it takes traffic. Nil runs Trial in this process.
	Trial func(ctx context.Context, name string, file []byte) error
}

// Entry is one version of a named model, which may have failed to load.
type Entry struct {
	Name, Version string
	Shipped       bool
	Rules         *decide.Rules
	// Model loads the model on the first call, and gives the same answer ever after.
	Model func() (*Model, error)

	users sync.WaitGroup
}

// Release ends the use that Catalog.Acquire began. It does nothing to a nil entry.
func (e *Entry) Release() {
	if e != nil {
		e.users.Done()
	}
}

// slot is a name, and whether it is the shadow of that name.
type slot struct {
	name   string
	shadow bool
}

// Catalog is the models that can be asked for by name. A name's active version in the folder's index
// comes first, then the folder's NAME.onnx, then the shipped model. It is safe for concurrent use.
type Catalog struct {
	config Config
	ctx    context.Context
	// changing is held from the start of a change until it has taken traffic.
	changing sync.Mutex
	// base is what each name is without the index.
	base map[string]*Entry

	mu      sync.RWMutex
	entries map[slot]*Entry
	index   *store.Index
}

// NewCatalog lists the models, and loads none yet.
func NewCatalog(ctx context.Context, config Config) (*Catalog, error) {
	if config.Trial == nil {
		config.Trial = func(ctx context.Context, name string, file []byte) error {
			return Trial(ctx, config.Library, name, file)
		}
	}
	c := &Catalog{config: config, ctx: ctx, base: map[string]*Entry{}, index: new(store.Index)}
	for _, r := range rules.All {
		if file, ok := Shipped(r.Scenario); ok {
			c.base[r.Scenario] = c.entry(r.Scenario, r, file, nil)
			c.base[r.Scenario].Shipped = true
		}
	}
	files, err := os.ReadDir(config.Dir)
	if err != nil && config.Dir != "" {
		return nil, fmt.Errorf("reading the model folder: %w", err)
	}
	for _, f := range files {
		if name, ok := strings.CutSuffix(f.Name(), ".onnx"); ok {
			file, err := ReadFile(filepath.Join(config.Dir, f.Name()))
			r, _ := rules.Find(name)
			if m, err := Inspect(name, file); err == nil {
				r = m.Rules
			}
			c.base[name] = c.entry(name, cmp.Or(r, rules.Pack), file, func() error { return cmp.Or(err, c.trial(ctx, name, file)) })
		}
	}
	return c, c.refresh(false)
}

// entry returns a model that is loaded at its first use, if vet then finds no fault.
func (c *Catalog) entry(name string, r *decide.Rules, file []byte, vet func() error) *Entry {
	return &Entry{Name: name, Version: store.Version(file), Rules: r, Model: sync.OnceValues(func() (*Model, error) {
		if vet != nil {
			if err := vet(); err != nil {
				return nil, err
			}
		}
		return Load(c.ctx, c.config.Library, name, file)
	})}
}

func (c *Catalog) trial(ctx context.Context, name string, file []byte) error {
	if _, err := Inspect(name, file); err != nil {
		return err
	}
	if err := c.config.Library.Start(ctx); err != nil { // so that no trial spends its time on fetching
		return err
	}
	return c.config.Trial(ctx, name, file)
}

// refresh follows the folder's index. With eager, new versions load before they take traffic, and
// one that fails leaves its name as it was.
func (c *Catalog) refresh(eager bool) (faults error) {
	index := new(store.Index)
	if c.config.Dir != "" {
		if index, faults = store.Dir(c.config.Dir).Index(); faults != nil {
			return faults
		}
	}
	entries := map[slot]*Entry{}
	for name, entry := range c.base {
		entries[slot{name: name}] = entry
	}
	for name, line := range index.Models {
		for at, version := range map[slot]string{{name, false}: line.Active, {name, true}: line.Shadow} {
			old := c.entries[at]
			if version == "" {
				continue
			} else if old != nil && old.Version == version {
				entries[at] = old
				continue
			}
			file, err := store.Dir(c.config.Dir).File(version)
			r, _ := rules.Find(line.Scenario)
			entries[at] = c.entry(name, cmp.Or(r, rules.Pack), file, func() error { return err })
			if entries[at].Version = version; !eager {
				continue
			}
			if _, err := entries[at].Model(); err != nil {
				if faults = errors.Join(faults, err); old != nil {
					entries[at] = old
				}
			}
		}
	}
	c.mu.Lock()
	old := c.entries
	c.entries, c.index = entries, index
	c.mu.Unlock()
	for at, entry := range old {
		if entries[at] != entry && c.base[at.name] != entry {
			go entry.retire()
		}
	}
	return faults
}

// retire frees the model once the calls in flight have ended on it.
func (e *Entry) retire() {
	e.users.Wait()
	if m, err := e.Model(); err == nil {
		if err := m.Close(); err != nil {
			slog.Warn("freeing a model", "name", e.Name, "version", e.Version, "error", err)
		}
	}
}

// Run follows changes that other processes make to the model folder, until ctx ends.
func (c *Catalog) Run(ctx context.Context) {
	reported := ""
	for tick := time.Tick(500 * time.Millisecond); c.config.Dir != ""; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		c.changing.Lock()
		err := c.refresh(true)
		c.changing.Unlock()
		if err != nil && err.Error() != reported {
			slog.Error("the model folder has changed, and the models in use stay", "error", err)
		}
		reported = fmt.Sprint(err)
	}
}

// Acquire returns the active and the shadow entry of a name, each of which may be nil. They stay
// usable, whatever is activated meanwhile, until each is released.
func (c *Catalog) Acquire(name string) (active, shadow *Entry) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	active, shadow = c.entries[slot{name, false}], c.entries[slot{name, true}]
	for _, entry := range [...]*Entry{active, shadow} {
		if entry != nil {
			entry.users.Add(1)
		}
	}
	return active, shadow
}

// Names lists the names that have a model or a stored version.
func (c *Catalog) Names() []string {
	c.mu.RLock()
	defer c.mu.RUnlock()
	names := slices.AppendSeq(slices.Collect(maps.Keys(c.base)), maps.Keys(c.index.Models))
	slices.Sort(names)
	return slices.Compact(names)
}

// Describe lists every model, and so loads those that are active.
func (c *Catalog) Describe() (list []api.Model) {
	for _, name := range c.Names() {
		m := api.Model{Name: name}
		c.mu.RLock()
		if line := c.index.Models[name]; line != nil {
			m.Scenario, m.Stored, m.Shadow = line.Scenario, line.Versions, line.Shadow
		}
		c.mu.RUnlock()
		entry, shadow := c.Acquire(name)
		if shadow.Release(); entry != nil {
			m.Version, m.Scenario, m.Shipped = entry.Version, entry.Rules.Scenario, entry.Shipped
			if model, err := entry.Model(); err != nil {
				m.Error = err.Error()
			} else {
				m.Schema, m.SchemaVersion, m.Features = model.Schema.Name, model.Schema.Version, model.Schema.Columns
			}
			entry.Release()
		}
		list = append(list, m)
	}
	return list
}

// LoadAll loads every active model, and returns the faults of those that fail.
func (c *Catalog) LoadAll() (faults error) {
	for _, m := range c.Describe() {
		if m.Error != "" {
			faults = errors.Join(faults, errors.New(m.Error))
		}
	}
	return faults
}
