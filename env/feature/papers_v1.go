package feature

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/berth/berth/env/cluster"
)

// These are the flat schemas of the papers. Each takes the hosts in the order of their IDs.

func numbered(prefix string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = prefix + "_" + strconv.Itoa(i)
	}
	return names
}

// hostRows gives each action its host's row, and Wait the last.
func hostRows(m *Matrix, in *Input) {
	for i, a := range in.Actions {
		if a.Verb == cluster.Wait {
			m.Candidates[i] = int32(m.Rows - 1)
		} else {
			m.Candidates[i] = int32(in.State.Rank(a.Host))
		}
	}
}

// ACTSQueue is how many waiting tasks AC-TS's network sees.
const ACTSQueue = 200

// ACTS is the state of the AC-TS paper: each server's free resources, and the request, wait and run time of each
// task in the queue, the present one first. Rows are the servers and then Wait. The queue's values are laid end to
// end across the columns after the first two.
func ACTS(hosts int) *Schema {
	const (
		freeCPU, freeOther, firstOfQueue = 0, 1, 2
		perTask                          = 4
		longestSeconds                   = 1000
	)
	perRow := (ACTSQueue*perTask + hosts) / (hosts + 1)
	fill := func(m *Matrix, in *Input) {
		clear(m.Data)
		s := in.State
		for rank, h := range s.Hosts() {
			m.Row(rank)[freeCPU], m.Row(rank)[freeOther] = Shares(s, s.Free(h))
		}
		for i, t := range in.Waiting[:min(len(in.Waiting), ACTSQueue)] {
			cpu, other := Shares(s, t.Request)
			wait := float32(s.Now-t.Born.Or(s.Now)) / longestSeconds
			for k, value := range [perTask]float32{cpu, other, wait, float32(t.Lifetime.Seconds) / longestSeconds} {
				place := i*perTask + k
				m.Row(place / perRow)[firstOfQueue+place%perRow] = value
			}
		}
		hostRows(m, in)
	}
	return &Schema{
		Name: "ac-ts", Version: 1, Hosts: hosts, Rows: hosts + 1, Shortlist: NeverRank, Fill: fill,
		Columns: append([]string{"free_cpu", "free_other"}, numbered("queue", perRow)...),
	}
}

// DDPG is the state of the DDPG paper: each VM's utilisation and wait, and the task's length, deadline and type.
// The type is given as whether each VM shares it. The last column holds the task, in its first three rows.
func DDPG(hosts int) *Schema {
	const (
		utilisation, wait, mismatch, task = 0, 1, 2, 3
		length, deadline, request         = 0, 1, 2
		longestSeconds                    = 10
	)
	fill := func(m *Matrix, in *Input) {
		clear(m.Data)
		s, t := in.State, in.Actions[0].Task
		for rank, h := range s.Hosts() {
			row := m.Row(rank)
			row[utilisation] = float32(s.Host(h).Queue.Utilisation.Value)
			row[wait] = float32(lesser(s.Backlog(h), longestSeconds))
			row[mismatch] = flag(mismatched(s, h, t))
		}
		m.Row(length)[task] = float32(t.Work.Length.Value / s.Host(s.Hosts()[0]).Queue.Speed.Value)
		m.Row(deadline)[task] = float32(lesser(t.Work.Deadline.Value-s.Now, longestSeconds)) / 3
		m.Row(request)[task], _ = Shares(s, t.Request)
		hostRows(m, in)
	}
	return &Schema{
		Name: "ddpg", Version: 1, Hosts: hosts, Rows: max(hosts, 3), Suits: suitsDDPG, Fill: fill,
		Columns: []string{"utilisation", "wait", "mismatch", "task"},
	}
}

func suitsDDPG(in *Input) error {
	complete := in.Actions[0].Task.Work.Deadline.Known
	for _, h := range in.State.Hosts() {
		complete = complete && in.State.Host(h).Queue.Utilisation.Known
	}
	if !complete {
		return errors.New("it needs each task's deadline_seconds and each host's utilisation")
	}
	return nil
}

// maxTableHosts bounds QTPRL's table, which doubles with each VM.
const maxTableHosts = 12

// QTPRL is the state of the QTPRL paper: which VMs are busy, read as a binary number.
// The input has a 1 at that number.
func QTPRL(hosts int) *Schema {
	hosts = min(hosts, maxTableHosts)
	fill := func(m *Matrix, in *Input) {
		clear(m.Data)
		busy := 0
		for rank, h := range in.State.Hosts() {
			if in.State.Backlog(h) > 0 {
				busy |= 1 << rank
			}
		}
		m.Data[busy] = 1
		hostRows(m, in)
	}
	return &Schema{
		Name: "qtprl", Version: 1, Hosts: hosts, Rows: hosts, Table: true, Shortlist: HostsOnly, Fill: fill,
		Columns: numbered("state", (1<<hosts+hosts-1)/hosts),
	}
}

const (
	// DRCISlots is the most containers that DR-CI's network places at once.
	DRCISlots = 50
	// drciShares is how many resources it sees of each host and container.
	drciShares = 4
	// These are its columns.
	drciPlaced, drciState = 0, 1
)

// DRCI is the state of the DR-CI paper: each host's use, each container's demand, and the present placement matrix.
// Row slot × hosts + host stands for that container on that host. The second column holds four shares for each host
// and then for each slot, laid end to end.
func DRCI(hosts int) *Schema {
	return &Schema{
		Name: "dr-ci", Version: 1, Hosts: hosts, Rows: DRCISlots * max(hosts, 2*drciShares),
		Columns: []string{"placed", "state"}, Suits: suitsDRCI, Fill: fillDRCI,
	}
}

func startsTask(actions []cluster.Action, i int) bool {
	return i == 0 || actions[i].Task != actions[i-1].Task
}

func suitsDRCI(in *Input) error {
	tasks := 0
	for i := range in.Actions {
		if startsTask(in.Actions, i) {
			tasks++
		}
	}
	if tasks > DRCISlots {
		return fmt.Errorf("it places at most %d tasks, not %d", DRCISlots, tasks)
	}
	return nil
}

func fillDRCI(m *Matrix, in *Input) {
	clear(m.Data)
	s, hosts := in.State, len(in.State.Hosts())
	seen := min(len(s.Resources), drciShares)
	write := func(item, resource int, amount, limit int64) {
		m.Row(item*drciShares + resource)[drciState] = float32(amount) / float32(max(limit, 1))
	}
	slots := map[*cluster.Task]int{}
	for i, a := range in.Actions {
		if startsTask(in.Actions, i) {
			for r := range seen {
				write(hosts+len(slots), r, a.Task.Use()[r], s.Largest(r))
			}
			slots[a.Task] = len(slots)
		}
		m.Candidates[i] = int32((len(slots)-1)*hosts + s.Rank(a.Host))
	}
	for rank, h := range s.Hosts() {
		for r := range seen {
			use := s.Used(h, r)
			if s.Measured() {
				use = s.Usage(h)[r]
			}
			write(rank, r, use, s.Host(h).Capacity[r])
		}
		for _, running := range s.Tasks(h) {
			m.Row(slots[running.Task]*hosts + rank)[drciPlaced] = 1
		}
	}
}
