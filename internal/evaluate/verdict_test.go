package evaluate

import (
	"slices"
	"testing"
)

func TestAVerdictIsQualifiedByFaults(t *testing.T) {
	for _, test := range []struct {
		name     string
		episodes []scripted
		want     string
	}{
		{
			"a plain win",
			[]scripted{pair(90, 100)},
			"a beats its rival (b) in hosts: 90 against 100, -10.00%.",
		},
		{
			"a win that is bought with rejections",
			[]scripted{{"a": {hosts: 90, rejections: 5}, "b": {hosts: 100}}},
			"a beats its rival (b) in hosts, but is worse in rejections: 90 against 100, -10.00%. " +
				"It has rejections 5 against 0.",
		},
		{
			"a loss that does more of the work",
			[]scripted{{"a": {hosts: 110}, "b": {hosts: 100, rejections: 5}}},
			"a loses to its rival (b) in hosts, but is better in rejections: 110 against 100, +10.00%. " +
				"It has rejections 0 against 5.",
		},
		{
			// The differences are -3 and 1. Student's t for one degree is 12.706, and their standard error is 2.
			"a gain within the noise",
			[]scripted{pair(97, 100), pair(101, 100)},
			"a is level with its rival (b) in hosts: 99 against 100, -1.00% ± 25.41.",
		},
	} {
		c := compare(t, planOf(test.episodes...))
		if got := c.Judge(c.Find("a"), c.Find("b"), "its rival"); got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", test.name, got, test.want)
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
	for _, chart := range c.Page("cheapest").Charts {
		charts = append(charts, chart.Title)
	}
	if !slices.Equal(charts, []string{"hosts, by policy", "rejections, by policy"}) {
		t.Errorf("the report has the charts %q", charts)
	}
}
