package evaluate

import (
	"strings"

	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/internal/output"
)

// units is the endings of metrics' names, and what each is written as after a number.
var units = []struct{ ending, symbol string }{
	{"_seconds", " s"}, {"_ms", " ms"}, {"_percent", "%"}, {"_kwh", " kWh"}, {"_ppm", " ppm"}, {"_watts", " W"},
}

// plainWords is for the metrics whose names would puzzle a newcomer.
var plainWords = map[string]string{
	"host_hours":            "host-hours",
	"host_hours_with_moves": "host-hours including moves",
	"cost_with_moves":       "cost including moves",
	"hosts_after":           "hosts left on",
	"rejections":            "jobs turned away",
	"stranded_percent":      "capacity left unusable if the fleet fills",
	"waited_percent":        "jobs that had to wait",
	"peak_hosts":            "hosts on at the peak",
	"decision_ms":           "time to decide",
	"slav_ppm":              "breaches of service level",
	"makespan_seconds":      "time to finish all work",
}

// unitOf splits a metric's name into what is measured and the symbol of its unit, which may be empty.
func unitOf(m scenario.Measure) (what, symbol string) {
	for _, unit := range units {
		if what, found := strings.CutSuffix(m.Name, unit.ending); found {
			return what, unit.symbol
		}
	}
	return m.Name, ""
}

// Words is a metric as it is named in a sentence.
func Words(m scenario.Measure) string {
	if words, ok := plainWords[m.Name]; ok {
		return words
	}
	what, _ := unitOf(m)
	return strings.ReplaceAll(what, "_", " ")
}

// Axis is a metric as it is named on a chart.
func Axis(m scenario.Measure) string {
	if _, symbol := unitOf(m); symbol != "" {
		return Words(m) + ", " + strings.TrimSpace(symbol)
	}
	return Words(m)
}

// figure writes a result's metric with its unit.
func (r *Result) figure(m scenario.Measure) string {
	_, symbol := unitOf(m)
	return output.Number(r.Mean(m)) + symbol
}

// amount writes a result's metric as a phrase that names it, such as "12 host-hours" or "a mean response of 2 s".
func (r *Result) amount(m scenario.Measure) string {
	_, symbol := unitOf(m)
	switch {
	case m == scenario.EnergyKWh:
		return r.figure(m) + " of energy"
	case symbol == "" && !strings.HasPrefix(m.Name, "cost"):
		return r.figure(m) + " " + Words(m)
	}
	return "a " + Words(m) + " of " + r.figure(m)
}

// listed joins some phrases as a sentence would.
func listed(phrases []string) string {
	last := len(phrases) - 1
	if last < 1 {
		return strings.Join(phrases, "")
	}
	return strings.Join(phrases[:last], ", ") + " and " + phrases[last]
}
