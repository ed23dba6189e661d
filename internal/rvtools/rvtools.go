// Package rvtools reads the inventory of a vSphere estate, as RVTools exports it, into a request for a plan.
package rvtools

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/api"
)

// clusterLabel keeps each VM in its cluster, as only there are its disks and networks known to be.
const clusterLabel = "cluster"

// esxi is a host as its sheet describes it, with the VMs that run on it.
type esxi struct {
	api.Host
	cores, vcpus int64
}

// inventory is what has been read so far.
type inventory struct {
	hosts  []*esxi
	byName map[string]*esxi
	// names counts the VMs of each name, which vSphere lets repeat.
	names map[string]int
	// left counts the rows that make no task, by the reason.
	left map[string]int
}

// Read returns the hosts of an inventory with their running VMs, and what was assumed. A host takes so many vCPUs for
// each of its cores. At 0, that is the most that any host of its cluster has now, and at least 1.
func Read(path string, vcpusPerCore float64) (hosts []api.Host, assumed []string, err error) {
	inv := &inventory{byName: map[string]*esxi{}, names: map[string]int{}, left: map[string]int{}}
	if err := eachRow(path, hostSheet, []string{"Host", "# Cores", "# Memory"}, inv.addHost); err != nil {
		return nil, nil, err
	}
	if err := eachRow(path, vmSheet, []string{"VM", "Powerstate", "CPUs", "Memory", "Host"}, inv.addVM); err != nil {
		return nil, nil, err
	}
	if len(inv.hosts) == 0 {
		return nil, nil, fmt.Errorf("%s: the sheet %s has no hosts", path, hostSheet)
	}
	if len(inv.names)+len(inv.left) == 0 {
		return nil, nil, fmt.Errorf("%s: the sheet %s has no VMs", path, vmSheet)
	}
	ratios := inv.ratios(vcpusPerCore)
	for _, h := range inv.hosts {
		vcpus := math.Floor(float64(h.cores)*ratios[h.Labels[clusterLabel]] + 1e-9)
		h.Capacity["cpu"] = api.Quantity(strconv.FormatFloat(vcpus, 'f', -1, 64))
		hosts = append(hosts, h.Host)
	}
	return hosts, inv.assumptions(ratios), nil
}

func mebibytes(amount int64) api.Quantity { return api.Quantity(fmt.Sprintf("%dMi", amount)) }

func (inv *inventory) addHost(r row) error {
	name := r.text("Host")
	if name == "" || inv.byName[strings.ToLower(name)] != nil {
		return r.Errorf(r.Index("Host"), "is empty or repeated")
	}
	cores, coresErr := r.count("# Cores")
	memory, memoryErr := r.count("# Memory")
	// A host in no cluster is one by itself.
	place := []string{r.text("VI SDK Server"), r.text("Datacenter"), cmp.Or(r.text("Cluster"), name)}
	h := &esxi{cores: cores, Host: api.Host{
		ID:            name,
		Capacity:      api.Resources{"memory": mebibytes(memory)},
		Labels:        map[string]string{clusterLabel: strings.Trim(strings.Join(place, "/"), "/")},
		Unschedulable: r.isTrue("in Maintenance Mode") || r.isTrue("in Quarantine Mode"),
	}}
	inv.hosts = append(inv.hosts, h)
	inv.byName[strings.ToLower(name)] = h
	return cmp.Or(coresErr, memoryErr)
}

func (inv *inventory) addVM(r row) error {
	if reason := leftOut(r); reason != "" {
		inv.left[reason]++
		return nil
	}
	if !r.inState("poweredOn") {
		return r.Errorf(r.Index("Powerstate"), "is not poweredOn, poweredOff or suspended")
	}
	h := inv.byName[strings.ToLower(r.text("Host"))]
	if h == nil {
		return r.Errorf(r.Index("Host"), "is not in the sheet %s", hostSheet)
	}
	vcpus, cpuErr := r.count("CPUs")
	memory, memoryErr := r.count("Memory")
	name := r.text("VM")
	if name == "" {
		return r.Errorf(r.Index("VM"), "is empty")
	}
	inv.names[name]++
	if n := inv.names[name]; n > 1 {
		name = fmt.Sprintf("%s (%d, on %s)", name, n, h.ID)
	}
	h.vcpus += vcpus
	h.Tasks = append(h.Tasks, api.Task{
		ID:           name,
		Request:      api.Resources{"cpu": api.Quantity(strconv.FormatInt(vcpus, 10)), "memory": mebibytes(memory)},
		HostSelector: h.Labels,
		PinReason:    pinReason(r),
	})
	return cmp.Or(cpuErr, memoryErr)
}

func (r row) inState(state string) bool { return strings.EqualFold(r.text("Powerstate"), state) }

// leftOut says why a VM takes no room, or is "" if it does.
func leftOut(r row) string {
	switch {
	case r.isTrue("Template") || r.isTrue("SRM Placeholder"):
		return "templates and placeholders"
	case r.inState("poweredOff") || r.inState("suspended"):
		return "not powered on"
	case r.inState("") && r.text("Host") == "":
		return "rows with no state and no host"
	case strings.HasPrefix(r.text("VM"), "vCLS"):
		return "vSphere's own agents"
	}
	return ""
}

// pinReason says why a VM must stay. The sheet does not say enough of a rule to check it.
func pinReason(r row) string {
	switch state := r.text("FT State"); {
	case r.text("Cluster rule(s)") != "" || r.text("Cluster rule name(s)") != "":
		return "is in a DRS rule"
	case state != "" && !strings.EqualFold(state, "notConfigured"):
		return "is fault tolerant"
	}
	return ""
}

// ratios gives each cluster its vCPUs for each core.
func (inv *inventory) ratios(given float64) map[string]float64 {
	ratios := map[string]float64{}
	for _, h := range inv.hosts {
		cluster := h.Labels[clusterLabel]
		ratios[cluster] = cmp.Or(given, max(ratios[cluster], 1, float64(h.vcpus)/float64(max(h.cores, 1))))
	}
	return ratios
}

func (inv *inventory) assumptions(ratios map[string]float64) []string {
	all := slices.Collect(maps.Values(ratios))
	ratio := fmt.Sprintf("%.3g", slices.Min(all))
	if highest := fmt.Sprintf("%.3g", slices.Max(all)); highest != ratio {
		ratio += " to " + highest
	}
	assumed := []string{
		"a host takes " + ratio + " vCPUs for each core (--vcpus-per-core) and no more memory than it has, " +
			"and each VM stays in its cluster",
		"no room is kept for failover unless --headroom is given, and vSAN, rules on hosts and " +
			"passed-through devices are not known",
	}
	for _, reason := range slices.Sorted(maps.Keys(inv.left)) {
		assumed = append(assumed, fmt.Sprintf("VMs left out as %s: %d", reason, inv.left[reason]))
	}
	return assumed
}
