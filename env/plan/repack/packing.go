package repack

import (
	"math/rand/v2"
	"slices"
)

// packing is where the tasks are. A host may be overloaded.
type packing struct {
	*Problem
	random *rand.Rand
	// work counts looks at one task on one host.
	work int

	// hostOf is by task, and on by host.
	hostOf []int
	on     [][]int
	// excess is [host][resource]: the load less the room.
	excess [][]float64
	// open is the hosts that may have tasks, and overloaded those of them that have too many.
	open, overloaded set
	// away is the tasks that are not at home. natives lists the tasks of each home.
	away    set
	natives [][]int

	// journal lists the changes since the last packing that was kept.
	journal []change
}

// change is a task that left a host. With noTask, it is a host that was opened or closed.
type change struct{ task, host int }

const noTask, noHost = -1, -1

func newPacking(problem *Problem) *packing {
	hosts, tasks := len(problem.Hosts), len(problem.Tasks)
	p := &packing{
		Problem:    problem,
		random:     rand.New(rand.NewPCG(1, 2)),
		hostOf:     make([]int, tasks),
		on:         make([][]int, hosts),
		excess:     make([][]float64, hosts),
		natives:    make([][]int, hosts),
		open:       newSet(hosts),
		overloaded: newSet(hosts),
		away:       newSet(tasks),
	}
	resources := problem.resources()
	table := make([]float64, hosts*resources)
	for h, host := range problem.Hosts {
		p.excess[h] = table[h*resources:][:resources]
		addTo(p.excess[h], host.Room, -1)
	}
	for t, task := range problem.Tasks {
		p.natives[task.Home] = append(p.natives[task.Home], t)
		p.arrive(t, task.Host)
	}
	p.restart()
	return p
}

// addTo adds amounts to a sum, so many times.
func addTo(sum, amounts []float64, times float64) {
	for r, amount := range amounts {
		sum[r] += times * amount
	}
}

func anyPositive(amounts []float64) bool {
	return slices.ContainsFunc(amounts, func(amount float64) bool { return amount > 0 })
}

func (p *packing) arrive(t, h int) {
	p.hostOf[t] = h
	p.on[h] = append(p.on[h], t)
	addTo(p.excess[h], p.Tasks[t].Size, 1)
	p.overloaded.put(h, anyPositive(p.excess[h]))
	p.away.put(t, h != p.Tasks[t].Home)
}

func (p *packing) leave(t int) {
	h := p.hostOf[t]
	last := len(p.on[h]) - 1
	p.on[h][slices.Index(p.on[h], t)] = p.on[h][last]
	p.on[h] = p.on[h][:last]
	addTo(p.excess[h], p.Tasks[t].Size, -1)
	p.overloaded.put(h, anyPositive(p.excess[h]))
}

// move takes a task to a host, whatever the rules say.
func (p *packing) move(t, h int) {
	const workOfAMove = 50
	p.journal = append(p.journal, change{t, p.hostOf[t]})
	p.leave(t)
	p.arrive(t, h)
	p.World.Move(t, h)
	p.work += workOfAMove
}

// toggle opens a closed host, or closes an open one.
func (p *packing) toggle(h int) {
	p.journal = append(p.journal, change{noTask, h})
	p.open.put(h, !p.open.has(h))
}

// rewind takes back all but the first changes of the journal.
func (p *packing) rewind(length int) {
	changes := slices.Clone(p.journal[length:])
	// A task goes straight back to where it first was.
	restored := map[int]bool{}
	for _, c := range changes {
		if c.task == noTask {
			p.toggle(c.host)
			continue
		}
		if !restored[c.task] && p.hostOf[c.task] != c.host {
			p.move(c.task, c.host)
		}
		restored[c.task] = true
	}
	p.journal = p.journal[:length]
}

// restart takes every task back to where it was at the start.
func (p *packing) restart() {
	for t, task := range p.Tasks {
		if p.hostOf[t] != task.Host {
			p.move(t, task.Host)
		}
	}
	p.openOnlyThoseInUse()
	p.journal = p.journal[:0]
}

func (p *packing) openOnlyThoseInUse() {
	for h, host := range p.Hosts {
		if inUse := host.Fixed || len(p.on[h]) > 0; inUse != p.open.has(h) {
			p.toggle(h)
		}
	}
}

// allows reports whether a task may go to a host, leaving room aside.
func (p *packing) allows(t, h int) bool {
	if p.Hosts[h].Sealed {
		return false
	}
	ok, work := p.World.Allows(t, h)
	p.work += work
	return ok
}

// fits reports whether a host has room for a task.
func (p *packing) fits(t, h int) bool {
	for r, size := range p.Tasks[t].Size {
		if p.excess[h][r]+size > 0 {
			return false
		}
	}
	return true
}

// straying is how the number of tasks that are away would change, if a task went to a host.
func (p *packing) straying(t, h int) int {
	switch p.Tasks[t].Home {
	case p.hostOf[t]:
		return 1
	case h:
		return -1
	}
	return 0
}

// set is some of the numbers below a bound. It adds, removes and draws them in constant time.
type set struct {
	members []int
	// places has one more than each number's place in members, or 0.
	places []int
}

func newSet(bound int) set { return set{places: make([]int, bound)} }

func (s *set) has(n int) bool { return s.places[n] > 0 }

// put adds a number. If present is false, it removes the number.
func (s *set) put(n int, present bool) {
	switch {
	case present == s.has(n):
	case present:
		s.members = append(s.members, n)
		s.places[n] = len(s.members)
	default:
		last := s.members[len(s.members)-1]
		s.members[s.places[n]-1] = last
		s.places[last] = s.places[n]
		s.members = s.members[:len(s.members)-1]
		s.places[n] = 0
	}
}

func (s *set) draw(random *rand.Rand) int { return s.members[random.IntN(len(s.members))] }
