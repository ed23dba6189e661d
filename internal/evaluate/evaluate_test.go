package evaluate

import (
	"context"
	"math"
	"strings"
	"testing"

	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/scenario"
)

// scripted gives a policy named "b" the first of two figures, and any other the second.
type scripted [2]float64

func (s scripted) Play(_ context.Context, p decide.Policy, _ scenario.Options) (*scenario.Result, error) {
	value := s[1]
	if p.Name() == "b" {
		value = s[0]
	}
	return &scenario.Result{Metrics: []scenario.Metric{{Name: "m", Value: value}}}, nil
}

func compare(t *testing.T, episodes ...scripted) (*Comparison, error) {
	named := func(name string) Policy {
		return Policy{Name: name, New: func(uint64) decide.Policy { return &decide.Model{Label: name} }}
	}
	return Compare(t.Context(), Plan{Policies: []Policy{named("a"), named("b")}, Against: "b", Seeds: len(episodes),
		Load: &scenario.Load{Source: func(seed uint64) (scenario.Episode, error) { return episodes[seed], nil }}})
}

func TestPairedIntervalByHand(t *testing.T) {
	c, err := compare(t, scripted{100, 99}, scripted{500, 498}, scripted{900, 897})
	if err != nil {
		t.Fatal(err)
	}
	// The differences are -1, -2 and -3, with a deviation of 1. Student's t for 2 degrees is 4.3027.
	d := c.Results[0].Differences["m"]
	if half := 4.3027 / math.Sqrt(3); d.Mean != -2 || math.Abs(d.Interval[1]-(-2+half)) > 1e-4 || d.Text(500) != "-0.40% ± 0.50" {
		t.Errorf("got %v in %v: %s", d.Mean, d.Interval, d.Text(500))
	}
}

func TestANaNMetricIsAnError(t *testing.T) {
	if _, err := compare(t, scripted{1, math.NaN()}); err == nil || !strings.Contains(err.Error(), "m is NaN") {
		t.Errorf("got %v", err)
	}
}
