package scenario

// Sense says which way a metric is better.
type Sense uint8

// The senses.
const (
	// Neutral is for a figure that describes the load, or that is neither good nor bad.
	Neutral Sense = iota
	LowerIsBetter
	HigherIsBetter
	// Fault counts work left undone or done badly. Lower is better, and it qualifies every verdict, since a policy
	// that rejects jobs needs fewer hosts for the rest.
	Fault
)

// Measure is the name of a metric, which ends in its unit, and the way in which the metric is better.
type Measure struct {
	Name  string
	Sense Sense
}

// Measure returns a measure of this sense.
func (sense Sense) Measure(name string) Measure { return Measure{Name: name, Sense: sense} }

// Better reports whether a is a better value than b. Of a neutral measure, no value is.
func (m Measure) Better(a, b float64) bool {
	switch m.Sense {
	case LowerIsBetter, Fault:
		return a < b
	case HigherIsBetter:
		return a > b
	}
	return false
}

// Metric is one figure.
type Metric struct {
	Measure
	Value float64
	// Series, if set, splits Value over equal spans of time.
	Series []float64
	// Samples, if set, is the values that Value is the mean of.
	Samples []float64
}

// Of returns the metric that has this value.
func (m Measure) Of(value float64) Metric { return Metric{Measure: m, Value: value} }

// Over returns the metric with a series, from its running total at the start of each of so many spans.
// With too few totals it has none.
func (m Metric) Over(totals []float64, spans int) Metric {
	if len(totals) < spans {
		return m
	}
	m.Series = make([]float64, spans)
	end := m.Value
	for i := spans - 1; i >= 0; i-- {
		m.Series[i] = end - totals[i]
		end = totals[i]
	}
	return m
}

// Metric returns the named metric, or the zero Metric.
func (r *Result) Metric(name string) Metric {
	for _, m := range r.Metrics {
		if m.Name == name {
			return m
		}
	}
	return Metric{}
}
