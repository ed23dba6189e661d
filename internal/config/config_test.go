package config

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func sampleFlags() *Flags {
	f := NewFlags("sample")
	for _, name := range []string{"typed", "from-env", "from-file", "unset"} {
		f.Int(name, 0, "")
	}
	f.IntSlice("widths", []int{9}, "")
	return f
}

func TestAFlagBeatsAVariableWhichBeatsTheFile(t *testing.T) {
	t.Setenv("BERTH_TYPED", "2")
	t.Setenv("BERTH_FROM_ENV", "2")
	path := filepath.Join(t.TempDir(), "berth.yaml")
	const document = "typed: 3\nfrom-env: 3\nfrom-file: 3\nwidths: [4, 5]\nof-another-command: 6\n"
	f := sampleFlags()
	err := errors.Join(
		os.WriteFile(path, []byte(document), 0o644),
		f.Parse([]string{"--typed", "1"}),
		FromEnvironment(f),
		FromFile(f, path, func(string) bool { return true }),
	)
	want := map[string]string{"typed": "1", "from-env": "2", "from-file": "3", "unset": "0", "widths": "4,5"}
	if got := Values(f); err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestAnErrorSaysWhereTheValueCameFrom(t *testing.T) {
	for document, want := range map[string]string{
		"tpyed: 1":    `recipe: unknown key "tpyed"`,
		"typed: many": "recipe: typed: invalid argument",
		"typed: [":    "reading recipe",
	} {
		err := FromYAML(sampleFlags(), "recipe", []byte(document))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", document, err, want)
		}
	}
	t.Setenv("BERTH_FROM_ENV", "many")
	if err := FromEnvironment(sampleFlags()); err == nil || !strings.HasPrefix(err.Error(), "BERTH_FROM_ENV: ") {
		t.Errorf("got %v", err)
	}
}
