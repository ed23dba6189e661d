package feature

import (
	"slices"
	"testing"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cluster/clustertest"
)

func TestConsolidateV1(t *testing.T) {
	// The task uses 80 now. Its mean is 70, and its deviation 10.
	s := newState(t, "cpu", host("a", vector{100}, clustertest.Sampled(task("", 10), 60, 80)), host("b", vector{200}))
	s.Measure(nil)
	running := s.Tasks(0)[0].Task
	in := &Input{State: s, Actions: []cluster.Action{
		{Verb: cluster.Keep}, {Verb: cluster.Drain}, {Verb: cluster.Evict, Task: running}, {Task: running, Host: 1},
	}}
	e := encode(t, ConsolidateV1, in)
	first := values{
		"size": 0.5, "efficiency": 0.5, "tasks": 1.0 / 6, "fullest": 0.8, "emptiest": 0.8,
		"history_known": 1, "history_short": 0.5, "cpu_now": 0.8, "cpu_mean": 0.7, "cpu_trend": 0.8,
		"cpu_deviation": 4 * 0.1, "cpu_headroom_used": 4 * (0.7 + 2*0.1 - 0.8),
	}
	e.is(0, first, values{"is_keep": 1})
	e.is(1, first, values{"is_drain": 1})
	e.is(2, first, values{"is_evict": 1, "task_cpu": 4 * 0.8, "task_deviation": 8 * 0.1})
	e.is(3, values{
		"wakes_host": 1, "size": 1, "efficiency": 1, "tasks": 1.0 / 6, "fullest": 0.4, "emptiest": 0.4,
		"history_known": 1, "history_short": 0.5, "cpu_now": 0.4, "cpu_mean": 0.35, "cpu_trend": 0.4,
		"cpu_deviation": 4 * 0.05, "task_cpu": 4 * 0.4, "task_deviation": 8 * 0.05,
	})
	in.Foreseen = true
	encode(t, ConsolidateV1, in).has(0, values{"foreseen": 1, "cpu_mean": 0.8, "cpu_deviation": 0, "history_short": 0})
}

func TestConsolidateV1ByRequests(t *testing.T) {
	s := newState(t, "cpu memory",
		host("a", vector{16, 16}, task("", 12, 4)), host("b", vector{16, 16}, task("", 2, 14)))
	// The mix is 16 of cpu to 20 of memory. What is left on the first host is 2/16 and 10/20 of that.
	encode(t, ConsolidateV1, placing(s, task("", 2, 2))).is(0, values{
		"size": 1, "efficiency": 1, "tasks": 1.5 / 6, "fullest": 14.0 / 16, "emptiest": 6.0 / 16, "task_cpu": 4 * 0.125,
		"task_share": sqrt(0.125), "newly_stranded": 8 * 0.5 / 16, "balance": (0.125 - 0.5) / (0.125 + 0.5),
	})
}

func TestColocateV1(t *testing.T) {
	s := newState(t, "cpu memory", clustertest.Online(host("a", vector{16, 16}), vector{4, 4}, vector{8, 4}))
	long, short := clustertest.Lasting("", 64, 4, 1), clustertest.Lasting("", 16, 1, 1)
	in := ranking(s, long, short)
	in.BacklogCPUSeconds = cluster.Some(112) // with 4 × 64 and 1 × 16 that is 384, or 32 s of the 12 that are free
	e := encode(t, ColocateV1, in)
	const pressure = (5.0 - 17) / (5 + 17) // the tasks' work is 17 host-seconds of cpu, and 5 of memory
	ofTask := values{"log_duration": 6.0 / 8, "cpu_share": 2 * sqrt(4.0/16), "other_share": 2 * sqrt(1.0/16)}
	e.is(0, ofTask, values{
		"is_next": 1, "duration_over_remaining": 2, "critical": 1,
		"backlog_share": 112.0 / 384, "log_remaining": 5.0 / 8,
		"log_cost":       8.25 / 12, // 16 × 64 × 5/16 is 320
		"other_pressure": pressure, "eases_pressure": 8 * 3.0 / 16 * pressure,
	})
	e.has(1, values{"duration_over_remaining": 0.5, "critical": 0, "log_slack": 4.0 / 8, "eases_pressure": 0})
	encode(t, ColocateV1, placing(s, long)).is(0, ofTask, values{
		"alignment": 16 * (4.0/16 + 1.0/16) * 0.75,
		"left_min":  sqrt(8.0 / 16), "left_max": sqrt(11.0 / 16), "ahead_min": sqrt(4.0 / 16),
	})
}

// twoVMs has an idle VM of speed 10 that suits the job, and one of speed 30 that does not and is busy for 3 s.
func twoVMs(t *testing.T) *Input {
	other := clustertest.VM("b", 30, 3)
	other.Queue.Type = "io"
	other.Queue.Utilisation = cluster.Some(0.25)
	return placing(newState(t, "cpu", clustertest.VM("a", 10, 0), other), clustertest.Job("", 60, 0, 9))
}

