package metrics

import (
	"slices"
	"testing"
)

// values gathers the values of one metric, in the order of their labels.
func values(t *testing.T, m *Metrics, name string) (list []float64) {
	families, err := m.Gather()
	if err != nil {
		t.Fatal(err)
	}
	for _, family := range families {
		if family.GetName() != name {
			continue
		}
		for _, metric := range family.GetMetric() {
			list = append(list, metric.GetCounter().GetValue()+metric.GetGauge().GetValue())
		}
	}
	return list
}

func TestEachEndOfAdviceIsThereFromTheStart(t *testing.T) {
	if got := values(t, New(), "berth_advice_total"); !slices.Equal(got, []float64{0, 0, 0, 0}) {
		t.Errorf("got %v", got)
	}
}

func TestACallIsCountedAndDated(t *testing.T) {
	m := New()
	m.Called("nova", "advised")
	m.Called("nova", "advised")
	m.Called("nova", "no_fit")
	if got := values(t, m, "berth_scheduler_calls_total"); !slices.Equal(got, []float64{2, 1}) {
		t.Errorf("the counts are %v", got)
	}
	if got := values(t, m, "berth_scheduler_last_call_timestamp_seconds"); len(got) != 1 || got[0] <= 0 {
		t.Errorf("the times are %v", got)
	}
}

func TestGaugesAreReadAtEachScrape(t *testing.T) {
	m, level := New(), 1.0
	m.Gauges("level", "A level.", []string{"tank"}, func(set func(float64, ...string)) { set(level, "a") })
	first := values(t, m, "level")
	level = 2
	if got := append(first, values(t, m, "level")...); !slices.Equal(got, []float64{1, 2}) {
		t.Errorf("got %v", got)
	}
}
