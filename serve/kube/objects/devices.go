package objects

import (
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/berth/berth/env/cluster"
)

// This file has the summaries of dynamic resource allocation (DRA). allocation.go joins them.

// pool is a group of one driver's devices, within which their names are unique.
type pool struct{ driver, name string }

// deviceID names a device in the cluster.
type deviceID struct {
	pool
	name string
}

// deviceResource names the resource that counts a driver's devices on a node.
func deviceResource(driver string) string { return driver + cluster.DeviceSuffix }

// deviceSlice is the summary of a ResourceSlice. Its key is its name.
type deviceSlice struct {
	identity
	pool
	// Only the slices of a pool's latest generation count.
	generation int64
	// node has the devices. If it is empty they are on the network, and reach says which nodes can use them.
	node    string
	reach   cluster.Choice
	devices []device
}

// device is one of a slice's devices.
type device struct {
	name string
	// shareable is true if several claims may have it at once.
	shareable bool
	// attributes and capacity have the values that expressions see.
	attributes, capacity map[resourcev1.QualifiedName]any
}

func summariseDevice(from *resourcev1.Device) device {
	d := device{
		name:       from.Name,
		shareable:  is(from.AllowMultipleAllocations, true),
		attributes: make(map[resourcev1.QualifiedName]any, len(from.Attributes)),
		capacity:   make(map[resourcev1.QualifiedName]any, len(from.Capacity)),
	}
	for name, attribute := range from.Attributes {
		switch {
		case attribute.IntValue != nil:
			d.attributes[name] = *attribute.IntValue
		case attribute.BoolValue != nil:
			d.attributes[name] = *attribute.BoolValue
		case attribute.StringValue != nil:
			d.attributes[name] = *attribute.StringValue
		case attribute.VersionValue != nil:
			d.attributes[name] = versionNumber(*attribute.VersionValue)
		}
	}
	for name, amount := range from.Capacity {
		d.capacity[name] = amount.Value.AsApproximateFloat64()
	}
	return d
}

func summariseDeviceSlice(from *resourcev1.ResourceSlice) *deviceSlice {
	s := &deviceSlice{
		identity:   identity{deviceSlices, from.Name},
		pool:       pool{from.Spec.Driver, from.Spec.Pool.Name},
		generation: from.Spec.Pool.Generation,
		reach:      choiceOf(from.Spec.NodeSelector),
	}
	if from.Spec.NodeName != nil {
		s.node = *from.Spec.NodeName
	}
	for i := range from.Spec.Devices {
		s.devices = append(s.devices, summariseDevice(&from.Spec.Devices[i]))
	}
	return s
}

// deviceClass is the summary of a DeviceClass. Its key is its name.
type deviceClass struct {
	identity
	// selectors is CEL expressions that a device must all meet.
	selectors []string
}

func expressionsOf(selectors []resourcev1.DeviceSelector) (expressions []string) {
	for _, selector := range selectors {
		if selector.CEL != nil {
			expressions = append(expressions, selector.CEL.Expression)
		}
	}
	return expressions
}

// deviceClaim is the summary of a ResourceClaim. Its key is its namespace and name.
type deviceClaim struct {
	identity
	// requests has, for each thing that the claim needs, the alternatives that would do.
	requests [][]deviceRequest

	// Once it is allocated, it holds some devices and can be used from some nodes. Of the pods that share it, the
	// devices count against the first.
	holds     []deviceID
	reach     cluster.Choice
	firstUser types.UID
}

// deviceRequest asks for some devices of a class.
type deviceRequest struct {
	class     string
	selectors []string
	// count is the least that it needs. With all, it needs every device of the node that it selects.
	count int
	all   bool
	// admin is access to devices that others may hold, which takes none of them.
	admin bool
}

func newDeviceRequest(
	class string, selectors []resourcev1.DeviceSelector, mode resourcev1.DeviceAllocationMode, count int64,
) deviceRequest {
	const most = 1 << 20 // far above the devices of any node, and far below an overflow
	return deviceRequest{
		class:     class,
		selectors: expressionsOf(selectors),
		count:     int(min(max(count, 1), most)),
		all:       mode == resourcev1.DeviceAllocationModeAll,
	}
}

func summariseDeviceClaim(from *resourcev1.ResourceClaim) *deviceClaim {
	claim := &deviceClaim{identity: identity{deviceClaims, qualified(from.Namespace, from.Name)}}
	if len(from.Status.ReservedFor) > 0 {
		claim.firstUser = from.Status.ReservedFor[0].UID
	}
	allocation := from.Status.Allocation
	if allocation == nil {
		for _, request := range from.Spec.Devices.Requests {
			claim.requests = append(claim.requests, alternativesOf(request))
		}
		return claim
	}
	claim.reach = choiceOf(allocation.NodeSelector)
	for _, given := range allocation.Devices.Results {
		if !is(given.AdminAccess, true) && given.ShareID == nil {
			claim.holds = append(claim.holds, deviceID{pool{given.Driver, given.Pool}, given.Device})
		}
	}
	return claim
}

func alternativesOf(request resourcev1.DeviceRequest) (alternatives []deviceRequest) {
	if r := request.Exactly; r != nil {
		exact := newDeviceRequest(r.DeviceClassName, r.Selectors, r.AllocationMode, r.Count)
		exact.admin = is(r.AdminAccess, true)
		return []deviceRequest{exact}
	}
	for _, r := range request.FirstAvailable {
		alternatives = append(alternatives, newDeviceRequest(r.DeviceClassName, r.Selectors, r.AllocationMode, r.Count))
	}
	return alternatives
}
