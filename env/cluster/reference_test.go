package cluster_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cluster/clustertest"
)

// reference is the hard rules, written as plainly as they can be: it looks at every task on every host each time.
// It takes from the package only the matching of labels, which has a table of its own.
type reference struct {
	hosts hosts
	task  *cluster.Task
	own   *constraints
}

func constraintsOf(t *cluster.Task) *constraints {
	if t.Constraints == nil {
		return new(constraints)
	}
	return t.Constraints
}

func restrictionsOf(h cluster.Listing) *cluster.Restrictions {
	if h.Restrictions == nil {
		return new(cluster.Restrictions)
	}
	return h.Restrictions
}

func residentsOf(h cluster.Listing) []*constraints {
	all := slices.Clone(restrictionsOf(h).Daemons)
	for _, running := range h.Tasks {
		all = append(all, constraintsOf(running.Task))
	}
	return all
}

func sameDomain(key string, a, b cluster.Listing) bool {
	first, firstHas := a.Labels.Get(key)
	second, secondHas := b.Labels.Get(key)
	return firstHas && secondHas && first == second
}

func hasLabel(h cluster.Listing, key string) bool { return sameDomain(key, h, h) }

func selects(term cluster.Term, owner, other *constraints) bool {
	namespaces := term.Namespaces
	if len(namespaces) == 0 {
		namespaces = []string{owner.Namespace}
	}
	inScope := term.AnyNamespace || slices.Contains(namespaces, other.Namespace)
	return inScope && term.Selector.Matches("", other.Labels)
}

func hard(terms []cluster.Term) []cluster.Term {
	return slices.DeleteFunc(slices.Clone(terms), func(term cluster.Term) bool { return term.Weight > 0 })
}

// everyone yields each task and daemon with its host.
func (ref reference) everyone(yield func(cluster.Listing, *constraints) bool) {
	for _, h := range ref.hosts {
		for _, other := range residentsOf(h) {
			if !yield(h, other) {
				return
			}
		}
	}
}

// causes is the set of all the reasons that a host has to refuse the task.
type causes map[cluster.Cause]bool

func (c causes) addIf(holds bool, cause cluster.Cause) {
	if holds {
		c[cause] = true
	}
}

func (ref reference) causes(h cluster.Listing) causes {
	found, own := causes{}, ref.own
	cordon := cluster.Taint{Key: "node.kubernetes.io/unschedulable", Effect: cluster.NoSchedule}
	found.addIf(ref.lacks(h), cluster.Lacking)
	found.addIf(ref.lacksCards(h), cluster.NoCard)
	found.addIf(ref.crowded(h), cluster.Crowded)
	found.addIf(h.Unschedulable && !ref.tolerates(cordon), cluster.Unschedulable)
	found.addIf(ref.tainted(h), cluster.Tainted)
	found.addIf(own.Unmet != "", cluster.Unmet)
	found.addIf(!own.HostSelector.Matches(h.ID, h.Labels), cluster.Mismatched)
	found.addIf(!own.HostAffinity.Allows(&h.Host), cluster.OutsideAffinity)
	found.addIf(!own.Devices.Allows(&h.Host), cluster.NoDevice)
	found.addIf(ref.portTaken(h), cluster.PortTaken)
	ref.addVolumes(found, h)
	ref.addAffinity(found, h)
	ref.addAntiAffinity(found, h)
	for _, spread := range own.Spread {
		found.addIf(!spread.Soft && !hasLabel(h, spread.TopologyKey), cluster.Unlabelled)
		found.addIf(!spread.Soft && ref.skew(spread, h) > spread.MaxSkew, cluster.Skewed)
	}
	return found
}

func (ref reference) lacks(h cluster.Listing) bool {
	for r, capacity := range h.Capacity {
		asked := ref.task.Request[r] - ref.task.Assumed.At(r)
		used := h.Unlisted.At(r)
		for _, running := range h.Tasks {
			used += running.Request[r] - running.Assumed.At(r)
		}
		if asked > 0 && used+asked > capacity {
			return true
		}
	}
	return false
}

func (ref reference) lacksCards(h cluster.Listing) bool {
	const gpu = 1
	request, roomy := ref.task.Request[gpu], int64(0)
	for card := range h.Cards {
		use := min(request, cluster.Unit)
		for _, running := range h.Tasks {
			if slices.Contains(running.Cards.List(), card) {
				use += min(running.Request[gpu], cluster.Unit)
			}
		}
		if use <= cluster.Unit {
			roomy++
		}
	}
	return h.Cards > 0 && roomy*cluster.Unit < request
}

func (ref reference) crowded(h cluster.Listing) bool {
	workload := []*cluster.Task{ref.task}
	for _, running := range h.Tasks {
		if running.Workload == ref.task.Workload {
			workload = append(workload, running.Task)
		}
	}
	return slices.ContainsFunc(workload, func(t *cluster.Task) bool {
		limit := constraintsOf(t).MaxPerHost
		return limit > 0 && len(workload) > limit
	})
}

