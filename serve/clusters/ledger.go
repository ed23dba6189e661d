package clusters

import (
	"maps"
	"math/bits"
	"slices"

	"github.com/berth/berth/env/cluster"
)

// ledger is a State, and the records by which a cluster finds things in it. Between begin and commit, rewind takes
// back every change to both.
type ledger struct {
	state *cluster.State
	hosts map[string]host
	tasks map[string]*task
	// aside has the tasks that take no room in the State, by host and then by ID: advice in shadow, and tasks whose
	// host is not there.
	aside map[string]map[string]*task
	// holds is the advice in order of expiry. Some of it may have ended since.
	holds []*task
	// held counts the advice that has not.
	held   int
	weight weight

	// open is true from begin to commit or rewind, and mark is where the State then was.
	open bool
	mark cluster.Mark
	// filings lists the changes to tasks since then. All others are taken back by the State, through OnRewind, which
	// would cost a change of many tasks an allocation for each.
	filings []filing
}

// filing is a task that was added, or else removed.
type filing struct {
	task  *task
	added bool
}

type host struct {
	index cluster.HostIndex
	// described is when it was last described, which dates its measurements.
	described float64
}

// task is a running task, or advice for one. It does not change once it is in a ledger, but for listedIn.
type task struct {
	cluster.Task
	host string
	// since is the instant from which its Lifetime counts.
	since float64
	// expires is when the advice lapses, and zero for a task that runs.
	expires float64
	// shadow marks advice that takes no room.
	shadow bool
	// listedIn is the number of the latest change that listed the task, on a host or as moved.
	listedIn uint64
}

func (t *task) isAdvice() bool { return t.expires > 0 }

// newLedger returns an empty ledger, with memory for so many hosts and tasks.
func newLedger(resources []string, hosts, tasks int) *ledger {
	state, _ := cluster.NewState(resources, nil) // it fails only for too many resources, which a cluster refuses
	return &ledger{
		state:  state,
		hosts:  make(map[string]host, hosts),
		tasks:  make(map[string]*task, tasks),
		aside:  map[string]map[string]*task{},
		weight: weight{users: map[*cluster.Constraints]int{}},
	}
}

func (l *ledger) begin() {
	l.open = true
	l.mark = l.state.Mark()
}

func (l *ledger) commit() {
	l.state.Commit(l.mark)
	l.close()
}

func (l *ledger) rewind() {
	l.state.Rewind(l.mark)
	l.open = false
	for _, f := range slices.Backward(l.filings) {
		l.file(f.task, !f.added)
	}
	l.close()
}

func (l *ledger) close() {
	l.open = false
	clear(l.filings)
	l.filings = l.filings[:0]
}

// seat returns the host on which a task takes room, or NoHost.
func (l *ledger) seat(t *task) cluster.HostIndex {
	if h, known := l.hosts[t.host]; known && !t.shadow {
		return h.index
	}
	return cluster.NoHost
}

// cardsOf returns the GPU cards that a task holds.
func (l *ledger) cardsOf(t *task) cluster.Cards {
	if h := l.seat(t); h != cluster.NoHost && l.state.Host(h).Cards > 0 {
		return l.state.Record(&t.Task, h).Cards
	}
	return 0
}

// suits reports whether a host has some cards, and they are as many as a task needs or as the host can give.
func (l *ledger) suits(cards cluster.Cards, t *cluster.Task, h cluster.HostIndex) bool {
	has := l.state.Host(h).Cards
	if has == 0 {
		return cards == 0
	}
	count := bits.OnesCount64(uint64(cards))
	return cards.Among(has) && (count == has || int64(count)*cluster.Unit >= t.Request[l.state.GPU])
}

// add records a task whose ID is new. If the cards do not suit it, the State chooses others.
func (l *ledger) add(t *task, cards cluster.Cards) {
	l.file(t, true)
	if t.isAdvice() {
		l.holds = append(l.holds, t)
	}
	l.enter(t, cards)
}

// remove forgets a task.
func (l *ledger) remove(t *task) {
	l.leave(t)
	l.file(t, false)
}

// file enters a task under its ID. If present is false, it takes the task out.
func (l *ledger) file(t *task, present bool) {
	count := 1
	if present {
		l.tasks[t.ID] = t
	} else {
		delete(l.tasks, t.ID)
		count = -1
	}
	l.weight.countTask(t, count)
	if t.isAdvice() {
		l.held += count
	}
	if l.open {
		l.filings = append(l.filings, filing{task: t, added: present})
	}
}

// enter puts a task in the State, or else aside.
func (l *ledger) enter(t *task, cards cluster.Cards) {
	h := l.seat(t)
	if h == cluster.NoHost {
		l.putAside(t)
		l.state.OnRewind(func() { l.takeFromAside(t) })
		return
	}
	if !l.suits(cards, &t.Task, h) {
		cards = 0
	}
	l.state.Apply(cluster.Start{Task: &t.Task, Host: h, Cards: cards, Since: cluster.Some(t.since)})
}

// leave takes a task out of where enter put it.
func (l *ledger) leave(t *task) {
	if h := l.seat(t); h != cluster.NoHost {
		l.state.Apply(cluster.Stop{Task: &t.Task, Host: h})
		return
	}
	l.takeFromAside(t)
	l.state.OnRewind(func() { l.putAside(t) })
}

func (l *ledger) putAside(t *task) {
	if l.aside[t.host] == nil {
		l.aside[t.host] = map[string]*task{}
	}
	l.aside[t.host][t.ID] = t
}

func (l *ledger) takeFromAside(t *task) {
	delete(l.aside[t.host], t.ID)
	if len(l.aside[t.host]) == 0 {
		delete(l.aside, t.host)
	}
}

// tasksOn appends all the tasks of a host to a list, whether or not the host is there.
func (l *ledger) tasksOn(list []*task, id string) []*task {
	if h, known := l.hosts[id]; known {
		// From the back, which is where the State finds a task soonest.
		for _, running := range slices.Backward(l.state.Tasks(h.index)) {
			list = append(list, l.tasks[running.ID])
		}
	}
	if aside := l.aside[id]; aside != nil {
		for _, taskID := range slices.Sorted(maps.Keys(aside)) {
			list = append(list, aside[taskID])
		}
	}
	return list
}

// renamed returns a copy of the ledger whose vectors have other resources.
func (l *ledger) renamed(resources []string) *ledger {
	renaming := cluster.NewRenaming(l.state.Resources, resources)
	copied := newLedger(resources, len(l.hosts), len(l.tasks))
	copied.state.Now = l.state.Now
	for _, index := range l.state.Hosts() {
		h := renaming.Host(*l.state.Host(index))
		copied.addHost(&h)
		copied.hosts[h.ID] = host{index: copied.hosts[h.ID].index, described: l.hosts[h.ID].described}
	}
	copyTask := func(t *task) {
		renamed := *t
		renamed.Task = *renaming.Task(&t.Task)
		copied.add(&renamed, l.cardsOf(t))
	}
	for _, t := range l.tasks {
		if !t.isAdvice() {
			copyTask(t)
		}
	}
	for t := range l.advice {
		copyTask(t)
	}
	return copied
}

// advice yields the advice that has not ended, in order of expiry.
func (l *ledger) advice(yield func(*task) bool) {
	for _, t := range l.holds {
		if l.tasks[t.ID] == t && !yield(t) {
			return
		}
	}
}
