package evaluate

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/berth/berth/env/scenario"
)

// Difference is a paired difference.
type Difference struct {
	Mean float64 `json:"mean"`
	// Interval is the 95% confidence interval. It is nil where there is only one observation.
	Interval *[2]float64 `json:"interval_95,omitempty"`
}

// blocks is how many spans of time a replay is cut into for its intervals.
const blocks = 10

// difference is one result's metric less another's.
func (c *Comparison) difference(ours, theirs *Result, m scenario.Measure) Difference {
	d := Difference{Mean: ours.Mean(m) - theirs.Mean(m)}
	if pairs := c.pairs(ours, theirs, m); len(pairs) > 1 {
		half := HalfWidth(pairs)
		d.Interval = &[2]float64{d.Mean - half, d.Mean + half}
	}
	return d
}

// pairs returns observations of a difference, usually one for each seed. The seeds of a replay share their arrivals
// and would give a falsely narrow interval, so a replay has one for each span of time, or none if it has no series.
func (c *Comparison) pairs(ours, theirs *Result, m scenario.Measure) []float64 {
	if !c.replay {
		pairs := ours.Values(m)
		floats.Sub(pairs, theirs.Values(m))
		return pairs
	}
	a, b := ours.Series(m), theirs.Series(m)
	if len(a) < blocks || len(a) != len(b) {
		return nil
	}
	pairs := make([]float64, blocks)
	for i := range a {
		pairs[i*blocks/len(a)] += blocks * (a[i] - b[i])
	}
	return pairs
}

// HalfWidth is half the width of the 95% interval of the mean of two or more values, by Student's t.
func HalfWidth(values []float64) float64 {
	n := float64(len(values))
	return distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975) * math.Sqrt(max(stat.Variance(values, nil), 0)/n)
}

// inDoubt reports whether the interval includes zero.
func (d Difference) inDoubt() bool { return d.Interval != nil && d.Interval[0]*d.Interval[1] <= 0 }

// Text words a difference: as a percentage of base, unless base is too small for that to mean much.
func (d Difference) Text(base float64) string {
	const mostTimes = 10
	scale, meanFormat, marginFormat := 1.0, "%+.3g", " ± %.3g"
	if base > 0 && d.Mean < mostTimes*base {
		scale = 100 / base
		meanFormat = "%+.2f%%"
		marginFormat = " ± %.2f"
	}
	text := fmt.Sprintf(meanFormat, d.Mean*scale)
	if d.Interval != nil {
		text += fmt.Sprintf(marginFormat, (d.Interval[1]-d.Mean)*scale)
	}
	return text
}
