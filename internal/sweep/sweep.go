// Package sweep runs one command over a grid of settings, in one process or shared among several.
package sweep

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cast"
	"sigs.k8s.io/yaml"

	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/internal/inputs"
)

// Sweep is a sweep's file. Keys are the names of the command's flags.
type Sweep struct {
	// Command is "train" or "eval".
	Command string `json:"command"`
	// Settings hold for every run. There is a run for each combination of the values in Vary.
	Settings map[string]any   `json:"settings"`
	Vary     map[string][]any `json:"vary"`

	runs []run
}

// run is one combination.
type run struct {
	settings map[string]string
	args     []string
	// name has the settings that vary, and ends in digest. That is of all the settings, so a sweep that is changed
	// keeps the runs that it still has.
	name, digest string
	// files is the digest of the files that the run reads, and a dash, or is empty if it reads none that is here.
	files string
}

const maxRuns = 100_000

// Read reads a sweep. has reports whether a command has a flag.
func Read(path string, has func(command, flag string) bool) (*Sweep, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	s := new(Sweep)
	if err := yaml.UnmarshalStrict(text, s); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if err := s.expand(has); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

// reserved is the flags that a sweep sets itself, or whose files every run would write over.
var reserved = []string{"out", "format", "report"}

// expand lists the runs.
func (s *Sweep) expand(has func(command, flag string) bool) error {
	if s.Command != "train" && s.Command != "eval" {
		return fmt.Errorf("command %q is not train or eval", s.Command)
	}
	choices := map[string][]any{}
	for key, value := range s.Settings {
		choices[key] = []any{value}
	}
	maps.Copy(choices, s.Vary)
	s.runs = []run{{settings: map[string]string{}, args: []string{s.Command}}}
	for _, key := range slices.Sorted(maps.Keys(choices)) {
		if !has(s.Command, key) || slices.Contains(reserved, key) {
			return fmt.Errorf("%q is not a flag of berth %s that a sweep can set", key, s.Command)
		}
		if n := len(choices[key]); n == 0 || n*len(s.runs) > maxRuns {
			return fmt.Errorf("vary.%s has %d values, and a sweep has from 1 to %d runs", key, n, maxRuns)
		}
		s.runs = combine(s.runs, key, choices[key])
	}
	return s.nameRuns()
}

// combine returns each of the runs with each value of one more flag.
func combine(runs []run, flag string, values []any) (combined []run) {
	for _, r := range runs {
		for _, value := range values {
			next := run{settings: maps.Clone(r.settings)}
			next.settings[flag] = flagText(value)
			next.args = append(slices.Clone(r.args), "--"+flag+"="+next.settings[flag])
			combined = append(combined, next)
		}
	}
	return combined
}

func (s *Sweep) nameRuns() error {
	taken, digests := map[string]bool{}, fileDigests{}
	for i := range s.runs {
		r := &s.runs[i]
		r.args = slices.DeleteFunc(r.args, func(arg string) bool { return s.isForAnotherScenario(r, arg) })
		r.digest = fmt.Sprintf("%.6x", sha256.Sum256(fmt.Appendf(nil, "%q", r.args)))
		files, err := digests.of(r.settings)
		if err != nil {
			return err
		}
		r.files = files
		r.name = s.label(r) + r.files + r.digest
		if taken[r.name] {
			return fmt.Errorf("vary repeats a value: %q would run twice", r.args)
		}
		taken[r.name] = true
	}
	return nil
}

// isForAnotherScenario reports whether an argument is meant for other runs of a sweep that varies the scenario.
func (s *Sweep) isForAnotherScenario(r *run, arg string) bool {
	owner, _, _ := strings.Cut(strings.TrimPrefix(arg, "--"), "-")
	return s.Vary["scenario"] != nil && slices.Contains(rules.Names(), owner) && owner != r.settings["scenario"]
}

// fileDigests remembers the digests of runs' files, as most runs read the same.
type fileDigests map[string]string

func (known fileDigests) of(settings map[string]string) (string, error) {
	key := ""
	for _, flag := range inputs.Flags {
		key += settings[flag] + "\n"
	}
	if digest, ok := known[key]; ok {
		return digest, nil
	}
	digest, err := inputs.Digest(settings)
	if digest != "" {
		digest += "-"
	}
	known[key] = digest
	return digest, err
}

// unsafeInName finds what might not be allowed in a folder's name, or would need quoting in a shell.
var unsafeInName = regexp.MustCompile(`[^\w=,.-]`)

// label begins the name of a run's folder, as in "hidden=16,16_seed=1_".
func (s *Sweep) label(r *run) (label string) {
	const longest = 160
	for _, key := range slices.Sorted(maps.Keys(s.Vary)) {
		label += key + "=" + r.settings[key] + "_"
	}
	label = unsafeInName.ReplaceAllString(label, "-")
	return label[:min(len(label), longest)]
}

// findFolders gives each run the name of the folder in dir that is already its own, if there is one. Where the run's
// files are not at hand, as when results are merged elsewhere, that is the latest with its settings.
func (s *Sweep) findFolders(dir string) {
	entries, _ := os.ReadDir(dir) // a sweep that has not begun has no folder
	slices.SortFunc(entries, func(a, b os.DirEntry) int { return modified(b).Compare(modified(a)) })
	byDigest := map[string][]string{}
	for _, entry := range entries {
		name := entry.Name()
		digest := name[max(len(name)-len(s.runs[0].digest), 0):]
		byDigest[digest] = append(byDigest[digest], name)
	}
	for i := range s.runs {
		r := &s.runs[i]
		names := byDigest[r.digest]
		isOwn := func(name string) bool { return strings.HasSuffix(name, r.files+r.digest) }
		if at := slices.IndexFunc(names, isOwn); at >= 0 {
			r.name = names[at]
		}
	}
}

func modified(entry os.DirEntry) time.Time {
	info, err := entry.Info()
	if err != nil { // it has just been removed
		return time.Time{}
	}
	return info.ModTime()
}

func flagText(value any) string {
	if list, ok := value.([]any); ok {
		return strings.Join(cast.ToStringSlice(list), ",")
	}
	return cast.ToString(value)
}

func (r *run) result(dir string) string { return filepath.Join(dir, r.name, "result.json") }
