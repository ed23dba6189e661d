package cluster_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cluster/clustertest"
)

// walk makes random changes to a state. Tasks start wherever they are put, whether or not they fit.
type walk struct {
	*clustertest.Random
	t     *testing.T
	state *cluster.State
	// live is the hosts that are there. The walk does not ask the state, which would then mend its order.
	live   []cluster.HostIndex
	probes []*cluster.Task
	marks  []savepoint
	added  int
}

// savepoint is an open mark, and what was there when it was made.
type savepoint struct {
	mark    cluster.Mark
	live    []cluster.HostIndex
	vacancy cluster.HostIndex
	was     clustertest.Description
}

func newWalk(t *testing.T, seed uint64, hosts int) *walk {
	w := &walk{Random: clustertest.NewRandom(seed), t: t}
	w.state = w.State(t, hosts, hosts)
	w.live = slices.Clone(w.state.Hosts())
	w.probes = []*cluster.Task{w.Task(), w.Task(), w.Task(), task("plain", 1000, 0, 0), task("share", 0, 250, 0)}
	return w
}

func (w *walk) step() {
	h := clustertest.Pick(w.Random, w.live...)
	switch draw := w.IntN(20); {
	case draw < 6:
		w.state.Apply(cluster.Start{Task: w.Task(), Host: h, Since: cluster.Some(-w.Float64())})
	case draw < 13:
		w.changeTask(h)
	case draw < 17:
		w.changeHost(h)
	default:
		w.changeMarks()
	}
}

func (w *walk) changeTask(h cluster.HostIndex) {
	if len(w.state.Tasks(h)) == 0 {
		return
	}
	running := clustertest.Pick(w.Random, w.state.Tasks(h)...).Task
	w.state.Apply(clustertest.Pick[cluster.Change](w.Random,
		cluster.Stop{Task: running, Host: h},
		cluster.Stop{Task: running, Host: h},
		cluster.Move{Task: running, From: h, To: clustertest.Pick(w.Random, w.live...)},
		cluster.Replace{Old: running, New: w.Task(), Host: h},
	))
}

func (w *walk) changeHost(h cluster.HostIndex) {
	switch draw := w.IntN(3); {
	case draw == 0:
		w.added++
		at := w.state.Vacancy()
		w.state.Apply(cluster.SetHost{At: at, Host: w.newHost(fmt.Sprintf("host-%02d-%d", w.IntN(70), w.added))})
		w.live = append(w.live, at)
	case draw == 1 && len(w.live) > 1:
		w.state.Apply(cluster.RemoveHost{At: h})
		w.live = slices.DeleteFunc(w.live, func(other cluster.HostIndex) bool { return other == h })
	default:
		w.state.Apply(cluster.SetHost{At: h, Host: w.newHost(w.state.Host(h).ID)})
	}
}

// newHost sometimes has a forecast, or a kind of its own.
func (w *walk) newHost(id string) cluster.Host {
	h := w.Host(id)
	if w.OneIn(8) {
		h.Online = &cluster.Forecast{StepSeconds: 50, Steps: []vector{{1000, 0, 0}, {3000, 0, 0}}}
	}
	if w.OneIn(2) {
		h.Capacity[2] = w.Int64N(cluster.MaxAmount)
	}
	return h
}

func (w *walk) changeMarks() {
	if len(w.marks) == 0 || w.OneIn(2) {
		point := savepoint{live: slices.Clone(w.live), vacancy: w.state.Vacancy(), was: w.describe(w.state)}
		point.mark = w.state.Mark()
		w.marks = append(w.marks, point)
		return
	}
	at := w.IntN(len(w.marks)) // the marks inside this one end with it
	point := w.marks[at]
	w.marks = w.marks[:at]
	if w.OneIn(2) {
		w.state.Commit(point.mark)
		return
	}
	w.state.Rewind(point.mark)
	w.live = point.live
	w.describe(w.state).MustEqual(w.t, point.was, "after a rewind")
	sameIndexes := slices.Equal(slices.Sorted(slices.Values(w.state.Hosts())), slices.Sorted(slices.Values(w.live)))
	if !sameIndexes || w.state.Vacancy() != point.vacancy {
		w.t.Fatalf("after a rewind the hosts are %v and the vacancy is %d, want %v and %d",
			w.state.Hosts(), w.state.Vacancy(), w.live, point.vacancy)
	}
}

func (w *walk) describe(s *cluster.State) clustertest.Description {
	return clustertest.Describe(s, w.probes...)
}

func (w *walk) afresh() *cluster.State {
	return newState(w.t, strings.Join(w.state.Resources, " "), clustertest.Listings(w.state)...)
}

