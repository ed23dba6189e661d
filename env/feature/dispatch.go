package feature

import (
	"errors"
	"math"
	"slices"

	"github.com/berth/berth/env/cluster"
)

// Dispatch describes a VM's queue for one task, and how busy the VMs of its type and of others are.
// Times are in units of the task's run time on a VM of its type and of mean speed.
var Dispatch = &Schema{
	Name:    "dispatch",
	Version: 1,
	Columns: []string{
		"mismatch", "idle", "service", "log_wait", "later_than_best", "log_later_than_best",
		"matching_share", "matching_idle", "other_idle", "matching_log_wait", "other_log_wait",
	},
	Fill: encodeDispatch,
}

func encodeDispatch(m *Matrix, s *cluster.State, actions []cluster.Action) {
	if len(actions) == 0 {
		return
	}
	t := actions[0].Task
	var count, idle, wait [2]float64 // of matching VMs, and of others
	speed, best := 0.0, math.Inf(1)
	for _, a := range actions {
		h, backlog := &s.Hosts[a.Host], s.Backlog(int(a.Host))
		side := int(flag(h.Type != t.Type))
		count[side]++
		idle[side] += float64(flag(backlog == 0))
		wait[side] += backlog
		speed += h.Speed.Value
		best = lesser(best, backlog+s.Service(t, int(a.Host)))
	}
	perUnit := speed / float64(len(actions)) / t.Length.Value
	logTime := func(seconds float64) float32 { return Log2(1+float32(lesser(seconds*perUnit, 1e6))) / 2 }
	context := [5]float32{float32(count[0]) / float32(len(actions))}
	for side := range count {
		n := greater(count[side], 1)
		context[1+side], context[3+side] = float32(idle[side]/n), logTime(wait[side]/n)
	}
	for i, a := range actions {
		row, backlog, service := (*[11]float32)(m.Row(i)), s.Backlog(int(a.Host)), s.Service(t, int(a.Host))
		row[0], row[1], row[2] = flag(s.Hosts[a.Host].Type != t.Type), flag(backlog == 0), float32(lesser(service*perUnit, 8))-1
		later := backlog + service - best
		row[3], row[4], row[5] = logTime(backlog), float32(lesser(later*perUnit, 4)), logTime(later)
		*(*[5]float32)(row[6:]) = context
	}
}

// DDPG is the state of the DDPG paper: each VM's utilisation and wait, and the task's length,
// deadline and type. The type is given as whether each VM shares it.
func DDPG(hosts int) *Schema {
	return &Schema{
		Name: "ddpg", Version: 1, Columns: []string{"utilisation", "wait", "mismatch", "task"}, Hosts: hosts, Rows: max(hosts, 3),
		Fill: func(m *Matrix, s *cluster.State, actions []cluster.Action) {
			clear(m.Data)
			t := actions[0].Task
			for host := range s.Hosts {
				h := &s.Hosts[host]
				copy(m.Row(host), []float32{float32(h.Utilisation.Value), float32(lesser(s.Backlog(host), 10)), flag(h.Type != t.Type)})
			}
			m.Row(0)[3], m.Row(1)[3] = float32(t.Length.Value/s.Hosts[0].Speed.Value), float32(lesser(t.Deadline.Value-s.Now, 10))/3
			m.Row(2)[3], _ = Shares(s, t)
			hostRows(m, actions)
		},
		Suits: func(s *cluster.State, actions []cluster.Action) error {
			if !actions[0].Task.Deadline.Known || slices.ContainsFunc(s.Hosts, func(h cluster.Host) bool { return !h.Utilisation.Known }) {
				return errors.New("it needs each task's deadline_seconds and each host's utilisation")
			}
			return nil
		},
	}
}
