// Package golden compares a test's results with those that were recorded in a file.
package golden

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"testing"
)

// File is a recording: one line for each result, with its name and its digest.
type File struct {
	t        testing.TB
	path     string
	recorded map[string]string
	checked  map[string]bool
	seen     strings.Builder
}

// Open reads a recording. If there is none, the test writes it and fails, so that a person looks at it.
// The test also fails if it ends without having checked every result that was recorded.
func Open(t testing.TB, path string) *File {
	f := &File{t: t, path: path, checked: map[string]bool{}}
	text, err := os.ReadFile(path)
	if err != nil {
		t.Cleanup(func() { t.Errorf("wrote %s: %v", path, os.WriteFile(path, []byte(f.seen.String()), 0o644)) })
		return f
	}
	f.recorded = map[string]string{}
	for line := range strings.Lines(string(text)) {
		digest, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		f.recorded[name] = digest
	}
	t.Cleanup(f.reportUnchecked)
	return f
}

func (f *File) reportUnchecked() {
	for name := range f.recorded {
		if !f.checked[name] {
			f.t.Errorf("%s is in %s, and was not checked", name, f.path)
		}
	}
}

// Check fails the test if a result is not the one that was recorded under its name. A name that the recording lacks,
// such as that of a later policy, passes.
func (f *File) Check(name, result string) {
	f.t.Helper()
	digest := fmt.Sprintf("%.6x", sha256.Sum256([]byte(result)))
	f.seen.WriteString(digest + " " + name + "\n")
	f.checked[name] = true
	if want, recorded := f.recorded[name]; recorded && digest != want {
		f.t.Errorf("%s is not as %s has it: %.2000s", name, f.path, result)
	}
}
