package repack

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/berth/berth/api"
	"github.com/berth/berth/serve/kube/apply"
	"github.com/berth/berth/serve/kube/drain"
	"github.com/berth/berth/serve/kube/objects"
)

// Savings returns the loop's figures. It is safe for concurrent use.
func (l *Loop) Savings() api.Savings {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.savings
}

func (l *Loop) update(change func(*api.Savings)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change(&l.savings)
}

// setState logs only the states in which rounds are held up, and the end of them.
func (l *Loop) setState(state, reason string) {
	before := l.Savings().Repacking
	if state != before.State && reason+before.Reason != "" && state != failed {
		l.Config.Run.Log.Info("repacking", "state", state, "reason", reason)
	}
	l.update(func(s *api.Savings) {
		s.Repacking.State = state
		s.Repacking.Reason = reason
	})
}

func (l *Loop) record(done apply.Outcome) {
	l.update(func(s *api.Savings) {
		if done.Plans > 0 {
			noteBill(s, done.Before)
		}
		s.Repacking.Moves += done.Evicted
		s.Repacking.ReopenedNodes += done.Reopened
		s.Repacking.FreedNodes += len(done.Freed)
		for _, node := range done.Freed {
			s.Repacking.FreedCostPerHour += done.Before.ByNode[node]
		}
	})
}

func noteBill(s *api.Savings, bill drain.Bill) {
	s.Measured = time.Now()
	s.CostBasis = string(bill.Basis)
	s.NodesInUse = bill.InUse
	s.CostPerHour = bill.PerHour
	s.BlockedNodes = bill.Blocked
}

func (l *Loop) countRound(err error) {
	if l.imagines() {
		return
	}
	l.update(func(s *api.Savings) {
		s.Repacking.Rounds++
		if err != nil {
			s.Repacking.FailedRounds++
		} else {
			s.Repacking.LastSuccess = time.Now()
		}
	})
}

func (l *Loop) countCordoned() {
	cordoned := 0
	for node := range objects.All[*objects.Node](l.watch.Snapshot().Inventory, objects.Nodes) {
		if node.Mark.Stage == objects.Freed {
			cordoned++
		}
	}
	l.update(func(s *api.Savings) { s.Repacking.CordonedNodes = cordoned })
}

// Describe implements prometheus.Collector. It names no metric, since which there are depends on the mode.
func (*Loop) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (l *Loop) Collect(out chan<- prometheus.Metric) {
	s := l.Savings()
	if !s.Measured.IsZero() {
		m := emitter{out: out}
		m.gauge("berth_nodes_in_use", "Nodes with a pod that is not a daemon.", float64(s.NodesInUse))
		m.gauge("berth_nodes_blocked", "Nodes kept on by a pod that may not move.", float64(s.BlockedNodes))
		m.labels = prometheus.Labels{"basis": s.CostBasis}
		m.gauge("berth_cost_per_hour", "What the nodes in use cost.", s.CostPerHour)
	}
	if !l.imagines() {
		collectRepacking(out, &s.Repacking)
	}
	collectShadow(out, "advice", s.WithAdvice)
	collectShadow(out, "repacking", s.WithRepacking)
}

func collectRepacking(out chan<- prometheus.Metric, r *api.Repacking) {
	m := emitter{out: out}
	m.counter("berth_repack_rounds_total", "Rounds that have ended.", float64(r.Rounds))
	m.counter("berth_repack_failed_rounds_total", "Rounds that ended in an error.", float64(r.FailedRounds))
	m.counter("berth_repack_moves_total", "Pods moved.", float64(r.Moves))
	m.counter("berth_repack_freed_nodes_total", "Nodes emptied and left cordoned.", float64(r.FreedNodes))
	m.counter("berth_repack_freed_cost_per_hour_total", "What those nodes cost, added up.", r.FreedCostPerHour)
	m.counter("berth_repack_reopened_nodes_total", "Freed nodes given to pending pods.", float64(r.ReopenedNodes))
	m.gauge("berth_repack_cordoned_nodes", "Freed nodes that wait to be removed.", float64(r.CordonedNodes))
	for _, state := range states {
		var value float64
		if state == r.State {
			value = 1
		}
		m.labels = prometheus.Labels{"state": state}
		m.gauge("berth_repack_state", "1 for the state that repacking is in.", value)
	}
}

func collectShadow(out chan<- prometheus.Metric, with string, c *api.Counterfactual) {
	if c == nil {
		return
	}
	m := emitter{out: out, labels: prometheus.Labels{"with": with}}
	m.gauge("berth_shadow_nodes_in_use", "Nodes that would be in use.", float64(c.NodesInUse))
	m.gauge("berth_shadow_cost_per_hour", "What they would cost.", c.CostPerHour)
	m.gauge("berth_shadow_saved", "What would have been saved since the start.", c.Saved)
	m.counter("berth_shadow_moves_total", "Pods that would have been moved.", float64(c.Moves))
}

// emitter sends metrics that have some labels.
type emitter struct {
	out    chan<- prometheus.Metric
	labels prometheus.Labels
}

func (e emitter) gauge(name, help string, value float64) {
	e.out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, e.labels), prometheus.GaugeValue, value)
}

func (e emitter) counter(name, help string, value float64) {
	description := prometheus.NewDesc(name, help, nil, e.labels)
	e.out <- prometheus.MustNewConstMetric(description, prometheus.CounterValue, value)
}
