package models

import (
	"cmp"
	"log/slog"
	"path/filepath"
	"sync"

	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/models/store"
)

// Entry is one version of a named model, which may have failed to load.
type Entry struct {
	Name, Version string
	Shipped       bool
	Rules         *rules.Set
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

// acquire begins a use. It does nothing to a nil entry.
func (e *Entry) acquire() {
	if e != nil {
		e.users.Add(1)
	}
}

// retire frees the model once the calls in flight have ended on it.
func (e *Entry) retire() {
	e.users.Wait()
	m, err := e.Model()
	if err != nil {
		return // it never loaded, so there is nothing to free
	}
	if err := m.Close(); err != nil {
		slog.Warn("freeing a model", "name", e.Name, "version", e.Version, "error", err)
	}
}

// shippedEntry returns the entry of a model that is built in.
func (c *Catalog) shippedEntry(r *rules.Set, file []byte) *Entry {
	load := func() (*Model, error) { return Load(c.ctx, c.config.Library, r.Scenario, file) }
	return &Entry{Name: r.Scenario, Version: store.Version(file), Shipped: true, Rules: r, Model: sync.OnceValues(load)}
}

// looseEntry returns the entry of the folder's NAME.onnx. Nothing has checked that file yet, so it must
// pass a trial before it loads.
func (c *Catalog) looseEntry(name string) *Entry {
	file, readErr := ReadFile(filepath.Join(c.config.Dir, name+".onnx"))
	r := rulesOrPack(name)
	if m, err := Inspect(name, file); err == nil {
		r = m.Rules
	}
	load := func() (*Model, error) {
		if readErr != nil {
			return nil, readErr
		}
		if err := c.trial(c.ctx, name, file); err != nil {
			return nil, err
		}
		return Load(c.ctx, c.config.Library, name, file)
	}
	return &Entry{Name: name, Version: store.Version(file), Rules: r, Model: sync.OnceValues(load)}
}

// storedEntry returns the entry of a version in the folder's index, which passed its trial when it was added.
func (c *Catalog) storedEntry(name, scenario, version string) *Entry {
	file, readErr := c.folder().File(version)
	load := func() (*Model, error) {
		if readErr != nil {
			return nil, readErr
		}
		return Load(c.ctx, c.config.Library, name, file)
	}
	return &Entry{Name: name, Version: version, Rules: rulesOrPack(scenario), Model: sync.OnceValues(load)}
}

// rulesOrPack returns a scenario's rules, or pack's for an unknown one. Even a broken model needs rules,
// for the heuristic that answers in its place.
func rulesOrPack(scenario string) *rules.Set {
	r, _ := rules.Find(scenario)
	return cmp.Or(r, rules.Pack)
}
