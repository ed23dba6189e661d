// Package fleets reads a file of hosts in any format: a table, a recorded fleet, or what kubectl get nodes -o json
// printed.
package fleets

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/env/workload/formats"
	"github.com/berth/berth/env/workload/table"
	"github.com/berth/berth/serve/kube/objects"
	"github.com/berth/berth/serve/wire"
)

// Read reads a file of hosts. Unless a mapping with hosts is given, it finds the format from the content.
func Read(path, mapping string) (fleet *workload.Fleet, err error) {
	err = table.WithFile(path, func(text *bufio.Reader) error {
		if isJSON(text) {
			fleet, err = readNodes(text)
		} else {
			fleet, err = formats.ReadHosts(text, mapping)
		}
		return err
	})
	return fleet, err
}

func isJSON(text *bufio.Reader) bool {
	const enough = 512
	head, _ := text.Peek(enough)
	return bytes.HasPrefix(bytes.TrimSpace(head), []byte("{"))
}

func readNodes(text io.Reader) (*workload.Fleet, error) {
	const maxBytes = 1 << 30
	document, err := io.ReadAll(io.LimitReader(text, maxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(document) > maxBytes {
		return nil, fmt.Errorf("a node list may have at most %d bytes", maxBytes)
	}
	resources, hosts, err := wire.ReadFleet(document)
	if err != nil || hosts != nil {
		return recorded(resources, hosts), err
	}
	all, err := new(objects.Converter).ReadList(document)
	if err != nil {
		return nil, fmt.Errorf("reading it as kubectl's node list: %w", err)
	}
	return fleetOf(all)
}

// fleetOf returns the nodes as empty hosts, in the order of the list. If it has daemons, they take their room.
func fleetOf(all []objects.Object) (*workload.Fleet, error) {
	inventory, fleet := objects.NewInventory(all...), new(workload.Fleet)
	var named [][]string // the resources of each host's capacity
	seen := map[string]bool{}
	for _, object := range all {
		node, ok := object.(*objects.Node)
		if !ok {
			continue
		}
		if node.Key() == "" || seen[node.Key()] {
			return nil, fmt.Errorf("the node's name %.80q is empty or repeated", node.Key())
		}
		seen[node.Key()] = true
		resources, host := inventory.Host(node)
		fleet.Hosts = append(fleet.Hosts, host)
		named = append(named, asColumns(resources))
		fleet.Resources = union(fleet.Resources, asColumns(resources))
		if len(fleet.Resources) > cluster.MaxResources || len(fleet.Hosts) > formats.MaxHosts {
			return nil, fmt.Errorf("a fleet may have at most %d hosts and %d resources",
				formats.MaxHosts, cluster.MaxResources)
		}
	}
	for i, host := range fleet.Hosts {
		fleet.Hosts[i] = cluster.NewRenaming(named[i], fleet.Resources).Host(host)
	}
	switch {
	case len(fleet.Hosts) == 0:
		return nil, errors.New("it has no hosts")
	case len(fleet.Resources) == 0:
		return nil, fmt.Errorf("none of its %d nodes has a status.allocatable", len(fleet.Hosts))
	}
	return fleet, nil
}

// recorded returns hosts with their resources in the order that a fleet keeps them in.
func recorded(resources []string, hosts []cluster.Host) *workload.Fleet {
	fleet := &workload.Fleet{Resources: union(nil, asColumns(resources))}
	renaming := cluster.NewRenaming(asColumns(resources), fleet.Resources)
	for _, host := range hosts {
		fleet.Hosts = append(fleet.Hosts, renaming.Host(host))
	}
	return fleet
}

// asColumns spells resources as a trace's header is read.
func asColumns(resources []string) []string {
	columns := make([]string, len(resources))
	for r, name := range resources {
		columns[r] = table.Name(name)
	}
	return columns
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
