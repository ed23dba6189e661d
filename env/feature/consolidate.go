package feature

import (
	"fmt"

	"github.com/berth/berth/env/cluster"
)

// Consolidate describes the steps of a migration plan: a host to empty, a host to call overloaded
// or not, a task to evict, or a task's target. Loads are those of the host after the step.
var Consolidate = &Schema{
	Name:    "consolidate",
	Version: 1,
	Columns: []string{
		"is_drain", "is_keep", "is_evict", "wakes_host", "size", "efficiency", "tasks",
		"fullest", "emptiest", "history_known", "history_short", "cpu_now", "cpu_mean", "cpu_deviation", "cpu_trend", "cpu_headroom_used",
		"task_cpu", "task_deviation", "task_share", "newly_stranded", "balance", "foreseen",
	},
	Fill: encodeConsolidate,
}

func encodeConsolidate(m *Matrix, s *cluster.State, actions []cluster.Action) {
	clear(m.Data)
	var fit Fit
	for i, a := range actions {
		row, host := (*[22]float32)(m.Row(i)), int(a.Host)
		h, shape := &s.Hosts[host], s.Shape(host)
		row[0], row[1], row[2] = flag(a.Kind == cluster.Drain), flag(a.Kind == cluster.Keep), flag(a.Kind == cluster.Evict)
		row[3], row[4], row[5] = flag(h.Empty()), shape.Size, shape.Efficiency
		joining, tasks := a.Task, len(h.Tasks)
		if a.Kind == cluster.Evict {
			joining = nil
		} else if joining != nil {
			tasks++
		}
		row[21] = flag(s.Foreseen)
		row[6] = Log2(float32(tasks+1)) / 6
		row[7], row[8] = loads(s, host, joining)
		if h.Profiled() || joining != nil && len(joining.History) > 0 {
			o := s.Outlook(host, joining)
			deviation := root(o.Variance)
			row[9], row[10], row[11], row[12], row[13], row[14] = 1, 1/greater(o.Samples, 1), o.Now, o.Mean, 4*deviation, o.Trend
			if s.Foreseen {
				row[10], row[14] = 0, o.Now
			}
			row[15] = 4 * greater(o.Mean+2*deviation-0.8, 0)
		}
		// Keep rows say nothing of the task, so that a host is judged alike before and after it joins.
		if a.Task == nil || a.Kind == cluster.Keep || len(s.Resources) == 0 {
			continue
		}
		row[16] = 4 * float32(a.Task.Use()[s.CPU]) * shape.PerUnit[s.CPU]
		row[17] = 8 * root(s.Variance(a.Task, host))
		if a.Kind == cluster.Place && !s.Measured() {
			if i == 0 {
				m.demand.Reset(s, a.Task)
			}
			m.demand.Measure(host, &fit)
			row[18], row[19], row[20] = root(fit.Share), 8*fit.NewlyStranded, fit.Balance
		}
	}
}

// loads returns the highest and lowest share of a host's resources taken, by request or by use,
// once t has joined it.
func loads(s *cluster.State, host int, t *cluster.Task) (fullest, emptiest float32) {
	h := &s.Hosts[host]
	emptiest = 1
	for r, perUnit := range s.Shape(host).PerUnit {
		requested, used := h.Used[r], h.Used[r]
		if h.Usage != nil {
			used = h.Usage[r]
		}
		if t != nil {
			requested, used = requested+t.Request[r], used+t.Use()[r]
		}
		if share := float32(max(requested, used)) * perUnit; perUnit > 0 {
			fullest, emptiest = greater(fullest, share), lesser(emptiest, share)
		}
	}
	return fullest, emptiest
}

// Fullest is the highest share of any of a host's resources taken once t, which may be nil, has joined it.
func Fullest(s *cluster.State, host int, t *cluster.Task) float32 {
	fullest, _ := loads(s, host, t)
	return fullest
}

// DRCISlots is the most containers that DR-CI's network places at once.
const DRCISlots = 50

// DRCI is the state of the DR-CI paper: each host's use, each container's demand, and the present
// placement matrix. Row slot × hosts + host stands for that container on that host. The second
// column holds four shares for each host and then for each slot, laid end to end.
func DRCI(hosts int) *Schema {
	const shares = 4
	return &Schema{
		Name: "dr-ci", Version: 1, Columns: []string{"placed", "state"}, Hosts: hosts, Rows: DRCISlots * max(hosts, 2*shares),
		Suits: func(_ *cluster.State, actions []cluster.Action) error {
			tasks := 0
			for i, a := range actions {
				if i == 0 || a.Task != actions[i-1].Task {
					tasks++
				}
			}
			if tasks > DRCISlots {
				return fmt.Errorf("it places at most %d tasks, not %d", DRCISlots, tasks)
			}
			return nil
		},
		Fill: func(m *Matrix, s *cluster.State, actions []cluster.Action) {
			clear(m.Data)
			state := func(item int, amounts cluster.Vector, limit func(r int) int64) {
				for r, amount := range amounts[:min(len(amounts), shares)] {
					m.Row(item*shares + r)[1] = float32(amount) / float32(max(limit(r), 1))
				}
			}
			slots := map[*cluster.Task]int{}
			for i, a := range actions {
				if i == 0 || a.Task != actions[i-1].Task {
					state(hosts+len(slots), a.Task.Use(), s.Largest)
					slots[a.Task] = len(slots)
				}
				m.Candidates[i] = int32((len(slots)-1)*hosts) + a.Host
			}
			for host := range s.Hosts {
				h := &s.Hosts[host]
				use := h.Usage
				if use == nil {
					use = h.Used
				}
				state(host, use, func(r int) int64 { return h.Capacity[r] })
				for _, t := range h.Tasks {
					m.Row(slots[t]*hosts + host)[0] = 1
				}
			}
		},
	}
}
