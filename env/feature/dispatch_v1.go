package feature

import (
	"math"

	"github.com/berth/berth/env/cluster"
)

// The columns of DispatchV1.
const (
	vmMismatch = iota
	vmIdle
	vmService
	vmLogWait
	vmLaterThanBest
	vmLogLaterThanBest
	vmMatchingShare
	vmMatchingIdle
	vmOtherIdle
	vmMatchingLogWait
	vmOtherLogWait
	vmWidth
)

// DispatchV1 describes a VM's queue for one task, and how busy the VMs of its type and of others are.
// Times are in units of the task's run time on a VM of its type and of mean speed.
var DispatchV1 = &Schema{
	Name:    "dispatch",
	Version: 1,
	Columns: []string{
		vmMismatch:         "mismatch",
		vmIdle:             "idle",
		vmService:          "service",
		vmLogWait:          "log_wait",
		vmLaterThanBest:    "later_than_best",
		vmLogLaterThanBest: "log_later_than_best",
		vmMatchingShare:    "matching_share",
		vmMatchingIdle:     "matching_idle",
		vmOtherIdle:        "other_idle",
		vmMatchingLogWait:  "matching_log_wait",
		vmOtherLogWait:     "other_log_wait",
	},
	Fill: fillDispatchV1,
}

// busyness sums up the queues of some VMs.
type busyness struct{ vms, idle, wait float64 }

func (b *busyness) add(backlog float64) {
	b.vms++
	b.idle += float64(flag(backlog == 0))
	b.wait += backlog
}

func (b *busyness) idleShare() float32 { return float32(b.idle / greater(b.vms, 1)) }
func (b *busyness) meanWait() float64  { return b.wait / greater(b.vms, 1) }

func mismatched(s *cluster.State, h cluster.HostIndex, t *cluster.Task) bool {
	return s.Host(h).Queue.Type != t.Work.Type
}

func fillDispatchV1(m *Matrix, in *Input) {
	if len(in.Actions) == 0 {
		return
	}
	s, t := in.State, in.Actions[0].Task
	var matching, others busyness
	speed, soonest := 0.0, math.Inf(1)
	for _, a := range in.Actions {
		backlog := s.Backlog(a.Host)
		if mismatched(s, a.Host, t) {
			others.add(backlog)
		} else {
			matching.add(backlog)
		}
		speed += s.Host(a.Host).Queue.Speed.Value
		soonest = lesser(soonest, backlog+s.Service(t, a.Host))
	}
	perUnit := speed / float64(len(in.Actions)) / t.Work.Length.Value
	logTime := func(seconds float64) float32 { return Log2(1+float32(lesser(seconds*perUnit, 1e6))) / 2 }
	shared := [vmWidth]float32{
		vmMatchingShare:   float32(matching.vms) / float32(len(in.Actions)),
		vmMatchingIdle:    matching.idleShare(),
		vmOtherIdle:       others.idleShare(),
		vmMatchingLogWait: logTime(matching.meanWait()),
		vmOtherLogWait:    logTime(others.meanWait()),
	}
	for i, a := range in.Actions {
		backlog, service := s.Backlog(a.Host), s.Service(t, a.Host)
		later := backlog + service - soonest
		row := (*[vmWidth]float32)(m.Row(i))
		*row = shared
		row[vmMismatch] = flag(mismatched(s, a.Host, t))
		row[vmIdle] = flag(backlog == 0)
		row[vmService] = float32(lesser(service*perUnit, 8)) - 1
		row[vmLogWait] = logTime(backlog)
		row[vmLaterThanBest] = float32(lesser(later*perUnit, 4))
		row[vmLogLaterThanBest] = logTime(later)
	}
}
