package pack

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/env/workload/formats"
)

// HostsOf returns the file of hosts that was given or, failing that, the one that was recorded with the trace.
func HostsOf(in scenario.Input) string {
	if in.Hosts != "" || in.Trace == "" {
		return in.Hosts
	}
	beside := formats.FleetBeside(in.Trace)
	if _, err := os.Stat(beside); err != nil {
		return ""
	}
	return beside
}

// constrain gives the jobs of a recording their constraints, and says what the replay lacks.
func (r *replay) constrain(readers Readers) error {
	const understates = " If they matter in your cluster, it needs more hosts than this, and the saving may be smaller."
	if len(r.trace.Recorded) == 0 {
		r.caveats = []string{"The replay has no rules of placement, such as affinity, spread and taints." + understates}
		for i := range r.fleet.Hosts {
			r.fleet.Hosts[i].Restrictions = nil // with no tolerations, a taint would keep every task off
		}
		return nil
	}
	constraints, partial := map[string]*cluster.Constraints{}, false
	for id, text := range r.trace.Recorded {
		c, err := readers.Constraints([]byte(text))
		if err != nil {
			return fmt.Errorf("the constraints %.40q: %w", id, err)
		}
		constraints[id] = c
		partial = partial || strings.HasPrefix(id, formats.PartialPrefix)
	}
	without := 0
	for i := range r.trace.Jobs {
		if constraints[r.trace.Jobs[i].ConstraintsID] == nil {
			without++
		}
	}
	r.trace = r.trace.Respec(r.trace.Resources, func(s *workload.Spec) { s.Constraints = constraints[s.ConstraintsID] })

	var lacks []string
	if partial {
		lacks = append(lacks, "affinity, spread and volumes, which kube-state-metrics does not report")
	}
	if without > 0 {
		lacks = append(lacks, fmt.Sprintf("the rules of %d of its %d jobs", without, len(r.trace.Jobs)))
	}
	if !slices.ContainsFunc(r.fleet.Hosts, hasDaemons) {
		lacks = append(lacks, "the room that daemons take")
	}
	if lacks != nil {
		r.caveats = []string{"The replay lacks " + strings.Join(lacks, "; and ") + "." + understates}
	}
	return nil
}

func hasDaemons(h cluster.Host) bool { return h.Restrictions != nil && len(h.Restrictions.Daemons) > 0 }
