package sweep

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/tests/playtest"
)

func read(t *testing.T, text string) (*Sweep, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "sweep.yaml")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return Read(path, func(_, flag string) bool { return flag != "unknown" })
}

func mustRead(t *testing.T, text string) *Sweep {
	t.Helper()
	s, err := read(t, text)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// fakeBerth records its command lines. Each result has one metric, named after the first setting.
type fakeBerth struct {
	mutex sync.Mutex
	lines []string
	// failOn is an argument that makes a run fail.
	failOn string
}

func (b *fakeBerth) run(_ context.Context, args []string, out io.Writer) error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.lines = append(b.lines, strings.Join(args, " "))
	if slices.Contains(args, b.failOn) {
		return errors.New("it failed")
	}
	_, value, _ := strings.Cut(args[1], "=")
	_, err := fmt.Fprintf(out, `{"results": [{"policy": "p", "metrics": {%q: 1}}]}`, value)
	return err
}

// sweep runs a share, and returns the command lines in order.
func (b *fakeBerth) sweep(t *testing.T, s *Sweep, dir string, share Share) ([]string, error) {
	b.lines = nil
	err := Runner{Dir: dir, Share: share, Log: io.Discard, Berth: b.run}.Run(t.Context(), s)
	return slices.Sorted(slices.Values(b.lines)), err
}

var whole = Share{Of: 1}

func TestEveryCombinationRunsInOneShare(t *testing.T) {
	s := mustRead(t, "command: eval\nsettings: {c: x, a: 0}\nvary: {a: [1, 2], b: [[4], [4, 8]]}")
	for index, want := range [][]string{
		{"eval --a=1 --b=4 --c=x --format=json", "eval --a=2 --b=4,8 --c=x --format=json"},
		{"eval --a=1 --b=4,8 --c=x --format=json"},
		{"eval --a=2 --b=4 --c=x --format=json"},
	} {
		got, err := new(fakeBerth).sweep(t, s, t.TempDir(), Share{Index: index, Of: 3})
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("share %d ran %q, %v; want %q", index, got, err, want)
		}
	}
	_, err := new(fakeBerth).sweep(t, s, t.TempDir(), Share{Index: 3, Of: 3})
	playtest.Refused(t, err, "--index 3 is not from 0 to below --indexes 3")
}

func TestOnlyFailedAndNewRunsAreDoneTheSecondTime(t *testing.T) {
	dir, berth := t.TempDir(), &fakeBerth{failOn: "--a=1"}
	first := mustRead(t, "command: eval\nvary: {a: [1, 2]}")
	lines, err := berth.sweep(t, first, dir, whole)
	playtest.Refused(t, err, "it failed")
	if len(lines) != 2 {
		t.Errorf("after a failure it ran only %q", lines)
	}
	_, err = first.Merge(dir)
	playtest.Refused(t, err, "1 of 2 runs have no result")

	berth.failOn = ""
	lines, err = berth.sweep(t, mustRead(t, "command: eval\nvary: {a: [3, 2, 1]}"), dir, whole)
	want := []string{"eval --a=1 --format=json", "eval --a=3 --format=json"}
	if err != nil || !slices.Equal(lines, want) {
		t.Errorf("it ran %q, %v; want %q", lines, err, want)
	}
}

func TestTrainingGetsAFolderAndEndsInAComparison(t *testing.T) {
	s, dir := mustRead(t, "command: train\nsettings: {seed: 1}"), t.TempDir()
	lines, err := new(fakeBerth).sweep(t, s, dir, whole)
	want := "train --seed=1 --format=json --compare --out=" + filepath.Join(dir, s.runs[0].name)
	if err != nil || lines[0] != want {
		t.Errorf("it ran %q, %v; want %q", lines, err, want)
	}
}

func TestAMergedTableLeavesAMissingMetricEmpty(t *testing.T) {
	s, dir := mustRead(t, "command: eval\nvary: {scenario: [pack, queue]}"), t.TempDir()
	if _, err := new(fakeBerth).sweep(t, s, dir, whole); err != nil {
		t.Fatal(err)
	}
	merged, err := s.Merge(dir)
	if err != nil {
		t.Fatal(err)
	}
	table := merged.CSV()
	if !slices.Equal(table.Header, []string{"run", "scenario", "result_of", "pack", "queue"}) ||
		!slices.Equal(table.Rows[0], []any{s.runs[0].name, "pack", "p", 1.0, ""}) ||
		!slices.Equal(table.Rows[1], []any{s.runs[1].name, "queue", "p", "", 1.0}) {
		t.Errorf("got %+v", table)
	}
}

