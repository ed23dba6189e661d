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

	var requests []request
	for i, pods := range inv.podsOn(nodes) {
		node := inv.Node(nodes[i])
		for _, pod := range pods {
			names, task := inv.Task(pod)
			for _, resource := range names {
				wanted.add(resource, 0)
			}
			requests = append(requests, request{task, names})
			edit(pod, node, task)
			listings[i].Tasks = append(listings[i].Tasks, cluster.Running{Task: task, Since: task.Born.Or(0)})
		}
	}

	for i := range listings {
		listings[i].Capacity = capacities[i].in(wanted.Names)
	}
	for _, r := range requests {
		if !slices.Equal(r.resources, wanted.Names) {
			*r.task = *cluster.NewRenaming(r.resources, wanted.Names).Task(r.task)
		}
	}
	return wanted.Names, listings
}

// EmptyListings returns every node with all its resources and no pods, in the order of their names.
func (inv *Inventory) EmptyListings() (resources []string, listings []cluster.Listing) {
	var all Amounts // only its names matter
	var named [][]string
	for _, name := range slices.Sorted(maps.Keys(inv.objects[Nodes])) {
		own, host := inv.Host(inv.Node(name))
		for _, resource := range own {
			all.add(resource, 0)
		}
		named = append(named, own)
		listings = append(listings, cluster.Listing{Host: host})
	}
	for i := range listings {
		listings[i].Capacity = Amounts{named[i], listings[i].Capacity}.in(all.Names)
	}
	return all.Names, listings
}

// request is a task whose vectors are still in its own resources.
type request struct {
	task      *cluster.Task
	resources []string
}

// podsOn returns the pods of each of some nodes, in the order of their keys. It leaves out daemons.
func (inv *Inventory) podsOn(nodes []string) [][]*Pod {
	places := make(map[string]int, len(nodes))
	for i, name := range nodes {
		places[name] = i
	}
	pods := make([][]*Pod, len(nodes))
	for pod := range All[*Pod](inv, Pods) {
		if at, onNode := places[pod.Node]; onNode && pod.Node != "" && !pod.Controller.Daemon() {
			pods[at] = append(pods[at], pod)
		}
	}
	for _, onNode := range pods {
		slices.SortFunc(onNode, func(a, b *Pod) int { return strings.Compare(a.key, b.key) })
	}
	return pods
}