func (ref reference) tolerates(taint cluster.Taint) bool {
	return slices.ContainsFunc(ref.own.Tolerations, func(t cluster.Toleration) bool {
		return slices.Contains([]string{"", taint.Key}, t.Key) &&
			slices.Contains([]cluster.Effect{"", taint.Effect}, t.Effect) &&
			(t.AnyValue || t.Value == taint.Value)
	})
}

func (ref reference) tainted(h cluster.Listing) bool {
	return slices.ContainsFunc(restrictionsOf(h).Taints, func(taint cluster.Taint) bool {
		return (taint.Effect == cluster.NoSchedule || taint.Effect == cluster.NoExecute) && !ref.tolerates(taint)
	})
}

func (ref reference) portTaken(h cluster.Listing) bool {
	for _, other := range residentsOf(h) {
		for _, taken := range other.Ports {
			for _, wanted := range ref.own.Ports {
				overlap := wanted.Address == "" || taken.Address == "" || wanted.Address == taken.Address
				if overlap && wanted.Number == taken.Number && wanted.Protocol == taken.Protocol {
					return true
				}
			}
		}
	}
	return false
}

func volumesOf(driver string, users ...*constraints) map[string]bool {
	ids := map[string]bool{}
	for _, user := range users {
		for _, volume := range user.Volumes {
			if volume.Driver == driver {
				ids[volume.ID] = true
			}
		}
	}
	return ids
}

func (ref reference) addVolumes(found causes, h cluster.Listing) {
	for _, volume := range ref.own.Volumes {
		found.addIf(!volume.Hosts.Allows(&h.Host), cluster.VolumeElsewhere)
		for _, other := range ref.everyone {
			for _, held := range other.Volumes {
				found.addIf(held.ID == volume.ID && (held.Exclusive || volume.Exclusive), cluster.VolumeInUse)
			}
		}
	}
	for driver, limit := range restrictionsOf(h).AttachLimits {
		before := len(volumesOf(driver, residentsOf(h)...))
		after := len(volumesOf(driver, append(residentsOf(h), ref.own)...))
		found.addIf(after > before && after > limit, cluster.AttachLimit)
	}
}

func (ref reference) addAffinity(found causes, h cluster.Listing) {
	terms := hard(ref.own.Affinity)
	isPeer := func(other *constraints) bool {
		return !slices.ContainsFunc(terms, func(term cluster.Term) bool { return !selects(term, ref.own, other) })
	}
	var anyPeer, lonely bool
	for _, term := range terms {
		near := false
		for where, other := range ref.everyone {
			anyPeer = anyPeer || isPeer(other) && hasLabel(where, term.TopologyKey)
			near = near || isPeer(other) && sameDomain(term.TopologyKey, where, h)
		}
		lonely = lonely || !near
		found.addIf(!hasLabel(h, term.TopologyKey), cluster.Unlabelled)
	}
	isFirst := !anyPeer && isPeer(ref.own)
	found.addIf(lonely && !isFirst, cluster.NoPeer)
}

func (ref reference) addAntiAffinity(found causes, h cluster.Listing) {
	for where, other := range ref.everyone {
		for _, term := range hard(ref.own.AntiAffinity) {
			found.addIf(selects(term, ref.own, other) && sameDomain(term.TopologyKey, where, h), cluster.Repelled)
		}
		for _, term := range hard(other.AntiAffinity) {
			found.addIf(selects(term, other, ref.own) && sameDomain(term.TopologyKey, where, h), cluster.Unwelcome)
		}
	}
}

func (ref reference) takesPart(spread cluster.Spread, h cluster.Listing) bool {
	for _, other := range ref.own.Spread {
		if !other.Soft && !hasLabel(h, other.TopologyKey) {
			return false
		}
	}
	suits := ref.own.HostSelector.Matches(h.ID, h.Labels) && ref.own.HostAffinity.Allows(&h.Host)
	return (suits || spread.IgnoreHostAffinity) && (!ref.tainted(h) || !spread.HonorTaints)
}

func (ref reference) skew(spread cluster.Spread, h cluster.Listing) int {
	peers := map[string]int{}
	for _, where := range ref.hosts {
		if !ref.takesPart(spread, where) {
			continue
		}
		domain, _ := where.Labels.Get(spread.TopologyKey)
		peers[domain] += len(slices.DeleteFunc(residentsOf(where), func(other *constraints) bool {
			return other.Terminating || other.Namespace != ref.own.Namespace ||
				len(spread.Selector) == 0 || !spread.Selector.Matches("", other.Labels)
		}))
	}
	domain, _ := h.Labels.Get(spread.TopologyKey)
	skew := peers[domain]
	if spread.Selector.Matches("", ref.own.Labels) {
		skew++
	}
	if len(peers) >= max(spread.MinDomains, 1) {
		skew -= slices.Min(slices.Collect(maps.Values(peers)))
	}
	return skew
}

