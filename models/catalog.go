package models

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/models/ort"
)

// Entry is a named model, which may have failed to load.
type Entry struct {
	Name    string
	Version string
	Shipped bool
	Rules   *decide.Rules
	// Model loads the model on the first call, and gives the same answer ever after.
	Model func() (*Model, error)
}

// Catalog is the models that can be asked for by name. It is safe for concurrent use.
type Catalog struct {
	entries map[string]*Entry
}

// NewCatalog lists the shipped models, and each NAME.onnx in dir, which may be empty. A file named
// after a shipped model takes its place.
func NewCatalog(ctx context.Context, library ort.Library, dir string) (*Catalog, error) {
	c := &Catalog{entries: map[string]*Entry{}}
	add := func(name string, file []byte, shipped bool) {
		entry := &Entry{Name: name, Version: Version(file), Shipped: shipped, Rules: rules.Pack}
		if m, err := Inspect(name, file); err == nil {
			entry.Rules = m.Rules
		} else if r, err := rules.Find(name); err == nil {
			entry.Rules = r
		}
		entry.Model = sync.OnceValues(func() (*Model, error) { return Load(ctx, library, name, file) })
		c.entries[name] = entry
	}
	for _, r := range rules.All {
		if file, ok := Shipped(r.Scenario); ok {
			add(r.Scenario, file, true)
		}
	}
	if dir == "" {
		return c, nil
	}
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("reading the model folder: %w", err)
	}
	for _, f := range files {
		if name, ok := strings.CutSuffix(f.Name(), ".onnx"); ok {
			file, err := os.ReadFile(filepath.Join(dir, f.Name()))
			if err != nil {
				return nil, err
			}
			add(name, file, false)
		}
	}
	return c, nil
}

// Find returns the entry of a name, or nil.
func (c *Catalog) Find(name string) *Entry { return c.entries[name] }

// Entries lists the models by name.
func (c *Catalog) Entries() []*Entry {
	return slices.SortedFunc(maps.Values(c.entries), func(a, b *Entry) int { return strings.Compare(a.Name, b.Name) })
}

// LoadAll loads every model, and returns the faults of those that fail.
func (c *Catalog) LoadAll() (err error) {
	for _, entry := range c.Entries() {
		_, fault := entry.Model()
		err = errors.Join(err, fault)
	}
	return err
}
