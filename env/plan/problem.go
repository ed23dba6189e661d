package plan

import (
	"math"
	"slices"
	"strings"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/plan/repack"
)

// problem is a draft in the numbers of the package repack.
type problem struct {
	repack.Problem
	// hosts and tasks are by the problem's indexes. Each task's From is its home, and its To is where it is.
	hosts []cluster.HostIndex
	tasks []Move
	// full is by host: the resources in which it is already past its room, so that it takes no more of them.
	full [][]int
}

// problem describes the draft as it is now, with the hosts in some order. A task's home is where it was before the
// moves given, which are the draft's latest.
func (d *draft) problem(hosts []cluster.HostIndex, moves []Move) *problem {
	p := &problem{hosts: hosts}
	p.MaxAway = d.movesLeft() + len(moves)
	placeOf := make([]int, d.state.Slots())
	for i, h := range hosts {
		placeOf[h] = i
	}
	running := 0
	for _, h := range hosts {
		running += len(d.state.Tasks(h))
	}
	p.Tasks = make([]repack.Task, 0, running)
	p.tasks = make([]Move, 0, running)
	homes := make(map[*cluster.Task]cluster.HostIndex, len(moves))
	for _, m := range slices.Backward(moves) {
		homes[m.Task] = m.From
	}
	for i, h := range hosts {
		tasks := d.movableOn(h, homes)
		load := make([]float64, d.dimensions())
		for _, m := range tasks {
			size := d.dimensionsOf(m.Task)
			for r, amount := range size {
				load[r] += amount
			}
			p.Tasks = append(p.Tasks, repack.Task{Size: size, Host: i, Home: placeOf[m.From]})
		}
		p.tasks = append(p.tasks, tasks...)
		p.addHost(d, h, load, len(tasks))
	}
	p.markReserved(d.state)
	p.CountBulky()
	return p
}

// movableOn lists a host's tasks that may move, in the order of their IDs, each as the move from its home.
func (d *draft) movableOn(h cluster.HostIndex, homes map[*cluster.Task]cluster.HostIndex) []Move {
	tasks := make([]Move, 0, len(d.state.Tasks(h)))
	for _, running := range d.state.Tasks(h) {
		home, moved := homes[running.Task]
		if !moved {
			home = h
		}
		if moved || d.pin(running, d.state.Host(h)) == "" {
			tasks = append(tasks, Move{Task: running.Task, From: home, To: h})
		}
	}
	slices.SortFunc(tasks, func(a, b Move) int { return strings.Compare(a.Task.ID, b.Task.ID) })
	return tasks
}

// dimensions counts the problem's resources: the requests, and then the measured uses if there are any.
func (d *draft) dimensions() int {
	if d.state.Measured() {
		return 2 * len(d.state.Resources)
	}
	return len(d.state.Resources)
}

func (d *draft) dimensionsOf(t *cluster.Task) []float64 {
	size := make([]float64, d.dimensions())
	for r, amount := range t.Request {
		size[r] = float64(amount)
		if d.state.Measured() {
			size[len(t.Request)+r] = float64(t.Use()[r])
		}
	}
	return size
}

// addHost adds a host. load is that of its tasks that may move, which are so many.
func (p *problem) addHost(d *draft, h cluster.HostIndex, load []float64, movable int) {
	s, host := d.state, d.state.Host(h)
	described := repack.Host{
		Room:   load,
		Cost:   d.Goal.Typical(host),
		Fixed:  s.HasUnlisted(h) || movable < len(s.Tasks(h)),
		Sealed: d.closed[h] || host.Unschedulable,
	}
	var full []int
	for i := 0; i < len(load) && !described.Sealed; i++ {
		r := i % len(s.Resources)
		spare := float64(s.Free(h)[r]) - d.headroom(host, r)
		if isUse := i != r; isUse {
			spare = math.Floor(d.Overload*float64(host.Capacity[r])) - float64(s.Usage(h)[r])
		}
		if spare < 0 {
			full = append(full, i)
		}
		described.Room[i] += max(spare, 0)
	}
	p.Hosts = append(p.Hosts, described)
	p.full = append(p.full, full)
}

// markReserved marks the hosts whose taints keep most tasks off, and the tasks that they do not.
func (p *problem) markReserved(s *cluster.State) {
	const mostKinds = 16
	var plain cluster.Task
	var kinds []*cluster.Host // one host for each list of taints
	for i, h := range p.hosts {
		host := s.Host(h)
		if plain.Tolerates(host) {
			continue
		}
		known := slices.ContainsFunc(kinds, func(other *cluster.Host) bool {
			return slices.Equal(other.Restrictions.Taints, host.Restrictions.Taints)
		})
		if !known && len(kinds) < mostKinds {
			kinds = append(kinds, host)
			known = true
		}
		p.Hosts[i].Reserved = known
	}
	for i, m := range p.tasks {
		task := &p.Tasks[i]
		onOne := p.Hosts[task.Host].Reserved || p.Hosts[task.Home].Reserved
		task.Privileged = onOne || slices.ContainsFunc(kinds, m.Task.Tolerates)
	}
}

// reliefs returns, by HostIndex, what emptying each host is worth. It is in coarse steps, so that the policy orders
// the hosts that are worth about the same.
func (d *draft) reliefs() []int {
	const stepsInAMeanHost = 32
	// The search can sort fewer tasks than this among hosts by itself, and does best from the untrimmed order.
	const manyTasks = 1000
	p := d.problem(d.state.Hosts(), nil)
	if d.searches && len(p.Tasks) >= manyTasks {
		p.TrimToMix()
	}
	_, reliefs := p.Relax()
	steps := make([]int, d.state.Slots())
	for i, h := range p.hosts {
		steps[h] = int(math.Round(reliefs[i] * stepsInAMeanHost))
	}
	return steps
}

// bound returns the most that any plan could save from here, within the moves that are left.
func (d *draft) bound() float64 {
	s, p := d.state, d.problem(d.state.Hosts(), nil)
	standing, perCPU := d.Goal.Floor(s)
	var forLoad float64
	for i, h := range p.hosts {
		p.Hosts[i].Cost = standing[h]
		if perCPU > 0 {
			forLoad += perCPU * min(s.Load(h), 1) * float64(s.Host(h).Capacity[s.CPU])
		}
	}
	least, _ := p.Relax()
	return max(d.Goal.Fleet(s)-least-forLoad, 0)
}
