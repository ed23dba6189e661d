package consolidate

import (
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/sim"
)

// guest is a VM or container: what it uses in each interval of its life, in thousandths.
type guest struct {
	// use is [resource][interval]. The last value holds on.
	use [][]float32
	// declared, if set, is one sample of its full CPU size, which is all that is known before it runs.
	declared []float32
}

// live is a guest in one play.
type live struct {
	*sim.Run
	*guest
	// work is the seconds that it has left at full speed.
	work float64
	// target is where the last plan wants it.
	target cluster.HostIndex
	// descriptions is the memory of its present task and of the next, which take turns.
	descriptions [2]description
}

type description struct {
	task  cluster.Task
	usage cluster.Usage
}

// measured returns the guest's task with its use, and its history, so many intervals after its start.
func (l *live) measured(age, cpu int) *cluster.Task {
	next := &l.descriptions[0]
	if l.Task == &next.task {
		next = &l.descriptions[1]
	}
	next.usage.Now = cluster.Resize(next.usage.Now, len(l.use))
	for r, series := range l.use {
		next.usage.Now[r] = int64(series[min(age, len(series)-1)])
	}
	known := l.use[cpu][:min(age+1, len(l.use[cpu]))]
	next.usage.History = cluster.NewHistory(known[max(0, len(known)-cluster.HistoryLength):])
	next.task = *l.Task
	next.task.Usage = &next.usage
	return &next.task
}

// announced returns the guest's task before it has run.
func (l *live) announced(cpu int) *cluster.Task {
	t := l.measured(0, cpu)
	if l.declared != nil {
		t.Usage.Now[cpu] = int64(l.declared[0])
		t.Usage.History = cluster.NewHistory(l.declared)
	}
	return t
}
