package suite

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/scenario/pack"
	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/tests/playtest"
)

// steadily is a policy's figures for 1,000 jobs whose lower bound is 100 host-hours.
func steadily(policy string, hostHours, rejections float64) evaluate.Result {
	return evaluate.Result{Policy: policy, Metrics: map[string]float64{
		scenario.HostHours.Name:           hostHours,
		scenario.LowerBoundHostHours.Name: 100,
		pack.Rejections.Name:              rejections,
		pack.Tasks.Name:                   1000,
	}}
}

func stranding(policy string, percent float64) evaluate.Result {
	return evaluate.Result{Policy: policy, Metrics: map[string]float64{pack.StrandedPercent.Name: percent}}
}

func TestASteadyRowsRivalRejectsNoMoreThanTheSubject(t *testing.T) {
	row := Row{Mode: "none"}.measured(&evaluate.Comparison{
		Measures: []scenario.Measure{scenario.HostHours, pack.Rejections},
		Results: []evaluate.Result{
			steadily("own", 132, 10),
			steadily("shirking", 105, 12),
			steadily("close", 120, 10.5), // less than one job in a thousand more
			steadily("wasteful", 150, 0),
		},
	})
	if row.rival != "close" {
		t.Errorf("the rival is %q", row.rival)
	}
	playtest.Near(t, "the gap", row.behindPercent, 100*(132.0-120)/120)
	playtest.Near(t, "the waste", row.Waste["own"], 32)
	playtest.Near(t, "the rejected share", row.Rejected["own"], 1)
}

func TestAFillsGapIsInWhatWasAllocated(t *testing.T) {
	row := Row{Mode: fillMode}.measured(&evaluate.Comparison{
		Measures: []scenario.Measure{pack.StrandedPercent},
		Results:  []evaluate.Result{stranding("own", 16), stranding("worst", 30), stranding("worse", 20)},
	})
	if row.rival != "worse" {
		t.Errorf("the rival is %q", row.rival)
	}
	playtest.Near(t, "the gap", row.behindPercent, 100*(80.0-84)/80)
}

func TestMeansWeighTracesEquallyAndTheVerdictListsLosses(t *testing.T) {
	row := func(trace string, waste, behind float64, rival string) Row {
		return Row{
			Trace: trace, Hosts: 20, Fleet: equalFleet, Mode: fillMode,
			Waste: map[string]float64{"own": waste}, behindPercent: behind, rival: rival,
		}
	}
	result := &Result{
		Policies: []string{"own"},
		Rows:     []Row{row("a", 1, 0.9, "other"), row("a", 3, 5, ""), row("b", 10, 2.5, "other")},
	}
	tables := result.Tables()
	if want := []any{equalFleet, fillMode, ((1+3)/2.0 + 10) / 2}; !slices.Equal(tables[1].Rows[0], want) {
		t.Errorf("the means are %v, want %v", tables[1].Rows, want)
	}
	want := []string{
		"own is more than 1% behind the best other policy in 1 of 3 rows.",
		"  b, 20 equal hosts, fill: 2.5% behind other",
	}
	if !slices.Equal(tables[2].Notes, want) {
		t.Errorf("the verdict is %q", tables[2].Notes)
	}
}

// options runs two heuristics on a stand-in for the trace lcg, whose equal hosts have 16 CPUs. Its 100 jobs come a
// second apart, and each runs for a second. Those of the earlier half take 8 CPUs, and the rest 6.
func options(t *testing.T, sizes ...int) Options {
	t.Helper()
	text := "id,arrival_seconds,duration_seconds,cpu\n"
	for i := range 100 {
		text += fmt.Sprintf("%d,%d,1,%d\n", i, i, 8-2*(i/50))
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{"swf/LCG.swf.gz": {Data: []byte(text)}}); err != nil {
		t.Fatal(err)
	}
	policies, err := evaluate.Finder{}.FindAll(t.Context(), "pack", []string{"best-fit", "first-fit"})
	if err != nil {
		t.Fatal(err)
	}
	return Options{Traces: dir, Only: []string{"lcg"}, Sizes: sizes, Policies: policies, Log: io.Discard}
}

