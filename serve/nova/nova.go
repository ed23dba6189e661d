// Package nova speaks the external scheduler call of SAP's fork of OpenStack Nova. The call says
// nothing of capacity, so it is answered from a registered cluster.
package nova

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/wire"
)

// Call is the part of a request that Berth reads.
type Call struct {
	Spec  json.RawMessage `json:"spec"`
	Hosts []struct {
		Host string `json:"host"`
	} `json:"hosts"`
}

type spec struct {
	Data struct {
		Instance string `json:"instance_uuid"`
		Project  string `json:"project_id"`
		Flavor   struct {
			Data struct {
				Name        string `json:"name"`
				VCPUs       uint32 `json:"vcpus"`
				MemoryMB    uint32 `json:"memory_mb"`
				RootGB      uint16 `json:"root_gb"`
				EphemeralGB uint16 `json:"ephemeral_gb"`
			} `json:"nova_object.data"`
		} `json:"flavor"`
	} `json:"nova_object.data"`
}

// Read decodes a call that offers from one to so many hosts.
func Read(body []byte, maxHosts int) (*Call, error) {
	call := new(Call)
	if objects := bytes.Count(body, []byte{'{'}); objects > 2*maxHosts+10_000 {
		return nil, fmt.Errorf("it has %d objects, too many for the limit of %d hosts (max-hosts)", objects, maxHosts)
	}
	if err := json.Unmarshal(body, call); err != nil {
		return nil, err
	}
	if len(call.Hosts) == 0 || len(call.Hosts) > maxHosts {
		return nil, fmt.Errorf("hosts: it offers %d, and must offer from 1 to %d (max-hosts)", len(call.Hosts), maxHosts)
	}
	return call, nil
}

// Request returns the call's instance as a task for a cluster with these resources, or nil if its
// size cannot be read. The cluster has cpu in vCPUs and memory in bytes, and may have disk in bytes.
func (c *Call) Request(name string, resources []string) *wire.Placement {
	var s spec
	if json.Unmarshal(c.Spec, &s) != nil || s.Data.Flavor.Data.VCPUs == 0 {
		return nil
	}
	flavor := s.Data.Flavor.Data
	state := &cluster.State{Resources: []string{"cpu", "memory"}}
	task := &cluster.Task{ID: cmp.Or(s.Data.Instance, rand.Text()), Workload: s.Data.Project + "/" + flavor.Name,
		Request: cluster.Vector{cluster.Unit * int64(flavor.VCPUs), cluster.Unit * int64(flavor.MemoryMB) << 20}}
	if slices.Contains(resources, "disk") {
		state.Resources = append(state.Resources, "disk")
		task.Request = append(task.Request, cluster.Unit*(int64(flavor.RootGB)+int64(flavor.EphemeralGB))<<30)
	}
	return &wire.Placement{Cluster: name, State: state, Tasks: []*cluster.Task{task}, NoFallback: true}
}

// Among yields the hosts on offer.
func (c *Call) Among(yield func([]byte) bool) {
	for _, h := range c.Hosts {
		if !yield([]byte(h.Host)) {
			return
		}
	}
}

// Reply is the hosts in the order given, with best first unless it is "". Nova discards a reply with
// any other key, and has nowhere to go with an empty list.
func (c *Call) Reply(best string) map[string][]string {
	hosts := make([]string, len(c.Hosts))
	for i, h := range c.Hosts {
		hosts[i] = h.Host
	}
	if at := slices.Index(hosts, best); at > 0 && best != "" {
		hosts = slices.Insert(slices.Delete(hosts, at, at+1), 0, best)
	}
	return map[string][]string{"hosts": hosts}
}
