package baselines

import (
	"fmt"
	"math"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
)

// Autoscalers has the rules by which cluster-autoscaler and Karpenter empty nodes, at their defaults. They place by
// best-fit. They remember how long each host has been underused, so they are for the simulator and are not served.
var Autoscalers = []Baseline{
	autoscaler("cluster-autoscaler", atMostFull, 0.5, 600),
	autoscaler("karpenter", atMostFull, 1, 0),
	autoscaler("karpenter-balanced", balanced, 2, 0),
}

// DefaultOf names the one of Autoscalers that each of three settings is the default of.
var DefaultOf = map[string]string{
	"threshold:0.5:600": "cluster-autoscaler",
	"threshold:1:0":     "karpenter",
	"balanced:2:0":      "karpenter-balanced",
}

// AutoscalerSettings has the same rules at 40 settings. Each is named for its rule, its limit, and the seconds for
// which a host must have been under that, as in "threshold:0.3:3600".
var AutoscalerSettings = func() (settings []Baseline) {
	for _, rule := range []struct {
		name   string
		isLow  underused
		limits []float64
	}{
		{"threshold", atMostFull, []float64{0.15, 0.3, 0.5, 0.7, 1}},
		{"balanced", balanced, []float64{0.1, 0.2, 0.4, 0.8, 2}},
	} {
		for _, limit := range rule.limits {
			for _, seconds := range []float64{0, 600, 3600, 14400} {
				name := fmt.Sprintf("%s:%g:%g", rule.name, limit, seconds)
				settings = append(settings, autoscaler(name, rule.isLow, limit, seconds))
			}
		}
	}
	return settings
}()

// underused returns the test of whether a host in use is worth emptying.
type underused func(s *cluster.State, limit float64) func(cluster.HostIndex) bool

// atMostFull is cluster-autoscaler's test: no resource is requested beyond a share of the host's.
func atMostFull(s *cluster.State, limit float64) func(cluster.HostIndex) bool {
	return func(h cluster.HostIndex) bool {
		for r, capacity := range s.Host(h).Capacity {
			if float64(s.Used(h, r)) > limit*float64(capacity) {
				return false
			}
		}
		return true
	}
}

// balanced is the test of Karpenter's Balanced policy: the host's share of all disruption, one for itself and one for
// each task, is at most so many times its share of the cost. Hosts with no prices cost the same.
func balanced(s *cluster.State, limit float64) func(cluster.HostIndex) bool {
	disruptionOf := func(h cluster.HostIndex) float64 { return float64(1 + len(s.Tasks(h))) }
	var disruption, bill float64
	for _, h := range s.Hosts() {
		if !s.Empty(h) {
			disruption += disruptionOf(h)
			bill += s.Host(h).Price.Or(1)
		}
	}
	return func(h cluster.HostIndex) bool {
		return disruptionOf(h)*bill <= limit*s.Host(h).Price.Or(1)*disruption
	}
}

// autoscaler empties each host that has been underused for so many seconds, the one with the fewest tasks first.
func autoscaler(name string, test underused, limit, seconds float64) Baseline {
	return trader(name, bestFit, func() scorer {
		w := &lowWatch{looked: math.Inf(-1)}
		return func(d *decide.Decision, scores []float32) {
			s, isLow := d.State, test(d.State, limit)
			w.look(s, isLow)
			for i, trade := range d.Trades {
				h := d.Actions[i].Host
				scores[i] = -1
				due := w.since[h].Known && s.Now-w.since[h].Value >= seconds
				if due && isLow(h) && !trade.MakesRoom { // neither moves other hosts' tasks
					scores[i] = 1 / float32(trade.Moves)
				}
			}
		}
	})
}

// lowWatch remembers since when each host has been underused.
type lowWatch struct {
	looked float64
	since  []cluster.Optional
}

// look notes the hosts as they are before an instant's first move.
func (w *lowWatch) look(s *cluster.State, isLow func(cluster.HostIndex) bool) {
	if s.Now == w.looked {
		return
	}
	w.looked = s.Now
	if w.since == nil {
		w.since = make([]cluster.Optional, s.Slots())
	}
	for _, h := range s.Hosts() {
		if s.Empty(h) || !isLow(h) {
			w.since[h] = cluster.Optional{}
		} else if !w.since[h].Known {
			w.since[h] = cluster.Some(s.Now)
		}
	}
}
