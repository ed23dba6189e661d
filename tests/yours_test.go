package tests

import (
	"encoding/csv"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/berth/berth/env/feature"
	"github.com/berth/berth/internal/traceinfo"
	"github.com/berth/berth/models/modeltest"
	"github.com/berth/berth/models/store"
	"github.com/berth/berth/tests/controlplane"
	"github.com/berth/berth/tests/playtest"
)

// The commands of the walk-through run as they are written, but for shorter training and another port.
func TestTheWalkThroughEndsInAReplyFromTheNewModel(t *testing.T) {
	dir := t.TempDir()
	script := "trap 'kill $(jobs -p)' EXIT\nset -e\n"
	guide := must(os.ReadFile("../docs/your-cluster.md"))
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(guide, -1) {
		script += string(block[1])
	}
	if err := os.Symlink(must(filepath.Abs("../examples")), filepath.Join(dir, "examples")); err != nil {
		t.Fatal(err)
	}
	address := "127.0.0.1:" + controlplane.FreePort(t)
	cmd := exec.CommandContext(t.Context(), "bash", "-c", strings.ReplaceAll(script, "127.0.0.1:8080", address))
	cmd.Dir = dir
	cmd.Env = append(berth.Command(t.Context()).Env, "PATH="+filepath.Dir(string(berth))+":"+os.Getenv("PATH"),
		"BERTH_LISTEN="+address, "BERTH_STEPS=300000", "BERTH_VALIDATION_EPISODES=8", "BERTH_GATE_TOLERANCE=0.05")
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	version := store.Version(must(os.ReadFile(filepath.Join(dir, "runs/mine/model.onnx"))))
	for _, want := range []string{
		`"kind":"onnx","version":"` + version, "last fifth", "the model that it started from", "commonest sizes",
	} {
		if !strings.Contains(string(output), want) {
			t.Errorf("the output lacks %s: %s", want, output)
		}
	}
	page := string(must(os.ReadFile(filepath.Join(dir, "saving.html"))))
	for _, want := range []string{
		"% less than least-allocated, assumed to be your policy today", "the best free choice",
		"Hosts in use over time", "stranded percent", "±",
	} {
		if !strings.Contains(page, want) {
			t.Errorf("the report lacks %s", want)
		}
	}
}

func TestALossIsReportedAsALoss(t *testing.T) {
	page := filepath.Join(t.TempDir(), "report.html")
	model := write(t, "bad.onnx", "%s", modeltest.Contrary())
	m := eval(t, "--policy", model, "--present", "best-fit", "--pack-hosts", "20", "--report", page)
	html := string(must(os.ReadFile(page)))
	if len(m) != 1 ||
		!strings.Contains(html, "% more than best-fit, your policy today") ||
		!strings.Contains(html, "Against best-fit it is worse in host-hours") {
		t.Errorf("got %v and %.2000s", m, html)
	}
	text := string(must(berth.Command(t.Context(), "train", "--trace", "../examples/trace.csv.gz", "--steps", "1",
		"--es-rate", "1e-30", "--rate", "1e-30", "--validation-episodes", "4", "--out", t.TempDir(),
		"--report", page).CombinedOutput()))
	if !strings.Contains(text, "Training gained nothing") || !strings.Contains(text, "Nothing was learned") {
		t.Errorf("got %s", text)
	}
	if !strings.Contains(string(must(os.ReadFile(page))), "The learning curve") {
		t.Error("the report has no curve")
	}
}

func TestPricesMakeMoneyTheGoalOfAReport(t *testing.T) {
	// Under first-fit, the host a is on for 3 hours and b for 1.
	trace := write(t, "trace.csv", "id,arrival_seconds,duration_seconds,cpu\nx,0,,3\ny,3600,3600,3\nz,10800,1,1\n")
	hosts := write(t, "hosts.csv", "id,cpu,instance_type\na,4,small\nb,8,large\n")
	prices := write(t, "prices.csv", "instance_type,price_per_hour\nsmall,0.5\nlarge,2\n")
	page := filepath.Join(t.TempDir(), "report.html")
	m := eval(t, "--policy", "first-fit", "--trace", trace, "--hosts", hosts, "--prices", prices, "--report", page)
	playtest.Near(t, "the cost", m[0]["cost"], 3*0.5+1*2)
	if html := string(must(os.ReadFile(page))); !strings.Contains(html, "; in cost that is") {
		t.Errorf("the verdict is not about cost: %.2000s", html)
	}
}

