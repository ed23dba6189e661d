package formats

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/berth/berth/api"
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/env/workload/table"
	"github.com/berth/berth/internal/kubelist"
)

func isJSON(text *bufio.Reader) bool {
	head, _ := text.Peek(512)
	return bytes.HasPrefix(bytes.TrimSpace(head), []byte("{"))
}

type node struct {
	Metadata struct {
		Name   string
		Labels map[string]string
	}
	Spec   struct{ Unschedulable bool }
	Status struct{ Allocatable api.Resources }
}

// readNodes reads the output of kubectl get nodes -o json. A host's capacity is what is allocatable.
func readNodes(text io.Reader, fleet *workload.Fleet) error {
	const maxBytes = 1 << 30
	document, err := io.ReadAll(io.LimitReader(text, maxBytes+1))
	if err != nil || len(document) > maxBytes {
		return cmp.Or(err, fmt.Errorf("a node list may have at most %d bytes", maxBytes))
	}
	var capacities []map[string]int64
	names, seen := map[string]bool{}, map[string]bool{}
	err = kubelist.Each(document, func(kind string, item []byte) error {
		var n node
		if kind != "Node" {
			return nil
		} else if err := json.Unmarshal(item, &n); err != nil {
			return err
		} else if n.Metadata.Name == "" || seen[n.Metadata.Name] {
			return fmt.Errorf("the node's name %.80q is empty or repeated", n.Metadata.Name)
		}
		capacity, host := map[string]int64{}, cluster.Host{ID: n.Metadata.Name, Unschedulable: n.Spec.Unschedulable}
		for name, quantity := range n.Status.Allocatable {
			amount, _, err := cluster.ParseAmount([]byte(quantity))
			if err != nil {
				return fmt.Errorf("status.allocatable.%.80s: %.80q %w", name, quantity, err)
			} else if amount > 0 {
				capacity[table.Name(name)], names[table.Name(name)] = amount, true
			}
		}
		for _, key := range slices.Sorted(maps.Keys(n.Metadata.Labels)) {
			host.Labels = append(host.Labels, cluster.Label{Key: key, Value: n.Metadata.Labels[key]})
		}
		seen[host.ID], capacities, fleet.Hosts = true, append(capacities, capacity), append(fleet.Hosts, host)
		if len(names) > cluster.MaxResources || len(fleet.Hosts) > MaxHosts {
			return fmt.Errorf("a fleet may have at most %d hosts and %d resources", MaxHosts, cluster.MaxResources)
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("reading it as kubectl's node list: %w", err)
	}
	fleet.Resources = slices.Sorted(maps.Keys(names))
	for i, capacity := range capacities {
		for _, name := range fleet.Resources {
			fleet.Hosts[i].Capacity = append(fleet.Hosts[i].Capacity, capacity[name])
		}
	}
	if len(fleet.Hosts) > 0 && len(names) == 0 {
		return fmt.Errorf("none of its %d nodes has a status.allocatable", len(fleet.Hosts))
	}
	return nil
}
