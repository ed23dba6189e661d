package nova

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"

	"github.com/berth/berth/env/cluster"
)

// object is the envelope in which Nova writes each of its objects.
type object[T any] struct {
	Data T `json:"nova_object.data"`
}

// Instance is the part of Nova's RequestSpec that Berth reads.
type Instance struct {
	ID      string `json:"instance_uuid"`
	Project string `json:"project_id"`
	// BootsFromVolume is true if its root disk is not on its host.
	BootsFromVolume bool           `json:"is_bfv"`
	Flavor          object[flavor] `json:"flavor"`
	Group           object[group]  `json:"instance_group"`
}

type flavor struct {
	Name        string `json:"name"`
	VCPUs       uint32 `json:"vcpus"`
	MemoryMB    uint32 `json:"memory_mb"`
	RootGB      uint16 `json:"root_gb"`
	EphemeralGB uint16 `json:"ephemeral_gb"`
}

// group is a server group. Older versions of Nova give its policy in a list.
type group struct {
	Policy   string   `json:"policy"`
	Policies []string `json:"policies"`
}

// Instance returns what the call is for. It reports false if the instance's size cannot be read.
func (c *Call) Instance() (*Instance, bool) {
	var spec object[Instance]
	err := json.Unmarshal(c.Spec, &spec)
	return &spec.Data, err == nil && spec.Data.Flavor.Data.VCPUs > 0
}

// InSoftGroup reports whether the instance would rather be with or apart from others. Nova weighs that too lightly
// for any margin to keep it.
func (i *Instance) InSoftGroup() bool {
	isSoft := func(policy string) bool { return strings.HasPrefix(policy, "soft-") }
	return isSoft(i.Group.Data.Policy) || slices.ContainsFunc(i.Group.Data.Policies, isSoft)
}

// Task returns the instance as a task for a cluster that knows some resources, and names those of its request.
// The cluster has cpu in vCPUs and memory in bytes, and may have disk in bytes.
func (i *Instance) Task(known []string) (resources []string, task *cluster.Task) {
	const mebibyte, gibibyte = cluster.Unit << 20, cluster.Unit << 30
	size := i.Flavor.Data
	resources = []string{"cpu", "memory"}
	task = &cluster.Task{
		ID:       cmp.Or(i.ID, rand.Text()),
		Workload: i.Project + "/" + size.Name,
		Request:  cluster.Vector{cluster.Unit * int64(size.VCPUs), mebibyte * int64(size.MemoryMB)},
	}
	if !slices.Contains(known, "disk") {
		return resources, task
	}
	diskGB := int64(size.EphemeralGB)
	if !i.BootsFromVolume {
		diskGB += int64(size.RootGB)
	}
	task.Request = append(task.Request, gibibyte*diskGB)
	return append(resources, "disk"), task
}