func TestAFolderIsNamedForItsSettingsAndFoundByItsDigest(t *testing.T) {
	s, dir := mustRead(t, "command: eval\nvary: {trace: [../a b.csv], hidden: [[4, 8]]}"), t.TempDir()
	if got, want := s.runs[0].name, "hidden=4,8_trace=..-a-b.csv_"+s.runs[0].digest; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if _, err := new(fakeBerth).sweep(t, s, dir, whole); err != nil {
		t.Fatal(err)
	}
	// The first release named each folder by the digest alone.
	if err := os.Rename(filepath.Join(dir, s.runs[0].name), filepath.Join(dir, s.runs[0].digest)); err != nil {
		t.Fatal(err)
	}
	if lines, err := new(fakeBerth).sweep(t, s, dir, whole); len(lines) > 0 || err != nil {
		t.Errorf("it ran %q again: %v", lines, err)
	}
}

func TestARunIsDoneAgainWhenItsTraceChanges(t *testing.T) {
	trace, dir := filepath.Join(t.TempDir(), "trace.csv"), t.TempDir()
	for _, step := range []struct {
		content string
		runs    int
	}{{"first", 1}, {"first", 0}, {"second", 1}, {"first", 0}} {
		if err := os.WriteFile(trace, []byte(step.content), 0o644); err != nil {
			t.Fatal(err)
		}
		lines, err := new(fakeBerth).sweep(t, mustRead(t, "command: eval\nsettings: {trace: "+trace+"}"), dir, whole)
		if len(lines) != step.runs || err != nil {
			t.Errorf("with the %s trace it ran %q: %v", step.content, lines, err)
		}
	}
}

func TestAScenariosSettingGoesOnlyToItsOwnRuns(t *testing.T) {
	s := mustRead(t, "command: eval\nsettings: {queue-vms: 3}\nvary: {scenario: [pack, queue]}")
	lines, err := new(fakeBerth).sweep(t, s, t.TempDir(), whole)
	want := []string{"eval --queue-vms=3 --scenario=queue --format=json", "eval --scenario=pack --format=json"}
	if !slices.Equal(lines, want) || err != nil {
		t.Errorf("it ran %q: %v", lines, err)
	}
}

func TestRunsThatDifferOnlyInTheirSeedsHaveAMean(t *testing.T) {
	m := &Merged{varied: []string{"rate", "seed"}}
	for i, cost := range []float64{1, 2, 3, 7, 7, 7} {
		m.Runs = append(m.Runs, Outcome{
			Settings: map[string]string{"rate": fmt.Sprint(i / 3), "seed": fmt.Sprint(i % 3)},
			Results:  []evaluate.Result{{Policy: "p", Metrics: map[string]float64{"cost": cost}}},
		})
	}
	means := m.means()
	if len(means) != 2 || means[0].Runs != 3 || means[1].Metrics["cost"] != (Estimate{Mean: 7}) {
		t.Fatalf("got %+v", means)
	}
	// Student's t for two degrees of freedom is 4.303, and the standard error is 1/√3.
	if got := means[0].Metrics["cost"]; got.Mean != 2 || math.Abs(got.HalfWidth-4.303/math.Sqrt(3)) > 1e-3 {
		t.Errorf("got %+v", got)
	}
}

func TestABadSweepNamesTheCause(t *testing.T) {
	hundred := "[" + strings.Repeat("1, ", 99) + "1]"
	for _, test := range []struct{ text, want string }{
		{"command: serve", `command "serve" is not train or eval`},
		{"command: eval\nvery: {}", `unknown field "very"`},
		{"command: eval\nsettings: {unknown: 1}", `"unknown" is not a flag of berth eval`},
		{"command: train\nsettings: {out: x}", `"out" is not a flag of berth train that a sweep can set`},
		{"command: eval\nvary: {a: []}", "vary.a has 0 values"},
		{"command: eval\nvary: {a: [1, '1']}", "vary repeats a value"},
		{fmt.Sprintf("command: eval\nvary: {a: %[1]s, b: %[1]s, c: %[1]s}", hundred), "from 1 to 100000 runs"},
	} {
		_, err := read(t, test.text)
		playtest.Refused(t, err, test.want)
	}
}