// compare checks a filter on every host but the one that the task leaves, and notes the causes that it gave.
func compare(t *testing.T, s *cluster.State, task *cluster.Task, from cluster.HostIndex, seen causes) {
	t.Helper()
	ref := reference{hosts: clustertest.Listings(s), task: task, own: constraintsOf(task)}
	isTask := func(r cluster.Running) bool { return r.Task == task }
	for i := range ref.hosts {
		ref.hosts[i].Tasks = slices.DeleteFunc(ref.hosts[i].Tasks, isTask)
	}
	var filter cluster.Filter
	filter.Reset(s, task, from)
	feasible := filter.Feasible(nil, false)
	for i, h := range s.Hosts() {
		if h == from {
			continue
		}
		got, want := filter.Check(h).Cause, ref.causes(ref.hosts[i])
		offered := slices.Contains(feasible, cluster.Action{Task: task, Host: h})
		want.addIf(len(want) == 0, cluster.Fits)
		if !want[got] || offered != want[cluster.Fits] || filter.Fits(h) != offered {
			t.Fatalf("%s on %s: cause %d (%q), offered %v; want one of %v\n%+v",
				task.ID, s.Host(h).ID, got, filter.Why(h), offered, want, ref.own)
		}
		seen[got] = true
	}
}

func TestFilterAgreesWithTheReference(t *testing.T) {
	seen := causes{}
	for seed := range uint64(150) {
		random := clustertest.NewRandom(seed)
		s := random.State(t, 3+random.IntN(6), random.IntN(30))
		for range 10 {
			compare(t, s, random.Task(), cluster.NoHost, seen)
		}
		for _, h := range s.Hosts() {
			for _, running := range s.Tasks(h) {
				compare(t, s, running.Task, h, seen)
			}
		}
	}
	for cause := range cluster.Unmet + 1 {
		if !seen[cause] && cause != cluster.NotOffered {
			t.Errorf("no random cluster gave cause %d", cause)
		}
	}
}

// Of the feasible hosts that best meet the soft rules, a merge keeps all in use, and the first empty one of each
// offer. So a host is hidden only by one that has the same price, and that the task's rules treat the same.
func TestAMergeHidesOnlyAnEqualEmptyHost(t *testing.T) {
	hidden := 0
	for seed := range uint64(100) {
		random := clustertest.NewRandom(seed)
		s := random.State(t, 20, 8)
		if random.OneIn(3) {
			s = withoutRules(t, s)
		}
		for range 10 {
			probe := random.Task()
			probe.Request[s.GPU] = 0
			filter := s.Filter(probe)
			best := bestHosts(filter)
			want := firstOfEachOffer(s, best)
			got := filter.Candidates(nil, true)
			if !slices.Equal(filter.Candidates(nil, false), best) || !slices.Equal(got, want) {
				t.Fatalf("seed %d: offered %q, want %q of %q", seed,
					clustertest.IDs(s, got), clustertest.IDs(s, want), clustertest.IDs(s, best))
			}
			hidden += len(best) - len(want)
		}
	}
	if hidden == 0 {
		t.Error("no host was ever merged")
	}
}

// withoutRules returns a state with no taints, daemons or constraints, on which the filter takes its shortest path.
func withoutRules(t *testing.T, s *cluster.State) *cluster.State {
	listings := clustertest.Listings(s)
	for i := range listings {
		listings[i].Restrictions = nil
		for j, running := range listings[i].Tasks {
			listings[i].Tasks[j].Task = task(running.ID, running.Request...)
		}
	}
	return newState(t, clustertest.RandomResources, listings...)
}

func bestHosts(filter *cluster.Filter) (best []cluster.Action) {
	feasible := filter.Feasible(nil, false)
	for _, a := range feasible {
		better := func(b cluster.Action) bool { return filter.Preference(b.Host) > filter.Preference(a.Host) }
		if !slices.ContainsFunc(feasible, better) {
			best = append(best, a)
		}
	}
	return best
}

func firstOfEachOffer(s *cluster.State, actions []cluster.Action) (kept []cluster.Action) {
	for _, a := range actions {
		standsFor := func(b cluster.Action) bool {
			first, second := s.Host(a.Host), s.Host(b.Host)
			return s.Empty(a.Host) && s.Empty(b.Host) && first.Unschedulable == second.Unschedulable &&
				first.Price == second.Price && slices.Equal(first.Capacity, second.Capacity)
		}
		if !slices.ContainsFunc(kept, standsFor) {
			kept = append(kept, a)
		}
	}
	return kept
}
