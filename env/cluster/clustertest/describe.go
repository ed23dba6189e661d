package clustertest

import (
	"fmt"
	"slices"
	"testing"

	"github.com/berth/berth/env/cluster"
)

// Description is lines that hold all that a state's methods report. It names hosts by ID, and not by index.
type Description []string

func (d *Description) add(values ...any) { *d = append(*d, fmt.Sprintln(values...)) }

// Describe describes a state, and how its filter answers for some tasks that are not running.
func Describe(s *cluster.State, probes ...*cluster.Task) (d Description) {
	d.add("fleet", len(s.Hosts()), s.Active(), s.HasCards(), s.Typical())
	for r, name := range s.Resources {
		d.add(name, s.TotalCapacity(r), s.TotalUsed(r), s.FreeInUse(r), s.Largest(r), s.Rare(r))
	}
	for _, h := range s.Hosts() {
		d.addHost(s, h)
	}
	for _, t := range probes {
		d.addFilter(s, t)
	}
	return d
}

func (d *Description) addHost(s *cluster.State, h cluster.HostIndex) {
	host, shape := s.Host(h), s.Shape(h)
	d.add(host.ID, "is", host.Offer, host.Labels, host.Unschedulable, s.Rank(h), s.Find(host.ID) == h)
	d.add(host.ID, "shape", shape.PerUnit, shape.Size, shape.Efficiency, s.EmptyLike(h), s.Alike(h, s.Hosts()[0]))
	d.add(host.ID, "load", s.Free(h), s.FreeFor(h, 100), s.CardUse(h), s.Empty(h), s.HasUnlisted(h), s.Usage(h))
	d.add(host.ID, "times", s.LastEnd(h), s.Oldest(h), s.AllTimed(h), s.BusyUntil(h))
	for r, name := range s.Resources {
		d.add(host.ID, "pool", name, s.PoolUsed(shape.Pool, r))
	}
	for _, running := range s.Tasks(h) {
		d.add(host.ID, "runs", running.ID, running.Request, running.Cards, running.Since)
	}
}

func (d *Description) addFilter(s *cluster.State, t *cluster.Task) {
	filter := s.Filter(t)
	d.add(t.ID, filter.Summary(), filter.FitsEver())
	for _, h := range s.Hosts() {
		if filter.Fits(h) {
			d.add(t.ID, "fits", s.Host(h).ID, filter.Preference(h))
		} else {
			d.add(t.ID, "is refused by", s.Host(h).ID, filter.Check(h))
		}
	}
	for _, a := range filter.Candidates(nil, true) {
		d.add(t.ID, "is offered", s.Host(a.Host).ID, a.Card)
	}
}

// MustEqual ends the test at the first line that differs.
func (d Description) MustEqual(t testing.TB, want Description, when string) {
	t.Helper()
	if slices.Equal(d, want) {
		return
	}
	for i := range min(len(d), len(want)) {
		if d[i] != want[i] {
			t.Fatalf("%s:\ngot  %swant %s", when, d[i], want[i])
		}
	}
	t.Fatalf("%s: the description has %d lines, want %d", when, len(d), len(want))
}
