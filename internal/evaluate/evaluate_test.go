package evaluate

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/tests/playtest"
)

var (
	hosts      = scenario.LowerIsBetter.Measure("hosts")
	rejections = scenario.Fault.Measure("rejections")
)

// figures is what one policy gets in a scripted episode.
type figures struct {
	hosts, rejections, cost float64
	series                  []float64
}

// scripted is an episode that gives each policy, by its name, some figures.
type scripted map[string]figures

func (s scripted) Play(_ context.Context, p decide.Policy, _ scenario.Options) (*scenario.Result, error) {
	f := s[p.Name()]
	goal := hosts.Of(f.hosts)
	goal.Series = f.series
	return &scenario.Result{Cost: f.cost, Metrics: []scenario.Metric{goal, rejections.Of(f.rejections)}}, nil
}

// policies returns policies that only have names. One named "model" has a version.
func policies(names ...string) (all []Policy) {
	for _, name := range names {
		p := Policy{Name: name, New: func(uint64) decide.Policy { return label{name: name} }}
		if name == "model" {
			p.Version = "1"
		}
		all = append(all, p)
	}
	return all
}

type label struct {
	decide.Policy
	name string
}

func (l label) Name() string { return l.name }

// planOf compares the policies a and b, on one seed for each episode.
func planOf(episodes ...scripted) Plan {
	source := func(seed uint64) (scenario.Episode, error) { return episodes[seed], nil }
	return Plan{Policies: policies("a", "b"), Against: "b", Seeds: len(episodes), Load: &scenario.Load{Source: source}}
}

func compare(t *testing.T, plan Plan) *Comparison {
	t.Helper()
	c, err := Compare(t.Context(), plan)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func pair(a, b float64) scripted { return scripted{"a": {hosts: a}, "b": {hosts: b}} }

func TestPairedIntervalByHand(t *testing.T) {
	c := compare(t, planOf(pair(99, 100), pair(498, 500), pair(897, 900)))
	// The differences are -1, -2 and -3, with a deviation of 1. Student's t for 2 degrees is 4.3027.
	d, half := c.Results[0].Differences["hosts"], 4.3027/math.Sqrt(3)
	if d.Mean != -2 || math.Abs(d.Interval[1]-(-2+half)) > 1e-4 || d.Text(500) != "-0.40% ± 0.50" {
		t.Errorf("got %v in %v: %s", d.Mean, d.Interval, d.Text(500))
	}
}

func TestAReplayIsPairedBySpansOfTime(t *testing.T) {
	plan := planOf(scripted{
		"a": {hosts: 20, series: []float64{1, 3, 1, 3, 1, 3, 1, 3, 1, 3}},
		"b": {hosts: 10, series: slices.Repeat([]float64{1}, 10)},
	})
	plan.Load.Replay = true
	c := compare(t, plan)
	// Scaled to the whole replay, the spans differ by 0 and 20 in turn, with a variance of 1000/9. Student's t for 9
	// degrees is 2.2622.
	d, half := c.Results[0].Differences["hosts"], 2.2622*math.Sqrt(1000.0/9/10)
	if d.Mean != 10 || math.Abs(d.Interval[1]-(10+half)) > 1e-3 {
		t.Errorf("got %v in %v", d.Mean, d.Interval)
	}
	if d := c.Results[0].Differences["rejections"]; d.Interval != nil {
		t.Errorf("a metric with no series has the interval %v", d.Interval)
	}
}

func TestADifferenceFromNextToNothingIsNotAPercentage(t *testing.T) {
	for base, want := range map[float64]string{0: "+12", 1: "+12", 48: "+25.00%"} {
		if got := (Difference{Mean: 12}).Text(base); got != want {
			t.Errorf("from %v: got %s, want %s", base, got, want)
		}
	}
}

func TestANaNMetricIsAnError(t *testing.T) {
	_, err := Compare(t.Context(), planOf(pair(math.NaN(), 1)))
	playtest.Refused(t, err, "a, seed 0: hosts is NaN")
}

func TestAPlanNeedsASeedAndItsEpisodes(t *testing.T) {
	_, err := Compare(t.Context(), planOf())
	playtest.Refused(t, err, "at least one policy and one seed")
	plan := planOf(pair(1, 1))
	plan.Load.Source = func(uint64) (scenario.Episode, error) { return nil, errors.New("no such episode") }
	_, err = Compare(t.Context(), plan)
	playtest.Refused(t, err, "no such episode")
}

// echo is an episode whose figures are its seed and its options.
type echo uint64

func (e echo) Play(_ context.Context, _ decide.Policy, options scenario.Options) (*scenario.Result, error) {
	metrics := []scenario.Metric{hosts.Of(float64(e))}
	if options.Report {
		metrics = append(metrics, rejections.Of(0))
	}
	return &scenario.Result{Cost: float64(options.Batch), Metrics: metrics}, nil
}

func TestEachEpisodeIsDrawnOnceAndPlayedAsThePlanSays(t *testing.T) {
	var draws atomic.Int32
	source := func(seed uint64) (scenario.Episode, error) {
		draws.Add(1)
		return echo(seed), nil
	}
	c := compare(t, Plan{
		Load:     &scenario.Load{Source: source},
		Policies: policies("a", "b"), Others: policies("b", "c"), Against: "c",
		FirstSeed: 5, Seeds: 2, Batch: 8, Brief: true,
	})
	if draws.Load() != 2 || len(c.Results) != 3 || len(c.Measures) != 1 {
		t.Fatalf("%d draws gave %+v", draws.Load(), c)
	}
	if c.Against != "a" {
		t.Errorf("differences are from %s, which was not asked for", c.Against)
	}
	for _, r := range c.Results {
		if !slices.Equal(r.Values(hosts), []float64{5, 6}) || r.Cost() != 8 {
			t.Errorf("%s played the seeds %v in batches of %v", r.Policy, r.Values(hosts), r.Cost())
		}
	}
}

func TestTheCSVHasEachDifferenceBesideTheMeans(t *testing.T) {
	table := compare(t, planOf(pair(3, 5))).CSV()
	const header = "policy hosts rejections hosts_difference hosts_low_95 hosts_high_95 " +
		"rejections_difference rejections_low_95 rejections_high_95"
	want := []any{"a", 3.0, 0.0, -2.0, "", "", 0.0, "", ""} // one seed gives no interval
	if strings.Join(table.Header, " ") != header || !slices.Equal(table.Rows[0], want) {
		t.Errorf("got %+v", table)
	}
}
