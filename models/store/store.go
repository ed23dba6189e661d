// Package store is the model folder: files named by their content, which never change, and an index
// that says which is active. A file is stored before the index names it, and each is written
// atomically, so a crash at any point leaves the folder usable.
package store

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

// Format is the version of the folder's layout and index.
const Format = 1

const (
	indexFile   = "index.json"
	versionsDir = "versions"
	// versionBytes is how much of a file's hash makes its version.
	versionBytes = 6
)

// Dir is a model folder.
type Dir string

// Index is the state of a folder.
type Index struct {
	Format int              `json:"format"`
	Models map[string]*Line `json:"models"`
}

// Line is the versions of one name.
type Line struct {
	Scenario string   `json:"scenario"`
	Versions []string `json:"versions"`
	// Active is empty if the name is served by what it would be with no index.
	Active string `json:"active,omitempty"`
	// Earlier is what was active before, the latest last.
	Earlier []string `json:"earlier,omitempty"`
	Shadow  string   `json:"shadow,omitempty"`
}

// Version names a model file by its content.
func Version(file []byte) string {
	sum := sha256.Sum256(file)
	return hex.EncodeToString(sum[:versionBytes])
}

var validVersion = regexp.MustCompile(`^[0-9a-f]{12}$`)

func (d Dir) path(parts ...string) string {
	return filepath.Join(append([]string{string(d)}, parts...)...)
}

// Index reads the index. A folder without one has no versions.
func (d Dir) Index() (*Index, error) {
	index := &Index{Format: Format}
	if err := index.read(d.path(indexFile)); err != nil {
		return nil, fmt.Errorf("reading %s: %w", d.path(indexFile), err)
	}
	if index.Models == nil {
		index.Models = map[string]*Line{}
	}
	maps.DeleteFunc(index.Models, func(_ string, l *Line) bool { return l == nil })
	return index, nil
}

// read fills the index from a file, if there is one.
func (index *Index) read(path string) error {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	err = json.Unmarshal(text, index)
	// A newer format may well fail to parse, and its number explains more than the parser can.
	if index.Format > Format {
		return fmt.Errorf("its format is %d, and this Berth reads up to %d: upgrade Berth", index.Format, Format)
	}
	return err
}

// File returns a stored version, which must still match its name.
func (d Dir) File(version string) ([]byte, error) {
	if !validVersion.MatchString(version) {
		return nil, fmt.Errorf("%.40q is not a version: %w", version, fs.ErrNotExist)
	}
	file, err := os.ReadFile(d.path(versionsDir, version+".onnx"))
	if err == nil && Version(file) != version {
		err = fmt.Errorf("the stored version %s has been changed; add the model again", version)
	}
	return file, err
}

// Put stores a file. No name has it until Update says so.
func (d Dir) Put(file []byte) error {
	dir := d.path(versionsDir)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(dir, Version(file)+".onnx"), file, 0o444, renameio.WithTempDir(dir))
}

// Update changes the index. Processes that do so at once take turns.
func (d Dir) Update(change func(*Index) error) error {
	lock := flock.New(d.path(".lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	index, err := d.Index()
	if err != nil {
		return err
	}
	if err := change(index); err != nil {
		return err
	}
	text, err := json.MarshalIndent(index, "", "  ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(d.path(indexFile), text, 0o644, renameio.WithTempDir(string(d)))
}

// Activate makes a version the active one, and remembers the one before.
func (l *Line) Activate(version string) {
	const remembered = 100
	if version != l.Active {
		l.Earlier = append(l.Earlier, l.Active)
		l.Earlier = slices.Delete(l.Earlier, 0, max(0, len(l.Earlier)-remembered))
		l.Active = version
	}
	if l.Shadow == version {
		l.Shadow = ""
	}
}