func TestTheHeldOutPartIsTheLaterHalf(t *testing.T) {
	for _, test := range []struct {
		heldOut  bool
		stranded float64
	}{
		{false, 0},                   // two jobs of 8 fill a host
		{true, 100 * (16 - 12) / 16}, // two jobs of 6 leave 4
	} {
		o := options(t, 4)
		o.HeldOut = test.heldOut
		result, err := Run(t.Context(), o)
		if err != nil {
			t.Fatal(err)
		}
		var rows []string
		for _, row := range result.Rows {
			rows = append(rows, row.Fleet+" "+row.Mode)
		}
		const want = "equal fill, equal none, equal noisy, mixed fill, mixed none, mixed noisy"
		if got := strings.Join(rows, ", "); got != want {
			t.Fatalf("the rows are %s", got)
		}
		playtest.Near(t, "what a fill strands", result.Rows[0].Waste["best-fit"], test.stranded)
	}
}

func TestATraceTooSmallForAFleetHasNoSteadyRow(t *testing.T) {
	// To take 60% of 10,000 × 16 CPUs, a peak of 8 must grow 12,000 times, and 50 jobs then become 600,000.
	o := options(t, 10_000)
	lcg := sources[len(sources)-1]
	jobs, stretch, err := lcg.read(o.Traces, false)
	if err != nil {
		t.Fatal(err)
	}
	trials, leftOut, err := lcg.trials(&o, jobs, stretch)
	if err != nil || len(trials) != 2 || !slices.Contains(leftOut, "lcg on 10000 equal hosts") {
		t.Errorf("got %d trials, leaving out %q, and %v", len(trials), leftOut, err)
	}
}

func TestALoopRowCountsMovesAndFindsTheBestRuleInHindsight(t *testing.T) {
	moving := func(policy string, hostHours, moves float64) evaluate.Result {
		result := steadily(policy, hostHours, 0)
		result.Metrics[pack.Moves.Name] = moves
		return result
	}
	own := []evaluate.Result{moving("own", 108, 2)}
	rules := []evaluate.Result{moving("threshold:1:0", 102, 20), moving("balanced:0.1:0", 120, 1)}
	for cost, want := range map[float64]string{
		0.25: "map[karpenter:7 own:8.5] threshold:1:0 7",
		4:    "map[karpenter:82 own:16] balanced:0.1:0 24",
	} {
		row := newLoopRow("a", cost, own, rules)
		if got := fmt.Sprint(row.Waste, " ", row.BestRule, " ", row.BestRuleWaste); got != want {
			t.Errorf("at %g: got %s, want %s", cost, got, want)
		}
	}
}

func TestTheLoopHasARowAndAVerdictForEachCost(t *testing.T) {
	o := options(t)
	o.LoopSizes = []int{4, 6}
	result, err := Run(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	if len(result.Rows) != 0 || len(result.Loop) != 3 || len(result.Loop[0].Waste) != 5 {
		t.Fatalf("got %+v", result)
	}
	result.Loop = []LoopRow{
		{Trace: "a", MoveCostHours: 1, Waste: map[string]float64{"best-fit": 11}, BestRuleWaste: 10},
		{Trace: "b", MoveCostHours: 1, Waste: map[string]float64{"best-fit": 21}, BestRuleWaste: 30},
	}
	const want = "is -20.0% against each trace's best rule, and at worst +10.0%, on a."
	if verdict := result.loopTables()[1].Notes; !strings.HasSuffix(verdict[0], want) {
		t.Errorf("the verdict is %q", verdict)
	}
}

func TestBadOptionsNameTheCause(t *testing.T) {
	for want, spoil := range map[string]func(*Options){
		"at least two policies":       func(o *Options) { o.Policies = o.Policies[:1] },
		"fleets of 4 to":              func(o *Options) { o.Sizes = []int{3} },
		`no trace is named ["other"]`: func(o *Options) { o.Only = []string{"other"} },
		"no such file":                func(o *Options) { o.Traces = filepath.Join(o.Traces, "missing") },
	} {
		o := options(t, 4)
		spoil(&o)
		_, err := Run(t.Context(), o)
		playtest.Refused(t, err, want)
	}
}