func TestDispatchV1(t *testing.T) {
	// The unit is 60/20 = 3 s. The job would end in 60/10 = 6 s, or in 3 + 2 × 60/30 = 7 s.
	e := encode(t, DispatchV1, twoVMs(t))
	both := values{"matching_share": 0.5, "matching_idle": 1, "other_log_wait": 0.5}
	e.is(0, both, values{"idle": 1, "service": 6.0/3 - 1})
	e.is(1, both, values{
		"mismatch": 1, "service": 4.0/3 - 1, "log_wait": 0.5, "later_than_best": 1.0 / 3,
		"log_later_than_best": 1.0 / 6,
	})
}

func TestQueueV1(t *testing.T) {
	s := newState(t, "cpu", clustertest.VM("a", 10, 0), clustertest.VM("b", 30, 0), clustertest.VM("c", 20, 4))
	// At the mean speed the jobs take 2 s and 6 s. With the backlog of 4 s, the unit is 4 s. Each was allowed 16 s.
	early, late := clustertest.Job("", 40, -6, 10), clustertest.Job("", 120, -12, 4)
	in := ranking(s, early, late)
	e := encode(t, QueueV1, in)
	shared := values{
		"service": 1.5 / 2, "service_root": sqrt(1.5), "log_queue": 2.0 / 3,
		"free_share": 2.0 / 3, "log_hosts": 1 / sqrt(3),
	}
	e.has(0, values{"age_of_oldest": 0.5, "slack": (10.0 - 2) / 4 / 8, "late": 0})
	e.is(1, shared, values{
		"is_next": 1, "age": 3.0 / 8, "age_of_oldest": 1, "aged_service": (1.5 - 3.0/4) / 2, "late": 1,
		"service_of_allowed": 2 * 6.0 / 16, "age_of_allowed": 12.0 / 16 / 2,
	})
	in.Actions = []cluster.Action{{Task: late, Host: 0}, {Task: late, Host: 1}}
	encode(t, QueueV1, in).is(0, shared, values{
		"speed": 10.0/20 - 1, "slower_than_best": 1 - 10.0/30, "extra_service": (12 - 4) / 4,
	})
}

func (e *encoded) picksRows(want ...int32) {
	e.t.Helper()
	if !slices.Equal(e.Candidates, want) {
		e.t.Errorf("the actions have the rows %v, want %v", e.Candidates, want)
	}
}

func TestACTS(t *testing.T) {
	s := newState(t, "cpu memory", host("a", vector{16, 16}, task("", 15, 8)), host("b", vector{16, 16}))
	job := clustertest.Lasting("", 250, 4, 2)
	job.Born = cluster.Some(-100)
	in := placing(s, job)
	in.Actions = append(in.Actions, cluster.Action{Verb: cluster.Wait, Task: job})
	e := encode(t, ACTS(2), in)
	e.is(0, values{
		"free_cpu": 1.0 / 16, "free_other": 0.5, "queue_0": 0.25, "queue_1": 0.125, "queue_2": 0.1, "queue_3": 0.25,
	})
	e.is(1, values{"free_cpu": 1, "free_other": 1})
	e.is(2)
	e.picksRows(1, 2)
}

func TestDDPG(t *testing.T) {
	in := twoVMs(t)
	e := encode(t, DDPG(2), in)
	e.is(0, values{"task": 60 / 10})
	e.is(1, values{"utilisation": 0.25, "wait": 3, "mismatch": 1, "task": 9 / 3})
	e.is(2)
	e.picksRows(0, 1)
	if DDPG(2).Suits(in) == nil {
		t.Error("it suits a VM whose utilisation is not known")
	}
}

func TestQTPRL(t *testing.T) {
	e := encode(t, QTPRL(2), twoVMs(t)) // only the second VM is busy, which is state 0b10
	if want := []float32{0, 0, 1, 0}; !slices.Equal(e.Data, want) {
		t.Errorf("got %v, want %v", e.Data, want)
	}
}

func TestDRCI(t *testing.T) {
	running, arriving := task("", 4), task("", 2)
	s := newState(t, "cpu", host("a", vector{16}), host("b", vector{8}, running))
	e := encode(t, DRCI(2), &Input{State: s, Actions: []cluster.Action{
		{Task: running, Host: 0}, {Task: running, Host: 1}, {Task: arriving, Host: 1},
	}})
	e.picksRows(0, 1, 3)
	want := map[int]values{1: {"placed": 1}, 4: {"state": 4.0 / 8}, 8: {"state": 4.0 / 16}, 12: {"state": 2.0 / 16}}
	for row := range e.Rows {
		e.is(row, want[row])
	}
}
