package objects

import (
	"maps"
	"slices"
	"strings"

	"github.com/berth/berth/env/cluster"
)

// Listings returns every node with the pods that run on it, each in the order of their names. Their resources are
// those that some pod takes, the extended ones, and any others named. edit may change each task before it is listed.
func (inv *Inventory) Listings(
	edit func(*Pod, *Node, *cluster.Task), others ...string,
) (resources []string, listings []cluster.Listing) {
	var wanted Amounts // only its names matter
	for _, resource := range others {
		wanted.add(resource, 0)
	}
	nodes := slices.Sorted(maps.Keys(inv.objects[Nodes]))
	capacities := make([]Amounts, len(nodes))
	listings = make([]cluster.Listing, len(nodes))
	for i, name := range nodes {
		capacities[i].Names, listings[i].Host = inv.Host(inv.Node(name))
		capacities[i].Values = listings[i].Capacity
		for _, resource := range capacities[i].Names {
			if resource == "cpu" || resource == "memory" || strings.Contains(resource, "/") {
				wanted.add(resource, 0)
			}
		}
	}

	requested := map[*cluster.Task][]string{}
	for _, key := range slices.Sorted(maps.Keys(inv.objects[Pods])) {
		pod := inv.Pod(key)
		at, onNode := slices.BinarySearch(nodes, pod.Node)
		if !onNode || pod.Node == "" || pod.Controller.Daemon() {
			continue
		}
		names, task := inv.Task(pod)
		for _, resource := range names {
			wanted.add(resource, 0)
		}
		requested[task] = names
		edit(pod, inv.Node(pod.Node), task)
		listings[at].Tasks = append(listings[at].Tasks, cluster.Running{Task: task})
	}

	for i := range listings {
		listings[i].Capacity = capacities[i].in(wanted.Names)
	}
	for task, names := range requested {
		*task = *cluster.NewRenaming(names, wanted.Names).Task(task)
	}
	return wanted.Names, listings
}
