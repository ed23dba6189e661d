package models

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"github.com/berth/berth/baselines"
	"github.com/berth/berth/models/store"
)

// Why a change to the model folder is refused.
var (
	ErrNoFolder = errors.New("there is no model folder: give one as --models")
	ErrUnknown  = errors.New("is not in the model folder")
	ErrRefused  = errors.New("refused")
)

// validName is compiled when it is first needed, which spares every other command the time.
var validName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)
})

// Add stores a model under a name once it has passed its checks, and returns its version. It takes
// no traffic until it is activated.
func (c *Catalog) Add(ctx context.Context, name string, file []byte) (string, error) {
	if c.config.Dir == "" {
		return "", ErrNoFolder
	}
	if _, isBaseline := baselines.Find("", name); isBaseline || !validName().MatchString(name) {
		return "", fmt.Errorf("%w: the name %.80q must be up to 64 letters, digits, dots, dashes and underscores, "+
			"and no baseline's", ErrRefused, name)
	}
	m, err := Inspect(name, file)
	if err != nil {
		return "", refused(err)
	}
	if err := c.trial(ctx, name, file); err != nil {
		return "", refused(err)
	}
	return m.Version, c.change(func(index *store.Index) error {
		if err := c.enlist(index, name, m); err != nil {
			return err
		}
		return c.folder().Put(file)
	})
}

func refused(why error) error { return fmt.Errorf("%w: %w", ErrRefused, why) }

// enlist adds a model to the versions of a name. A name never changes its scenario.
func (c *Catalog) enlist(index *store.Index, name string, m *Model) error {
	line := index.Models[name]
	if line == nil {
		line = &store.Line{Scenario: m.Rules.Scenario}
		if base := c.base[name]; base != nil {
			line.Scenario = base.Rules.Scenario
		}
	}
	if line.Scenario != m.Rules.Scenario {
		return refused(fmt.Errorf("%q is a model for %s, and this file is for %s",
			name, line.Scenario, m.Rules.Scenario))
	}
	if !slices.Contains(line.Versions, m.Version) {
		line.Versions = append(line.Versions, m.Version)
	}
	index.Models[name] = line
	return nil
}

// Gate compares a candidate with the active model, which is nil if there is none that runs. Its
// error stops the activation.
type Gate func(ctx context.Context, candidate, active *Model) error

// Activate gives a name's traffic to a stored version, if gate, which may be nil, allows it.
func (c *Catalog) Activate(ctx context.Context, name, version string, gate Gate) error {
	if err := c.vet(ctx, name, version, gate); err != nil {
		return err
	}
	return c.changeLine(name, func(line *store.Line) error {
		line.Activate(version)
		return nil
	})
}

// Shadow has a stored version see a name's decisions, and never answer. An empty version ends that.
func (c *Catalog) Shadow(ctx context.Context, name, version string) error {
	if version != "" {
		if err := c.vet(ctx, name, version, nil); err != nil {
			return err
		}
	}
	return c.changeLine(name, func(line *store.Line) error {
		line.Shadow = version
		return nil
	})
}

// Rollback returns a name to what was active before: in the end, to the shipped model or to none.
func (c *Catalog) Rollback(ctx context.Context, name string) error {
	return c.changeLine(name, func(line *store.Line) error {
		last := len(line.Earlier) - 1
		if last < 0 {
			return fmt.Errorf("%w: %q has no earlier version to return to", ErrRefused, name)
		}
		line.Active = line.Earlier[last]
		line.Earlier = line.Earlier[:last]
		if line.Active == "" {
			return nil
		}
		return c.vet(ctx, name, line.Active, nil)
	})
}

// vet loads a stored version again, since the file or the runtime may have changed since it was added.
func (c *Catalog) vet(ctx context.Context, name, version string, gate Gate) error {
	if c.config.Dir == "" {
		return ErrNoFolder
	}
	index, err := c.folder().Index()
	if err != nil {
		return err
	}
	if line := index.Models[name]; line == nil || !slices.Contains(line.Versions, version) {
		return fmt.Errorf("version %.80q of %.80q %w", version, name, ErrUnknown)
	}
	file, err := c.folder().File(version)
	if err != nil {
		return refused(err)
	}
	candidate, err := Load(ctx, c.config.Library, name, file)
	if err != nil {
		return refused(err)
	}
	if gate != nil {
		err = c.askGate(ctx, name, candidate, gate)
	}
	return errors.Join(err, candidate.Close())
}

// askGate has a gate compare a candidate with the active model of a name.
func (c *Catalog) askGate(ctx context.Context, name string, candidate *Model, gate Gate) error {
	entry := c.acquireActive(name)
	defer entry.Release()
	var active *Model
	if entry != nil {
		active, _ = entry.Model() // one that does not load counts as none
	}
	return gate(ctx, candidate, active)
}

// changeLine is change for one name, which must be in the index.
func (c *Catalog) changeLine(name string, change func(*store.Line) error) error {
	return c.change(func(index *store.Index) error {
		if index.Models[name] == nil {
			return fmt.Errorf("%.80q %w", name, ErrUnknown)
		}
		return change(index.Models[name])
	})
}

// change edits the folder's index, and returns once the result has taken traffic.
func (c *Catalog) change(change func(*store.Index) error) error {
	if c.config.Dir == "" {
		return ErrNoFolder
	}
	c.changing.Lock()
	defer c.changing.Unlock()
	if err := c.folder().Update(change); err != nil {
		return err
	}
	return c.refresh(beforeTraffic)
}
