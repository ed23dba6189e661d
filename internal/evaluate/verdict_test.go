package evaluate

import (
	"context"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/internal/output"
)

var present = Rival{"b", "its rival"}

func TestAVerdictByHand(t *testing.T) {
	const role = " b, its rival and also the best free choice "
	for _, test := range []struct {
		name                string
		episodes            []scripted
		standing, drawbacks string
	}{
		{
			"a plain win",
			[]scripted{pair(90, 100)},
			"90 hosts; in hosts that is 10% less than" + role + "(100 hosts).",
			"Against b nothing is worse.",
		},
		{
			"a win that is bought with rejections",
			[]scripted{{"a": {hosts: 90, rejections: 5}, "b": {hosts: 100}}},
			"10% less than",
			"Against b it is worse in jobs turned away (5 against 0).",
		},
		{
			"a loss that does more of the work",
			[]scripted{{"a": {hosts: 101.5}, "b": {hosts: 100, rejections: 5}}},
			"1.5% more than",
			"Against b it is worse in hosts (101.5 against 100), but it is better in jobs turned away (0 against 5).",
		},
		{
			// The differences are -3 and 1. Student's t for one degree is 12.706, and their standard error is 2.
			"a gain within the noise",
			[]scripted{pair(97, 100), pair(101, 100)},
			"1.0% less than, though within the noise of," + role,
			"Against b nothing is worse.",
		},
	} {
		got := compare(t, planOf(test.episodes...)).Verdict(present)
		if len(got) != 3 || !strings.Contains(got[1], test.standing) || got[2] != test.drawbacks {
			t.Errorf("%s: got %q", test.name, got)
		}
	}
}

// drawn is an episode in which each policy has the metrics that were drawn for it.
type drawn map[string][]scenario.Metric

func (d drawn) Play(_ context.Context, p decide.Policy, _ scenario.Options) (*scenario.Result, error) {
	return &scenario.Result{Cost: d[p.Name()][0].Value, Metrics: d[p.Name()]}, nil
}

var everySort = []scenario.Measure{
	scenario.HostHours, scenario.EnergyKWh, scenario.SpanHours, scenario.UtilisationPercent, rejections,
	scenario.MissedDeadlines, scenario.MeanWaitSeconds,
}

// drawComparison has a model and two heuristics. Their metrics often tie, and are now and then zero.
func drawComparison(t *testing.T, r workload.Rand) *Comparison {
	episodes := make([]drawn, 1+r.IntN(3))
	for i := range episodes {
		episodes[i] = drawn{}
		for _, m := range everySort {
			usual := r.LogBetween(0.01, 1e5)
			for _, policy := range []string{"model", "b", "c"} {
				value := usual * workload.Pick(r, 1, 1, 1.00001, r.Between(0.5, 2), r.Between(0.5, 2), 0)
				episodes[i][policy] = append(episodes[i][policy], m.Of(value))
			}
		}
	}
	source := func(seed uint64) (scenario.Episode, error) { return episodes[seed], nil }
	load := &scenario.Load{Source: source}
	return compare(t, Plan{Policies: policies("model", "b", "c"), Seeds: len(episodes), Load: load})
}

var namedPair = regexp.MustCompile(`(?:in|,|and) ([a-z][a-z -]*?) \(([\d.e-]+)[^ ]*(?: s| kWh)? against ([\d.e-]+)`)

func TestAVerdictNamesAllThatIsWorseWithItsOwnFigures(t *testing.T) {
	for seed := range uint64(300) {
		c := drawComparison(t, workload.NewRand(seed, 0))
		verdict, ours := c.Verdict(present), c.Find("model")
		for i, clause := range strings.Split(verdict[2], "; ") {
			theirs := c.Find(c.rivals(present)[i].Policy)
			checkNames(t, clause, ours, theirs)
			checkFigures(t, clause, ours, theirs)
			for _, r := range []*Result{ours, theirs} {
				want := output.Number(r.Mean(scenario.HostHours)) + " host-hours"
				if !strings.Contains(verdict[1], want) {
					t.Fatalf("seed %d: %s lacks %s", seed, verdict[1], want)
				}
			}
		}
	}
}

// checkNames holds a clause to naming each metric that is clearly worse, and none that is not worse.
func checkNames(t *testing.T, clause string, ours, theirs *Result) {
	worse, _, _ := strings.Cut(clause, "but it is better")
	for _, m := range everySort {
		a, b := ours.Mean(m), theirs.Mean(m)
		clearlyWorse := m.Better(b, a) && math.Abs(a-b) > 0.002*max(a, b)
		named := strings.Contains(worse, Words(m)+" (")
		if clearlyWorse && !named || named && !m.Better(b, a) {
			t.Fatalf("%s is %v against %v: %s", m.Name, a, b, clause)
		}
	}
}

// checkFigures reads each pair of figures back, and holds it to the metric that it follows.
func checkFigures(t *testing.T, clause string, ours, theirs *Result) {
	pairs := namedPair.FindAllStringSubmatch(clause, -1)
	if len(pairs) != strings.Count(clause, "(") {
		t.Fatalf("found %d pairs in: %s", len(pairs), clause)
	}
	for _, pair := range pairs {
		m := everySort[slices.IndexFunc(everySort, func(m scenario.Measure) bool {
			return strings.HasSuffix(pair[1], Words(m))
		})]
		for i, r := range []*Result{ours, theirs} {
			if figure, _ := strconv.ParseFloat(pair[2+i], 64); math.Abs(figure-r.Mean(m)) > 0.001*r.Mean(m) {
				t.Fatalf("%s of %s is %v: %s", m.Name, r.Policy, r.Mean(m), clause)
			}
		}
	}
}

func TestTheBestHeuristicDoesNotWinByRejecting(t *testing.T) {
	plan := planOf(scripted{
		"model":    {hosts: 70, cost: 1},
		"cheapest": {hosts: 100, rejections: 1, cost: 2},
		"lean":     {hosts: 95, rejections: 1, cost: 3},
		"shirking": {hosts: 50, rejections: 40, cost: 9},
	})
	plan.Policies = policies("shirking", "model", "cheapest", "lean")
	c := compare(t, plan)
	for but, want := range map[string]string{"model": "lean", "lean": "cheapest"} {
		if got := c.BestHeuristic(but).Policy; got != want {
			t.Errorf("apart from %s, the best is %s, want %s", but, got, want)
		}
	}
	var charts []string
	for _, chart := range c.Page(Rival{Policy: "cheapest"}).Charts {
		charts = append(charts, chart.Title)
	}
	if !slices.Equal(charts, []string{"hosts (less is better)", "jobs turned away (less is better)"}) {
		t.Errorf("the report has the charts %q", charts)
	}
}
