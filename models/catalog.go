package models

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/berth/berth/api"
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

// slot is a name, and whether it is the shadow of that name.
type slot struct {
	name   string
	shadow bool
}

func activeSlot(name string) slot { return slot{name: name} }
func shadowSlot(name string) slot { return slot{name: name, shadow: true} }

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
			c.base[r.Scenario] = c.shippedEntry(r, file)
		}
	}
	files, err := os.ReadDir(config.Dir)
	if err != nil && config.Dir != "" {
		return nil, fmt.Errorf("reading the model folder: %w", err)
	}
	for _, f := range files {
		if name, ok := strings.CutSuffix(f.Name(), ".onnx"); ok {
			c.base[name] = c.looseEntry(name)
		}
	}
	return c, c.refresh(atFirstUse)
}

func (c *Catalog) folder() store.Dir { return store.Dir(c.config.Dir) }

// trial runs the configured trial on a file that looks like a model.
func (c *Catalog) trial(ctx context.Context, name string, file []byte) error {
	if _, err := Inspect(name, file); err != nil {
		return err
	}
	if err := c.config.Library.Start(ctx); err != nil { // so that no trial spends its time on fetching
		return err
	}
	return c.config.Trial(ctx, name, file)
}

// Acquire returns the active and the shadow entry of a name, each of which may be nil. They stay
// usable, whatever is activated meanwhile, until each is released.
func (c *Catalog) Acquire(name string) (active, shadow *Entry) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	active = c.entries[activeSlot(name)]
	shadow = c.entries[shadowSlot(name)]
	active.acquire()
	shadow.acquire()
	return active, shadow
}

// acquireActive is Acquire for a caller that needs no shadow.
func (c *Catalog) acquireActive(name string) *Entry {
	active, shadow := c.Acquire(name)
	shadow.Release()
	return active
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
		list = append(list, c.describe(name))
	}
	return list
}

func (c *Catalog) describe(name string) api.Model {
	m := api.Model{Name: name}
	c.mu.RLock()
	if line := c.index.Models[name]; line != nil {
		m.Scenario = line.Scenario
		m.Stored = line.Versions
		m.Shadow = line.Shadow
	}
	c.mu.RUnlock()

	entry := c.acquireActive(name)
	if entry == nil {
		return m
	}
	defer entry.Release()
	m.Version = entry.Version
	m.Scenario = entry.Rules.Scenario
	m.Shipped = entry.Shipped
	model, err := entry.Model()
	if err != nil {
		m.Error = err.Error()
		return m
	}
	m.Schema = model.Schema.Name
	m.SchemaVersion = model.Schema.Version
	m.Features = model.Schema.Columns
	return m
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
