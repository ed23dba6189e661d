package objects

import (
	"fmt"
	"maps"
	"slices"

	"github.com/berth/berth/env/cluster"
)

// Berth counts each driver's devices as a resource of their node, and keeps a claim to the nodes that have enough
// free devices of the kind that it selects. Rules between the devices of a claim are left to the scheduler.

// current reports whether a slice is of its pool's latest generation.
func (inv *Inventory) current(s *deviceSlice) bool {
	for _, other := range inv.slicesByPool[s.pool] {
		if other.generation > s.generation {
			return false
		}
	}
	return true
}

// devicesOn counts a node's devices.
func (inv *Inventory) devicesOn(node string) (devices Amounts) {
	for _, s := range inv.slicesByNode[node] {
		if inv.current(s) && len(s.devices) > 0 {
			devices.add(deviceResource(s.driver), int64(len(s.devices))*cluster.Unit)
		}
	}
	return devices
}

// onNode reports whether a pool's devices belong to a node.
func (inv *Inventory) onNode(p pool) bool {
	for _, s := range inv.slicesByPool[p] {
		if s.node != "" {
			return true
		}
	}
	return false
}

// devicesOf returns the devices that a pod takes from its node, and the nodes on which its claims can be met.
func (inv *Inventory) devicesOf(p *Pod) (taken Amounts, hosts cluster.Choice) {
	wanted := map[string]int{} // by driver: the devices that are yet to be allocated
	for _, key := range p.DeviceClaims {
		claim := find[*deviceClaim](inv, deviceClaims, key)
		if claim == nil {
			continue
		}
		hosts = hosts.And(claim.reach)
		for _, id := range claim.holds {
			if claim.firstUser == p.UID && inv.onNode(id.pool) {
				taken.add(deviceResource(id.driver), cluster.Unit)
			}
		}
		for _, alternatives := range claim.requests {
			hosts = hosts.And(inv.hostsFor(alternatives, wanted))
		}
	}
	for _, driver := range slices.Sorted(maps.Keys(wanted)) {
		taken.add(deviceResource(driver), int64(wanted[driver])*cluster.Unit)
		// A claim may hold devices that no task counts, so the requests must also fit together in what is free.
		all := inv.supplyOf([]string{fmt.Sprintf("device.driver == %q", driver)})
		hosts = hosts.And(all.hosts(deviceRequest{count: wanted[driver]}))
	}
	return taken, hosts
}

// hostsFor allows the nodes on which one of some alternatives can be met. Where it is sure how many devices that
// takes from the node, it adds them to wanted.
func (inv *Inventory) hostsFor(alternatives []deviceRequest, wanted map[string]int) cluster.Choice {
	var choices []cluster.Choice
	for _, request := range alternatives {
		class := find[*deviceClass](inv, deviceClasses, request.class)
		if class == nil {
			return nil
		}
		found := inv.supplyOf(slices.Concat(class.selectors, request.selectors))
		choices = append(choices, found.hosts(request))
		if len(alternatives) == 1 && !request.admin && found.countable() {
			wanted[found.drivers[0]] += request.count
		}
	}
	return anyOf(choices)
}

// stock counts the devices in one place that a request selects.
type stock struct{ free, held int }

func (s stock) meets(request deviceRequest) bool {
	if request.admin {
		return s.free+s.held >= request.count
	}
	return s.free >= request.count && (!request.all || s.held == 0)
}

// supply is the devices that a request selects.
type supply struct {
	onNodes   map[string]stock
	onNetwork map[*deviceSlice]stock
	drivers   []string
	// shareable is true if several claims may have one of the devices.
	shareable bool
}

// supplyOf counts the devices that meet some expressions.
func (inv *Inventory) supplyOf(selectors []string) supply {
	found := supply{onNodes: map[string]stock{}, onNetwork: map[*deviceSlice]stock{}}
	for s := range All[*deviceSlice](inv, deviceSlices) {
		if inv.current(s) {
			found.add(s, inv.matcher.selected(s, selectors), inv.heldDevices)
		}
	}
	return found
}

// add counts the devices of a slice that have these indexes.
func (found *supply) add(s *deviceSlice, indexes []int, held map[deviceID]int) {
	if len(indexes) == 0 {
		return
	}
	if !slices.Contains(found.drivers, s.driver) {
		found.drivers = append(found.drivers, s.driver)
	}
	counted := found.onNodes[s.node]
	for _, i := range indexes {
		device := &s.devices[i]
		found.shareable = found.shareable || device.shareable
		if held[deviceID{s.pool, device.name}] > 0 {
			counted.held++
		} else {
			counted.free++
		}
	}
	if s.node == "" {
		found.onNetwork[s] = counted
	} else {
		found.onNodes[s.node] = counted
	}
}

// countable reports whether the request surely takes whole devices of one driver from the pod's node.
func (found *supply) countable() bool {
	return len(found.drivers) == 1 && len(found.onNetwork) == 0 && !found.shareable
}

// hosts allows the nodes on which the request can be met.
func (found *supply) hosts(request deviceRequest) cluster.Choice {
	var names []string
	for name, counted := range found.onNodes {
		if counted.meets(request) {
			names = append(names, name)
		}
	}
	choices := []cluster.Choice{named(names...)}
	for s, counted := range found.onNetwork {
		if counted.meets(request) {
			choices = append(choices, s.reach)
		}
	}
	return anyOf(choices)
}
