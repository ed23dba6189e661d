package evaluate

import (
	"cmp"
	"slices"

	"github.com/berth/berth/env/scenario"
)

// goal is the metric that a scenario is about. Less is better.
func (c *Comparison) goal() scenario.Measure { return c.Measures[0] }

// faults lists the other metrics that count work left undone or done badly.
func (c *Comparison) faults() (faults []scenario.Measure) {
	for _, m := range c.Measures[1:] {
		if m.Sense == scenario.Fault {
			faults = append(faults, m)
		}
	}
	return faults
}

// Best returns the first of the results that has the best metric, or nil if there are none.
func Best(m scenario.Measure, results []*Result) (best *Result) {
	for _, r := range results {
		if best == nil || m.Better(r.Mean(m), best.Mean(m)) {
			best = r
		}
	}
	return best
}

// Undone is a result's first fault, such as its rejections. It is 0 if the scenario counts none.
func (c *Comparison) Undone(r *Result) float64 {
	if faults := c.faults(); len(faults) > 0 {
		return r.Mean(faults[0])
	}
	return 0
}

// BestRival returns the rival with the best goal, or nil if there is none. One that leaves more than mostUndone
// undone does not count, since it needs less only because it does less.
func (c *Comparison) BestRival(rivals []*Result, mostUndone float64) *Result {
	rivals = slices.DeleteFunc(slices.Clone(rivals), func(r *Result) bool { return c.Undone(r) > mostUndone })
	return Best(c.goal(), rivals)
}

// BestHeuristic is the best rival among the baselines, other than one policy. It may leave as much undone as the
// baseline of lowest cost does. It is nil if there is none.
func (c *Comparison) BestHeuristic(but string) *Result {
	var rivals []*Result
	for i := range c.Results {
		if r := &c.Results[i]; !r.isModel() && r.Policy != but {
			rivals = append(rivals, r)
		}
	}
	if len(rivals) == 0 {
		return nil
	}
	cheapest := slices.MinFunc(rivals, func(a, b *Result) int { return cmp.Compare(a.Cost(), b.Cost()) })
	return c.BestRival(rivals, c.Undone(cheapest))
}
