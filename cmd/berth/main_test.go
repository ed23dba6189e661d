package main

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/berth/berth/internal/config"
)

// settle runs a command line as far as its settings, and returns them.
func settle(args ...string) (values map[string]string, err error) {
	root := newRoot()
	cmd, _, _ := root.Find(args)
	cmd.Args = cobra.ArbitraryArgs
	cmd.Flags().VisitAll(func(f *pflag.Flag) { f.Annotations = nil })
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		values = config.Values(cmd.Flags())
		return nil
	}
	root.SetArgs(args)
	err = root.Execute()
	return values, err
}

func writeConfig(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "berth.yaml")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// sampleValue returns a value, other than its default, that a flag accepts.
func sampleValue(f *pflag.Flag) string {
	byType := map[string]string{
		"bool": "true", "duration": "7m0s", "table|json|csv": "csv", "intSlice": "7,9", "stringSlice": "a,b",
		"namespace/name": "a/b",
	}
	value := cmp.Or(byType[f.Value.Type()], "77")
	for _, inRange := range []string{"1", "0.25"} {
		if f.Value.Set(value) != nil {
			value = inRange
		}
	}
	return value
}

// checkSetting gives one flag of a command line a value through its key, and then through its variable.
func checkSetting(t *testing.T, args []string, f *pflag.Flag) {
	want := sampleValue(f)
	text := want
	if strings.Contains(want, ",") {
		text = "[" + want + "]"
	}
	t.Setenv(config.Variable(f.Name), "")
	got, err := settle(append(args, "--config", writeConfig(t, f.Name+": "+text))...)
	if err != nil || got[f.Name] != want {
		t.Errorf("from its key: %q, %v", got[f.Name], err)
	}
	t.Setenv(config.Variable(f.Name), want)
	got, err = settle(args...)
	if err != nil || got[f.Name] != want {
		t.Errorf("from its variable: %q, %v", got[f.Name], err)
	}
}

func TestEverySettingWorksFromItsVariableAndItsKey(t *testing.T) {
	var visit func(cmd *cobra.Command, args []string)
	visit = func(cmd *cobra.Command, args []string) {
		for _, sub := range cmd.Commands() {
			visit(sub, slices.Concat(args, []string{sub.Name()}))
		}
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			t.Run(strings.Join(args, " ")+" "+f.Name, func(t *testing.T) { checkSetting(t, args, f) })
		})
	}
	visit(newRoot(), nil)
}

func TestFlagsWinOverVariablesAndVariablesOverTheFile(t *testing.T) {
	t.Setenv("BERTH_MAX_HOSTS", "2")
	t.Setenv("BERTH_MAX_TASKS", "2")
	t.Setenv("BERTH_CONFIG", writeConfig(t, "max-hosts: 1\nmax-tasks: 1\nmax-work: 1e9\nsteps: 5\n"))
	got, err := settle("serve", "--max-hosts", "3")
	if err != nil || got["max-hosts"] != "3" || got["max-tasks"] != "2" || got["max-work"] != "1000000000" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestBadSettingsAreErrors(t *testing.T) {
	for text, want := range map[string]string{"lisen: x": `unknown key "lisen"`, "max-hosts: many": `"many"`} {
		_, err := settle("serve", "--config", writeConfig(t, text))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
