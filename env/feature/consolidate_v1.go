package feature

import "github.com/berth/berth/env/cluster"

// The columns of ConsolidateV1.
const (
	planIsDrain = iota
	planIsKeep
	planIsEvict
	planWakesHost
	planSize
	planEfficiency
	planTasks
	planFullest
	planEmptiest
	planHistoryKnown
	planHistoryShort
	planCPUNow
	planCPUMean
	planCPUDeviation
	planCPUTrend
	planCPUHeadroomUsed
	planTaskCPU
	planTaskDeviation
	planTaskShare
	planNewlyStranded
	planBalance
	planForeseen
	planWidth
)

// ConsolidateV1 describes the steps of a migration plan: a host to empty, a host to call overloaded or not, a task
// to evict, or a task's target. Loads are those of the host after the step.
var ConsolidateV1 = &Schema{
	Name:    "consolidate",
	Version: 1,
	Columns: []string{
		planIsDrain:         "is_drain",
		planIsKeep:          "is_keep",
		planIsEvict:         "is_evict",
		planWakesHost:       "wakes_host",
		planSize:            "size",
		planEfficiency:      "efficiency",
		planTasks:           "tasks",
		planFullest:         "fullest",
		planEmptiest:        "emptiest",
		planHistoryKnown:    "history_known",
		planHistoryShort:    "history_short",
		planCPUNow:          "cpu_now",
		planCPUMean:         "cpu_mean",
		planCPUDeviation:    "cpu_deviation",
		planCPUTrend:        "cpu_trend",
		planCPUHeadroomUsed: "cpu_headroom_used",
		planTaskCPU:         "task_cpu",
		planTaskDeviation:   "task_deviation",
		planTaskShare:       "task_share",
		planNewlyStranded:   "newly_stranded",
		planBalance:         "balance",
		planForeseen:        "foreseen",
	},
	Fill: fillConsolidateV1,
}

type planRow = [planWidth]float32

func fillConsolidateV1(m *Matrix, in *Input) {
	clear(m.Data)
	s := in.State
	var fit Fit
	for i, a := range in.Actions {
		row := (*planRow)(m.Row(i))
		fillStep(row, in, a)
		// Keep rows say nothing of the task, so that a host is judged alike before and after it joins.
		if a.Task == nil || a.Verb == cluster.Keep || len(s.Resources) == 0 {
			continue
		}
		row[planTaskCPU] = 4 * float32(a.Task.Use()[s.CPU]) * s.Shape(a.Host).PerUnit[s.CPU]
		if s.Measured() {
			row[planTaskDeviation] = 8 * root(s.Variance(a.Task, a.Host))
			continue
		}
		if a.Verb != cluster.Place {
			continue
		}
		if i == 0 {
			m.demand.Reset(s, a.Task)
		}
		m.demand.Measure(a.Host, &fit)
		row[planTaskShare] = root(fit.Share)
		row[planNewlyStranded] = 8 * fit.NewlyStranded
		row[planBalance] = fit.Balance
	}
}

// fillStep writes the columns that describe the step and its host.
func fillStep(row *planRow, in *Input, a cluster.Action) {
	s, shape := in.State, in.State.Shape(a.Host)
	joining, tasks := a.Task, len(s.Tasks(a.Host))
	if a.Verb == cluster.Evict {
		joining = nil
	} else if joining != nil {
		tasks++
	}
	row[planIsDrain] = flag(a.Verb == cluster.Drain)
	row[planIsKeep] = flag(a.Verb == cluster.Keep)
	row[planIsEvict] = flag(a.Verb == cluster.Evict)
	row[planWakesHost] = flag(s.Empty(a.Host))
	row[planSize] = shape.Size
	row[planEfficiency] = shape.Efficiency
	row[planTasks] = Log2(float32(tasks+1)) / 6
	row[planFullest], row[planEmptiest] = loads(s, a.Host, joining)
	row[planForeseen] = flag(in.Foreseen)
	if !HasHistory(s, a.Host, joining) {
		return
	}
	use := in.CPUUse(a.Host, joining)
	deviation := root(use.Variance)
	row[planHistoryKnown] = 1
	row[planCPUNow] = use.Now
	row[planCPUMean] = use.Mean
	row[planCPUDeviation] = 4 * deviation
	row[planCPUHeadroomUsed] = 4 * greater(use.Mean+2*deviation-0.8, 0)
	row[planCPUTrend] = use.Now
	if !in.Foreseen {
		row[planCPUTrend] = use.Trend
		row[planHistoryShort] = 1 / greater(s.MeanSamples(a.Host, joining), 1)
	}
}

// HasHistory reports whether a task on a host, or one that joins it and may be nil, has a history of use.
func HasHistory(s *cluster.State, h cluster.HostIndex, joining *cluster.Task) bool {
	return s.Profiled(h) || s.Measured() && joining != nil && len(joining.Samples()) > 0
}

// loads returns the highest and lowest share taken of a host's resources, by request or by use, once t has joined.
func loads(s *cluster.State, h cluster.HostIndex, t *cluster.Task) (fullest, emptiest float32) {
	capacity, free, usage := s.Host(h).Capacity, s.Free(h), s.Usage(h)
	emptiest = 1
	for r, perUnit := range s.Shape(h).PerUnit {
		if perUnit == 0 {
			continue
		}
		requested := capacity[r] - free[r]
		used := requested
		if usage != nil {
			used = usage[r]
		}
		if t != nil {
			requested += t.Request[r]
			used += t.Use()[r]
		}
		share := float32(max(requested, used)) * perUnit
		fullest = greater(fullest, share)
		emptiest = lesser(emptiest, share)
	}
	return fullest, emptiest
}

// Fullest is the highest share taken of any of a host's resources once t, which may be nil, has joined it.
func Fullest(s *cluster.State, h cluster.HostIndex, t *cluster.Task) float32 {
	fullest, _ := loads(s, h, t)
	return fullest
}
