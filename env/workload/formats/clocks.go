package formats

import (
	"fmt"
	"math"
	"time"

	"github.com/berth/berth/env/workload"
)

const yearSeconds = 365.25 * 24 * 3600

// A count of seconds between these is taken for a date: they are 2001 and 2100.
const earliestEpoch, latestEpoch = 1e9, 4.1e9

// dateOf is the date of a count of seconds, or the zero time if it does not seem to count from 1970.
func dateOf(seconds float64) time.Time {
	if seconds < earliestEpoch || seconds > latestEpoch {
		return time.Time{}
	}
	return time.Unix(int64(seconds), 0).UTC()
}

// fractions is the units, other than seconds, in which clocks count from 1970.
var fractions = []struct {
	perSecond float64
	name      string
}{{1e3, "1ms"}, {1e6, "1us"}, {1e9, "1ns"}}

// inFractions returns the seconds of a count that is a date only in some fraction of a second, and that fraction.
func inFractions(count float64) (seconds float64, unit string) {
	if count <= latestEpoch {
		return count, ""
	}
	for _, f := range fractions {
		if seconds := count / f.perSecond; !dateOf(seconds).IsZero() {
			return seconds, f.name
		}
	}
	return count, ""
}

// checkClocks refuses jobs, in order of arrival, whose times cannot all be seconds on one clock.
func checkClocks(jobs []workload.Job) error {
	const mostYears = 20
	ending, ageless := 0, 0
	for i, job := range jobs {
		if gap := (job.Arrival - jobs[max(i-1, 0)].Arrival) / yearSeconds; gap > mostYears || math.IsNaN(gap) {
			return fmt.Errorf("job %.40q arrives %.3g years after the one before it: "+
				"are all times in seconds, and counted from the same moment?", job.ID, gap)
		}
		if !math.IsInf(job.Seconds, 1) {
			ending++
			if job.Seconds > mostYears*yearSeconds {
				ageless++
			}
		}
	}
	if span := jobs[len(jobs)-1].Arrival / yearSeconds; span > 2*mostYears {
		return fmt.Errorf("its arrivals span %.3g years: give their time_unit in a mapping", span)
	}
	if 2*ageless > ending {
		return fmt.Errorf("most jobs run for over %d years: are their ends on the same clock as their starts, "+
			"and their durations in seconds? A job that never ends has an empty cell", mostYears)
	}
	return nil
}
