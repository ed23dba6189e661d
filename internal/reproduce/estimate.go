package reproduce

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/internal/evaluate"
)

// These are the verdicts on a claim.
const (
	verdictHolds  = "holds"
	verdictFails  = "does not hold"
	verdictUntold = "cannot be told"
	// verdictCalibrated is for a figure that the scenario was fitted to give.
	verdictCalibrated = "calibrated to match"
	verdictUnlearned  = "no verdict: nothing was learned"
)

// estimate is a figure as each seed of training gave it, on episodes of its own.
type estimate []float64

func (e estimate) mean() float64 { return stat.Mean(e, nil) }

// interval is the 95% interval of the mean.
func (e estimate) interval() (low, high float64) {
	half := evaluate.HalfWidth(e)
	return e.mean() - half, e.mean() + half
}

// below judges whether the figure is under a limit.
func (e estimate) below(limit float64) string {
	switch low, high := e.interval(); {
	case high < limit:
		return verdictHolds
	case low >= limit:
		return verdictFails
	}
	return verdictUntold
}

// above judges whether the figure is over a limit.
func (e estimate) above(limit float64) string {
	return e.with(e, func(value, _ float64) float64 { return -value }).below(-limit)
}

// near judges whether the figure is within a tolerance of another.
func (e estimate) near(figure, tolerance float64) string {
	return allOf(e.above(figure-tolerance), e.below(figure+tolerance))
}

// better judges whether a change in a metric is for the better.
func (e estimate) better(metric scenario.Measure) string {
	if metric.Better(1, 0) {
		return e.above(0)
	}
	return e.below(0)
}

// allOf is the verdict on several statements together.
func allOf(verdicts ...string) string {
	for _, worst := range []string{verdictFails, verdictUntold} {
		if slices.Contains(verdicts, worst) {
			return worst
		}
	}
	return verdictHolds
}

// with combines two figures, seed by seed.
func (e estimate) with(other estimate, combine func(ours, theirs float64) float64) estimate {
	combined := make(estimate, len(e))
	for i := range e {
		combined[i] = combine(e[i], other[i])
	}
	return combined
}

func (e estimate) minus(other estimate) estimate {
	return e.with(other, func(ours, theirs float64) float64 { return ours - theirs })
}

// percentOver is the percentage by which the figure is above another. It is taken of the other's mean, so that a
// seed on which that is zero does no harm.
func (e estimate) percentOver(other estimate) estimate {
	base := math.Abs(other.mean())
	return e.with(other, func(ours, theirs float64) float64 {
		if base == 0 {
			return 0
		}
		return 100 * (ours - theirs) / base
	})
}

// in words the figure with a unit, such as "0.512 ± 0.021 s".
func (e estimate) in(decimals int, unit string) string {
	return fmt.Sprintf("%.*f ± %.*f%s", decimals, e.mean(), decimals, evaluate.HalfWidth(e), unit)
}

// percent words a change, such as "-12.70% ± 0.35".
func (e estimate) percent() string {
	return fmt.Sprintf("%+.2f%% ± %.2f", e.mean(), evaluate.HalfWidth(e))
}