func TestABatchChangesOnlyWhatAModelDoes(t *testing.T) {
	// In this order the jobs take three hosts, as 4 + 4, 6 and 6. Two are enough, each with 6 + 4.
	trace := write(t, "trace.csv", "id,arrival_seconds,duration_seconds,cpu\na,0,,4\nb,0,,4\nc,0,,6\nd,0,,6\n")
	hosts := write(t, "hosts.csv", "id,cpu\nx,10\ny,10\nz,10\n")
	args := []string{"--policy", "pack,best-fit", "--trace", trace, "--hosts", hosts}
	single, batched := eval(t, args...), eval(t, append(args, "--batch-jobs", "50")...)
	if single[0]["peak_hosts"] != 3 || batched[0]["peak_hosts"] != 2 || !maps.Equal(single[1], batched[1]) {
		t.Errorf("one at a time: %v; in batches: %v", single, batched)
	}
}

func TestASweepIsSharedAndNothingFinishedIsDoneAgain(t *testing.T) {
	file := write(t, "sweep.yaml", "command: train\n"+
		"settings: {steps: 20000, validation-episodes: 2, pairs: 2, pack-hosts: 5}\n"+
		"vary: {seed: [1, 2, 3], hidden: [[4], [4, 4]]}")
	shared, alone := t.TempDir(), t.TempDir()
	index := func(i int) (runs int) {
		cmd := berth.Command(t.Context(), "sweep", file, "--out", shared, "--indexes=2")
		cmd.Env = append(cmd.Env, fmt.Sprint("BERTH_INDEX=", i))
		return strings.Count(string(must(cmd.CombinedOutput())), "Run ")
	}
	first := index(0)
	again := index(0)
	_, err := berth.Run(t.Context(), "sweep", file, "--out", shared, "--merge")
	if first != 3 || again != 0 || err == nil || !strings.Contains(err.Error(), "3 of 6 runs have no result") {
		t.Errorf("index 0 did %d runs and then %d; merging gave %v", first, again, err)
	}
	index(1)
	merged := run(t, "sweep", file, "--out", shared, "--merge", "--format=csv")
	whole := run(t, "sweep", file, "--out", alone, "--format=csv")
	if merged != whole || strings.Count(merged, ",trained,") != 6 {
		t.Errorf("merged:\n%s\nin one process:\n%s", merged, whole)
	}
}

func TestADumpHasOneChosenRowADecision(t *testing.T) {
	dump := run(t, "dump", "--policy", "best-fit", "--pack-hosts", "5")
	rows := must(csv.NewReader(strings.NewReader(dump)).ReadAll())
	chosen := map[string]int{}
	for _, row := range rows[1:] {
		chosen[row[1]] += must(strconv.Atoi(row[2]))
	}
	counts := slices.Compact(slices.Collect(maps.Values(chosen)))
	if len(chosen) < 50 || !slices.Equal(counts, []int{1}) || !slices.Equal(rows[0][5:], feature.PackV2.Columns) {
		t.Errorf("%d decisions have %v chosen rows, under %q", len(chosen), counts, rows[0])
	}
}

// The counts are those that the traces' own notes give.
func TestEveryPublicTraceLoadsAndReplays(t *testing.T) {
	for path, rows := range map[string]int{
		"azure-2017/vms-a.csv.gz":                          259159,
		"google-2011/task_events":                          271074,
		"alibaba-gpu-2025/disaggregated_DLRM_trace.csv.gz": 15945,
		"alibaba-gpu-2023/openb_pod_list_default.csv.gz":   5434,
		"alibaba-gpu-2023/openb_pod_list_gpuspec33.csv.gz": 5434,
		"alibaba-2017/batch_task.csv.gz":                   53695,
		"alibaba-2017/jobs.csv.gz":                         20939,
		"swf/KTH-SP2-1996-2.1-cln.swf.gz":                  18505,
		"swf/NASA-iPSC-1993-3.1-cln.swf.gz":                11466,
		"swf/LCG.swf.gz":                                   112163,
	} {
		info := runJSON[traceinfo.Info](t, "trace", "info", "--format=json", realTrace(t, path))
		counted := info.Jobs
		for _, skipped := range info.Skipped {
			counted += skipped
		}
		m := eval(t, "--policy", "first-fit", "--trace", realTrace(t, path))
		if info.Rows != rows || counted != rows || m[0]["tasks"] != float64(info.Jobs) {
			t.Errorf("%s: %d rows, %d jobs and skips %v, replayed as %v; want %d rows",
				path, info.Rows, info.Jobs, info.Skipped, m, rows)
		}
	}
}
