// Package metrics holds what the server tells Prometheus.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Metrics is one server's metrics. No label takes a value that a caller can make up without bound.
type Metrics struct {
	*prometheus.Registry
	Requests   *prometheus.HistogramVec
	Decisions  *prometheus.CounterVec
	Fallbacks  *prometheus.CounterVec
	OutOfRange *prometheus.CounterVec
	Shadow     *prometheus.CounterVec
	Advice     *prometheus.CounterVec
	Calls      *prometheus.CounterVec
	LastCall   *prometheus.GaugeVec
}

// The ways in which advice on a cluster ends.
const (
	Followed = "followed"
	Ignored  = "ignored"
	Released = "released"
	Expired  = "expired"
)

// New returns metrics at zero.
func New() *Metrics {
	m := &Metrics{Registry: prometheus.NewRegistry()}
	m.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(m.Registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	m.Requests = add.NewHistogramVec(prometheus.HistogramOpts{
		Name:    "berth_request_seconds",
		Help:    "Time to answer a request.",
		Buckets: prometheus.ExponentialBuckets(50e-6, 2.5, 14),
	}, []string{"route", "code"})
	m.Decisions = counter("berth_decisions_total",
		"Requests answered, by the policy that really decided.", "policy", "kind")
	m.Fallbacks = counter("berth_fallbacks_total",
		"Requests for a model that it could not answer, by cause: load, run or score.", "policy", "cause")
	m.OutOfRange = counter("berth_inputs_out_of_range_total",
		"Requests whose chosen action had a feature well outside the model's training range.", "policy", "feature")
	m.Shadow = counter("berth_shadow_decisions_total",
		"Decisions also put to a shadow model, by outcome: agreed, differed or failed.", "policy", "outcome")
	m.Advice = counter("berth_advice_total",
		"Advice on clusters, by its end: followed, ignored, released or expired.", "outcome")
	m.Calls = counter("berth_scheduler_calls_total",
		"Calls from schedulers, by outcome: advised, or why Berth abstained.", "scheduler", "outcome")
	m.LastCall = add.NewGaugeVec(prometheus.GaugeOpts{
		Name: "berth_scheduler_last_call_timestamp_seconds",
		Help: "When each scheduler last called.",
	}, []string{"scheduler"})
	for _, outcome := range []string{Followed, Ignored, Released, Expired} {
		m.Advice.WithLabelValues(outcome)
	}
	return m
}

// Called counts a call from a scheduler.
func (m *Metrics) Called(scheduler, outcome string) {
	m.Calls.WithLabelValues(scheduler, outcome).Inc()
	m.LastCall.WithLabelValues(scheduler).SetToCurrentTime()
}

// Gauges adds a gauge whose values, one for each set of labels, are read at each scrape.
func (m *Metrics) Gauges(name, help string, labels []string, read func(set func(value float64, labels ...string))) {
	description := prometheus.NewDesc(name, help, labels, nil)
	m.MustRegister(prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		read(func(value float64, labels ...string) {
			out <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, value, labels...)
		})
	}))
}
