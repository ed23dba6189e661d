package controlplane

import (
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Selectors returns a selector of devices for each CEL expression.
func Selectors(expressions ...string) (selectors []resourcev1.DeviceSelector) {
	for _, expression := range expressions {
		cel := &resourcev1.CELDeviceSelector{Expression: expression}
		selectors = append(selectors, resourcev1.DeviceSelector{CEL: cel})
	}
	return selectors
}

// DeviceClass returns the class of the devices that meet a CEL expression.
func DeviceClass(name, expression string) *resourcev1.DeviceClass {
	return &resourcev1.DeviceClass{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       resourcev1.DeviceClassSpec{Selectors: Selectors(expression)},
	}
}

// ResourceSlice returns all that a driver offers on a node, in a pool named after the node.
func ResourceSlice(node, driver string, devices ...resourcev1.Device) *resourcev1.ResourceSlice {
	return &resourcev1.ResourceSlice{
		ObjectMeta: metav1.ObjectMeta{Name: node + "-" + driver},
		Spec: resourcev1.ResourceSliceSpec{
			Driver:   driver,
			NodeName: &node,
			Pool:     resourcev1.ResourcePool{Name: node, Generation: 1, ResourceSliceCount: 1},
			Devices:  devices,
		},
	}
}

// DeviceRequest asks for so many devices of a class that also meet the CEL expressions.
// It is named after the class.
func DeviceRequest(class string, count int, expressions ...string) resourcev1.DeviceRequest {
	return resourcev1.DeviceRequest{Name: class, Exactly: &resourcev1.ExactDeviceRequest{
		DeviceClassName: class,
		AllocationMode:  resourcev1.DeviceAllocationModeExactCount,
		Count:           int64(count),
		Selectors:       Selectors(expressions...),
	}}
}

// ClaimSpec returns the spec of a claim that makes the requests.
func ClaimSpec(requests ...resourcev1.DeviceRequest) resourcev1.ResourceClaimSpec {
	return resourcev1.ResourceClaimSpec{Devices: resourcev1.DeviceClaim{Requests: requests}}
}
