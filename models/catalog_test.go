package models_test

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"testing"

	"github.com/berth/berth/models"
	"github.com/berth/berth/models/modeltest"
	"github.com/berth/berth/models/ort"
	"github.com/berth/berth/models/store"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newCatalog returns a catalog of a folder. Its trial only loads a model, so no test depends on speed.
func newCatalog(t *testing.T, dir string) *models.Catalog {
	t.Helper()
	trial := func(ctx context.Context, name string, file []byte) error {
		m, err := models.Load(ctx, ort.Library{}, name, file)
		if err != nil {
			return err
		}
		return m.Close()
	}
	c, err := models.NewCatalog(t.Context(), models.Config{Dir: dir, Trial: trial})
	must(t, err)
	return c
}

func wantVersions(t *testing.T, c *models.Catalog, wantActive, wantShadow string) {
	t.Helper()
	active, shadow := c.Acquire("pack")
	defer active.Release()
	defer shadow.Release()
	gotShadow := ""
	if shadow != nil {
		gotShadow = shadow.Version
	}
	if _, err := active.Model(); err != nil || active.Version != wantActive || gotShadow != wantShadow {
		t.Fatalf("active %q, shadow %q, %v; want %q and %q", active.Version, gotShadow, err, wantActive, wantShadow)
	}
}

func TestAVersionIsAddedShadowedActivatedAndRolledBack(t *testing.T) {
	ctx := t.Context()
	file, _ := models.Shipped("pack")
	shipped := store.Version(file)
	dir := t.TempDir()
	c := newCatalog(t, dir)
	added, err := c.Add(ctx, "pack", modeltest.Numbered(1))
	must(t, err)
	wantVersions(t, c, shipped, "")

	must(t, c.Shadow(ctx, "pack", added))
	wantVersions(t, c, shipped, added)

	refuse := func(_ context.Context, candidate, active *models.Model) error {
		return errors.New(candidate.Version + " against " + active.Version)
	}
	if err := c.Activate(ctx, "pack", added, refuse); err == nil || err.Error() != added+" against "+shipped {
		t.Fatalf("a gate that refuses gave %v", err)
	}
	wantVersions(t, c, shipped, added)

	must(t, c.Activate(ctx, "pack", added, nil))
	wantVersions(t, c, added, "")
	wantVersions(t, newCatalog(t, dir), added, "")

	must(t, c.Rollback(ctx, "pack"))
	wantVersions(t, c, shipped, "")
	if err := c.Rollback(ctx, "pack"); !errors.Is(err, models.ErrRefused) {
		t.Errorf("a second rollback gave %v", err)
	}
}

func TestANameKeepsItsScenario(t *testing.T) {
	_, err := newCatalog(t, t.TempDir()).Add(t.Context(), "queue", modeltest.Numbered(1))
	if !errors.Is(err, models.ErrRefused) || !strings.Contains(err.Error(), `"queue" is a model for queue`) {
		t.Errorf("got %v", err)
	}
}

func TestAVersionThatDoesNotLoadTakesNoTraffic(t *testing.T) {
	dir := t.TempDir()
	c := newCatalog(t, dir)
	added, err := c.Add(t.Context(), "pack", modeltest.Numbered(1))
	must(t, err)
	must(t, c.Activate(t.Context(), "pack", added, nil))
	must(t, store.Dir(dir).Update(func(index *store.Index) error {
		index.Models["pack"].Activate("0123456789ab") // no such file is stored
		return nil
	}))
	// Any change makes the catalog read the index again.
	if err := c.Shadow(t.Context(), "pack", ""); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
	wantVersions(t, c, added, "")
}
