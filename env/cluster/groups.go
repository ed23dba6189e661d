package cluster

import "slices"

// group is the running tasks and daemons that share one Constraints.
type group struct {
	*Constraints
	// hosts has the host of each member, so a host with two members is listed twice.
	hosts []HostIndex
}

// groups indexes the running tasks, so that a rule can find the ones that it selects without looking at the others.
type groups struct {
	all map[*Constraints]*group
	// byLabel is by key and then by value. It has only the keys that selectors have used, since a key such as a
	// pod's own name would take an entry for every task.
	byLabel  map[string]shelves[string]
	byVolume shelves[claim]
	// affinity and antiAffinity have the terms of the running tasks.
	affinity, antiAffinity termIndex
}

// shelves lists groups by some key.
type shelves[K comparable] map[K][]*group

// maxIndexedKeys bounds the label keys that are indexed at once. Past it, the index starts afresh.
const maxIndexedKeys = 64

// shelve adds an item to the list under a key. If present is false, it takes the item out.
func shelve[K, T comparable](lists map[K][]T, key K, item T, present bool) {
	if present {
		lists[key] = append(lists[key], item)
	} else if left := without(lists[key], item); len(left) > 0 {
		lists[key] = left
	} else {
		delete(lists, key)
	}
}

// without takes one copy of an item out of a list whose order does not matter.
func without[T comparable](list []T, item T) []T {
	last := len(list) - 1
	list[slices.Index(list, item)] = list[last]
	clear(list[last:])
	return list[:last]
}

// peers returns the index of the running tasks, which it makes if there is none.
func (s *State) peers() *groups {
	if s.groups != nil {
		return s.groups
	}
	s.groups = &groups{
		all:          map[*Constraints]*group{},
		byLabel:      map[string]shelves[string]{},
		byVolume:     shelves[claim]{},
		affinity:     termIndex{},
		antiAffinity: termIndex{},
	}
	for _, h := range s.Hosts() {
		for c := range s.residents(h) {
			s.groups.add(c, h)
		}
	}
	return s.groups
}

// residents yields the constraints of a host's daemons, and of its tasks that have any.
func (s *State) residents(h HostIndex) func(yield func(*Constraints) bool) {
	return func(yield func(*Constraints) bool) {
		for _, daemon := range s.hosts[h].restrictions().Daemons {
			if !yield(daemon) {
				return
			}
		}
		for _, running := range s.loads[h].tasks {
			if running.Constraints != nil && !yield(running.Constraints) {
				return
			}
		}
	}
}

func (gs *groups) add(c *Constraints, h HostIndex) {
	g := gs.all[c]
	if g == nil {
		g = &group{Constraints: c}
		gs.all[c] = g
		gs.file(g, true)
	}
	g.hosts = append(g.hosts, h)
}

func (gs *groups) remove(c *Constraints, h HostIndex) {
	g := gs.all[c]
	g.hosts = without(g.hosts, h)
	if len(g.hosts) == 0 {
		delete(gs.all, c)
		gs.file(g, false)
	}
}

// file enters a group in every index. If present is false, it takes the group out of them.
func (gs *groups) file(g *group, present bool) {
	for _, label := range g.Labels {
		if byValue, indexed := gs.byLabel[label.Key]; indexed {
			shelve(byValue, label.Value, g, present)
		}
	}
	for _, volume := range g.Volumes {
		shelve(gs.byVolume, claim{volume.ID, volume.Exclusive}, g, present)
	}
	gs.affinity.file(g, g.Affinity, present)
	gs.antiAffinity.file(g, g.AntiAffinity, present)
}

// needsLabel reports whether only tasks with one of a few labels can meet a requirement.
func needsLabel(r Requirement) bool { return r.Operator == In }

// withKey returns the groups by their value of a label. It indexes the key if that is new.
func (gs *groups) withKey(key string) shelves[string] {
	if byValue, indexed := gs.byLabel[key]; indexed {
		return byValue
	}
	if len(gs.byLabel) >= maxIndexedKeys {
		clear(gs.byLabel)
	}
	byValue := shelves[string]{}
	for _, g := range gs.all {
		if value, ok := g.Labels.Get(key); ok {
			byValue[value] = append(byValue[value], g)
		}
	}
	gs.byLabel[key] = byValue
	return byValue
}

// mayMatch calls visit with every group that a selector matches, and with some others. It looks up the one
// requirement that leaves the fewest groups, and the caller tests the rest.
func (gs *groups) mayMatch(selector Selector, visit func(*group)) {
	var narrowest *Requirement
	fewest := len(gs.all)
	for i, r := range selector {
		if !needsLabel(r) {
			continue
		}
		byValue, count := gs.withKey(r.Key), 0
		for _, value := range r.Values {
			count += len(byValue[value])
		}
		if count < fewest {
			narrowest = &selector[i]
			fewest = count
		}
	}
	if narrowest == nil {
		for _, g := range gs.all {
			visit(g)
		}
		return
	}
	byValue := gs.withKey(narrowest.Key)
	for _, value := range narrowest.Values {
		for _, g := range byValue[value] {
			visit(g)
		}
	}
}