func TestAChangedStateEqualsOneBuiltAfresh(t *testing.T) {
	for seed, hosts := range []int{2, 2, 4, 4, 6, 6, 8, 12, 70} {
		w := newWalk(t, uint64(seed), hosts)
		for step := range 4000 / (2 + hosts) {
			for range 1 + w.IntN(4) {
				w.step()
			}
			when, want := fmt.Sprintf("seed %d, step %d", seed, step), w.describe(w.afresh())
			if w.OneIn(4) {
				w.describe(w.state.Clone()).MustEqual(t, want, when+", in a clone")
			}
			w.describe(w.state).MustEqual(t, want, when)
		}
	}
}

func TestACloneIsChangedApart(t *testing.T) {
	w := newWalk(t, 1, 10)
	original, before := w.state, w.describe(w.state)
	w.state = original.Clone()
	for range 300 {
		w.step()
	}
	w.describe(w.state).MustEqual(t, w.describe(w.afresh()), "the clone")
	w.describe(original).MustEqual(t, before, "the original")
}

func TestAStateThatIsResetKeepsNothingOfItsPast(t *testing.T) {
	w := newWalk(t, 2, 10)
	for seed := range uint64(20) {
		for range 30 {
			w.step()
		}
		next := newWalk(t, seed, 1+w.IntN(12))
		listings := clustertest.Listings(next.state)
		w.Shuffle(len(listings), func(i, j int) { listings[i], listings[j] = listings[j], listings[i] })
		if err := w.state.Reset(next.state.Resources, listings); err != nil {
			t.Fatal(err)
		}
		w.live = next.live
		w.marks = nil
		w.describe(w.state).MustEqual(t, w.describe(next.state), "after a reset")
	}
}

// The state is renamed to a list with a resource more, and then back.
func TestRenamingChangesNoAnswer(t *testing.T) {
	rename := func(w *walk, resources ...string) {
		renaming, listings := cluster.NewRenaming(w.state.Resources, resources), clustertest.Listings(w.state)
		for i := range listings {
			listings[i].Host = renaming.Host(listings[i].Host)
			for j, running := range listings[i].Tasks {
				listings[i].Tasks[j].Task = renaming.Task(running.Task)
			}
		}
		for i, probe := range w.probes {
			w.probes[i] = renaming.Task(probe)
		}
		w.state = newState(t, strings.Join(resources, " "), listings...)
	}
	answers := func(w *walk) clustertest.Description { return w.describe(w.state)[len(clustertest.Describe(w.state)):] }
	for seed := range uint64(20) {
		w := newWalk(t, seed, 6)
		for range 60 {
			w.step()
		}
		before, answered := w.describe(w.state), answers(w)
		rename(w, "bandwidth", "cpu", "disk", "gpu", "memory")
		answers(w).MustEqual(t, answered, "with more resources")
		rename(w, "cpu", "gpu", "memory")
		w.describe(w.state).MustEqual(t, before, "renamed back")
	}
}

func TestAMeasuredStateFollowsItsHosts(t *testing.T) {
	measured := func(use int64, tasks ...*cluster.Task) cluster.Listing {
		listing := host("a", vector{100}, tasks...)
		listing.Usage = vector{use}
		return listing
	}
	running := &cluster.Task{Request: vector{10}, Usage: &cluster.Usage{Now: vector{30}}}
	for name, test := range map[string]struct {
		change cluster.Change
		want   int64
	}{
		"a new measurement":       {cluster.SetHost{At: 0, Host: measured(70).Host}, 70},
		"no measurement any more": {cluster.SetHost{At: 0, Host: host("a", vector{100}).Host}, 30 + 5},
		"the host leaves":         {cluster.RemoveHost{At: 0}, 0},
	} {
		s := newState(t, "cpu", measured(50, running))
		s.Measure(nil)
		s.Apply(cluster.Start{Task: task("new", 5), Host: 0})
		mark := s.Mark()
		s.Apply(test.change)
		if len(s.Hosts()) > 0 && s.Usage(0)[0] != test.want {
			t.Errorf("%s: the host uses %v, want %d", name, s.Usage(0), test.want)
		}
		s.Rewind(mark)
		if s.Usage(0)[0] != 50+5 {
			t.Errorf("%s: after a rewind the host uses %v, want 55", name, s.Usage(0))
		}
	}
}

func TestRewindTakesBackQueuedWork(t *testing.T) {
	listing := host("a", vector{1})
	listing.Queue = &cluster.Queue{BusyUntil: cluster.Some(5)}
	s := newState(t, "cpu", listing)
	s.Apply(cluster.Enqueue{Host: 0, Seconds: 2})
	for _, change := range []cluster.Change{
		cluster.Enqueue{Host: 0, Seconds: 3}, cluster.SetHost{At: 0, Host: listing.Host}, cluster.RemoveHost{At: 0},
	} {
		mark := s.Mark()
		s.Apply(change)
		s.Rewind(mark)
		if got := s.Backlog(0); got != 5+2 {
			t.Errorf("after a %T is taken back the backlog is %v, want 7", change, got)
		}
	}
}
