package cluster

import "strings"

// DeviceSuffix ends the name of a resource that counts devices, which a task can use only with cores and memory of
// the same host.
const DeviceSuffix = "/devices"

func deviceResources(resources []string) (devices []int) {
	for r, name := range resources {
		if strings.HasSuffix(name, DeviceSuffix) {
			devices = append(devices, r)
		}
	}
	return devices
}

// prepareDevices has a task keep off the share of a host that goes with the free devices that it does not use.
func (f *Filter) prepareDevices() {
	for _, device := range f.state.devices {
		if f.task.Request[device] == 0 && f.state.rare[device] {
			f.prefer(deviceWeight, func(h HostIndex) int64 { return oneUnless(!f.strands(h, device)) })
		}
	}
}

// strands reports whether the task would leave a host with a smaller share free of anything than of a device.
func (f *Filter) strands(h HostIndex, device int) bool {
	free, perUnit := f.state.Free(h), f.state.Shape(h).PerUnit
	idle := float32(free[device]) * perUnit[device]
	for r, amount := range f.task.Request {
		left := free[r]
		if h != f.from {
			left -= amount
		}
		if amount > 0 && idle > 0 && float32(left)*perUnit[r] < idle {
			return true
		}
	}
	return false
}
