package main

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/berth/berth/tests/playtest"
)

// berth runs a command line in this process, and returns all that it prints.
func berth(t *testing.T, line string) (string, error) {
	var out bytes.Buffer
	root := newRoot()
	root.SetArgs(strings.Fields(line))
	root.SetOut(&out)
	root.SetErr(&out)
	err := root.ExecuteContext(t.Context())
	return out.String(), err
}

func write(t *testing.T, name, text string) {
	t.Helper()
	if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

// traceOf has 200 jobs, whose last columns are the same.
func traceOf(columns, cells string) string {
	text := "id,arrival_seconds,duration_seconds," + columns + "\n"
	for i := range 200 {
		text += fmt.Sprintf("j%d,%d,%d,%s\n", i, 60*i, 600+i*i, cells)
	}
	return text
}

const quickly = " --steps 2000 --validation-episodes 2 --validations 1 --episodes 1 --siblings 2"

func TestAFlagThatWouldDoNothingIsRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "request.json", `{"hosts": []}`)
	for line, words := range map[string]string{
		"eval --dispatch-rate 24":                          "--dispatch-rate does nothing without --scenario dispatch",
		"dump --scenario queue --pack-hosts 3":             "--pack-hosts does nothing without --scenario pack",
		"eval --scenario queue --batch-jobs 4":             "--batch-jobs does nothing without --scenario pack",
		"eval --trace t.csv --pack-hosts 3":                "--pack-hosts does nothing without generated load",
		"eval --pack-fill-share 1":                         "does nothing without berth train",
		"eval --present best-fit":                          "--present does nothing without --report",
		"models activate pack 0 --models . --trace t.csv":  "--trace does nothing without --gate",
		"serve --headroom 0.1":                             "--headroom does nothing without --repack",
		"serve --kube-context prod":                        "--kube-context does nothing without --kubeconfig",
		"plan request.json --allow jobs":                   "--allow does nothing without a Kubernetes cluster",
		"plan request.json --ready-timeout 1m":             "--ready-timeout does nothing without --apply",
		"plan request.json --vcpus-per-core 4":             "does nothing without an RVTools inventory",
		"plan request.json --prometheus-labels cluster=eu": "does nothing without --prometheus",
	} {
		_, err := berth(t, line)
		playtest.Refused(t, err, words)
	}
}

func TestAVariableMayBeMeantForAnotherCommand(t *testing.T) {
	t.Setenv("BERTH_PRICES", "prices.csv")
	t.Setenv("BERTH_DISPATCH_RATE", "24")
	for _, line := range []string{"eval --pack-hosts 5", "eval --scenario queue --queue-tasks 50"} {
		if _, err := berth(t, line+" --policy random --seeds 1"); err != nil {
			t.Errorf("%s: %v", line, err)
		}
	}
}

func TestTrainingNamesTheFlagsThatItsLearnerDoesNotUse(t *testing.T) {
	out, err := berth(t, "train --scenario queue --algo q-learning --steps 500 --sigma 1 --rate 0.1 --out "+t.TempDir())
	if err != nil || !strings.Contains(out, "--sigma is not used: it is for es") || strings.Contains(out, "--rate") {
		t.Errorf("%v: %s", err, out)
	}
}

func TestHelpShowsOnlyTheChosenScenariosFlags(t *testing.T) {
	for line, want := range map[string][2]string{
		"eval --help":                  {"--pack-hosts", "--queue-vms"},
		"eval --scenario queue --help": {"--queue-vms", "--move-cost-hours"},
	} {
		out, err := berth(t, line)
		if err != nil || !strings.Contains(out, want[0]) || strings.Contains(out, want[1]) {
			t.Errorf("%s: %v: %s", line, err, out)
		}
	}
}

func TestOnlyBerthsOwnFilesAreReplaced(t *testing.T) {
	t.Chdir(t.TempDir())
	const training = "train --scenario queue --algo q-learning --steps 500 --out "
	const report = "eval --scenario queue --queue-tasks 50 --policy fcfs --seeds 1 --report "
	for range 2 {
		for _, line := range []string{training + "run", "export run --out my.onnx", report + "my.html"} {
			if _, err := berth(t, line); err != nil {
				t.Fatalf("%s: %v", line, err)
			}
		}
	}
	for file, line := range map[string]string{
		"notes.html": report + "notes.html",
		"other.onnx": "export run --out other.onnx",
		"model.onnx": training + ".",
		"curve.csv":  training + ".",
	} {
		write(t, file, "mine")
		_, err := berth(t, line)
		playtest.Refused(t, err, file+" exists and is not")
		if text, _ := os.ReadFile(file); string(text) != "mine" {
			t.Errorf("%s replaced %s", line, file)
		}
	}
}

func TestARunDoesNotResumeOnAChangedTrace(t *testing.T) {
	t.Chdir(t.TempDir())
	const line = "train --trace trace.csv --out run" + quickly
	write(t, "trace.csv", strings.ReplaceAll(traceOf("cpu", "2"), "0,2\n", "0,16\n"))
	for range 2 {
		if _, err := berth(t, line); err != nil {
			t.Fatal(err)
		}
	}
	write(t, "trace.csv", traceOf("cpu", "3"))
	_, err := berth(t, line)
	playtest.Refused(t, err, "have changed since it began")
}

func TestUnitsAndColumnsInDoubtAreRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "hosts.csv", "id,count,cpu,memory,site\nh,40,64,256Gi,Ghent\n")
	const line = "eval --policy best-fit --trace trace.csv"
	for _, test := range []struct{ columns, cells, flags, words string }{
		{"cpu,memory", "2,32", " --hosts hosts.csv", "no job asks for more than 32 memory"},
		{"cpu,memory", "2,32768", " --hosts hosts.csv", "are the units the same?"},
		{"cpu,memory", "2000,32Gi", " --hosts hosts.csv", "most jobs ask for more than the largest host has, 64 cpu"},
		{"cpu,shift", "2,3", "", `the columns ["shift"] may be no resources`},
		{"cpu,shift", "2,3", " --hosts hosts.csv", "if it is no resource, remove the column"},
	} {
		write(t, "trace.csv", traceOf(test.columns, test.cells))
		_, err := berth(t, line+test.flags)
		playtest.Refused(t, err, test.words)
	}
	write(t, "trace.csv", traceOf("cpu,memory,user", "2,32Gi,1001"))
	out, err := berth(t, line+" --hosts hosts.csv")
	if err != nil || !strings.Contains(out, `["user"] are no resources`) || !strings.Contains(out, `["site"] are no`) {
		t.Errorf("%v: %s", err, out)
	}
}

func TestAConfigFilesExtensionMayBeInAnyCase(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "berth.YAML", "max-hosts: 7")
	if got, err := settle("serve", "--config", "berth.YAML"); err != nil || got["max-hosts"] != "7" {
		t.Errorf("got %q, %v", got["max-hosts"], err)
	}
}
