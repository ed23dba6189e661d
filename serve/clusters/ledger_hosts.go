package clusters

import (
	"slices"

	"github.com/berth/berth/env/cluster"
)

// setHost adds a host or describes it again. Its tasks stay.
func (l *ledger) setHost(h *cluster.Host) {
	old, known := l.hosts[h.ID]
	if !known {
		l.addHost(h)
		return
	}
	cardsChange := l.state.Host(old.index).Cards != h.Cards
	l.weighHost(l.state.Host(old.index), -1)
	l.weighHost(h, 1)
	l.state.Apply(cluster.SetHost{At: old.index, Host: *h})
	l.fileHost(h.ID, host{index: old.index, described: l.state.Now})
	if cardsChange {
		l.findCards(old.index)
	}
}

// findCards gives other cards to each task of a host whose own no longer suit it.
func (l *ledger) findCards(h cluster.HostIndex) {
	for _, running := range slices.Clone(l.state.Tasks(h)) {
		if !l.suits(running.Cards, running.Task, h) {
			t := l.tasks[running.ID]
			l.leave(t)
			l.enter(t, 0)
		}
	}
}

func (l *ledger) addHost(h *cluster.Host) {
	index := l.state.Vacancy()
	l.weighHost(h, 1)
	l.moveTasks(h.ID, func() {
		l.state.Apply(cluster.SetHost{At: index, Host: *h})
		l.fileHost(h.ID, host{index: index, described: l.state.Now})
	})
}

// removeHost takes a host away, if it is there. Its tasks stay known.
func (l *ledger) removeHost(id string) {
	h, known := l.hosts[id]
	if !known {
		return
	}
	id = l.state.Host(h.index).ID // which is the cluster's own copy
	l.weighHost(l.state.Host(h.index), -1)
	l.moveTasks(id, func() {
		l.state.Apply(cluster.RemoveHost{At: h.index})
		delete(l.hosts, id)
		l.state.OnRewind(func() { l.hosts[id] = h })
	})
}

// moveTasks takes a host's tasks out while the host comes or goes, and then puts them where they belong.
func (l *ledger) moveTasks(id string, comeOrGo func()) {
	tasks := l.tasksOn(nil, id)
	for _, t := range tasks {
		l.leave(t)
	}
	comeOrGo()
	for _, t := range tasks {
		l.enter(t, 0)
	}
}

func (l *ledger) weighHost(h *cluster.Host, sign int) {
	before := l.weight.hosts
	l.weight.countHost(h, sign)
	l.state.OnRewind(func() { l.weight.hosts = before })
}

func (l *ledger) fileHost(id string, h host) {
	old, known := l.hosts[id]
	l.hosts[id] = h
	if known {
		l.state.OnRewind(func() { l.hosts[id] = old })
	} else {
		l.state.OnRewind(func() { delete(l.hosts, id) })
	}
}
