package objects

import (
	"fmt"
	"strings"
	"testing"
)

const gpuClass = `{kind: DeviceClass, metadata: {name: gpu},
	spec: {selectors: [{cel: {expression: 'device.driver == "gpu.example.com"'}}]}}`

// cards is a slice of some GPUs, named gpu-0 and so on.
func cards(on string, count int, model, memory string) string {
	var devices []string
	for i := range count {
		devices = append(devices, fmt.Sprintf(`{name: gpu-%d, capacity: {memory: {value: %s}},
			attributes: {model: {string: %s}, example.com/firmware: {version: 1.%[1]d.0}}}`, i, memory, model))
	}
	return fmt.Sprintf(`{kind: ResourceSlice, metadata: {name: %s}, spec: {driver: gpu.example.com, nodeName: %[1]s,
		pool: {name: %[1]s, generation: 1}, devices: [%s]}}`, on, strings.Join(devices, ","))
}

func wants(requests string) string {
	return `{kind: ResourceClaim, metadata: {name: mine, namespace: shop},
		spec: {devices: {requests: [` + requests + `]}}}`
}

func selecting(expression string) string {
	return wants(`{exactly: {deviceClassName: gpu, selectors: [{cel: {expression: '` + expression + `'}}]}}`)
}

// holds is a claim that has the first GPU of a node, for a pod.
func holds(name, on, user string) string {
	return fmt.Sprintf(`{kind: ResourceClaim, metadata: {name: %s, namespace: shop}, status: {reservedFor: [{uid: %s}],
		allocation: {devices: {results: [{driver: gpu.example.com, pool: %s, device: gpu-0}]},
		nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [%[3]s]}]}]}}}}`,
		name, user, on)
}

const claims = "resourceClaims: [{name: gpu, resourceClaimName: mine}]"

func TestDeviceClaims(t *testing.T) {
	const (
		one   = "{exactly: {deviceClassName: gpu}}"
		all   = "{exactly: {deviceClassName: gpu, allocationMode: All}}"
		model = `device.attributes["gpu.example.com"].model`
	)
	// The node a has one T4, b has two A100s, and c has nothing.
	with := func(others ...string) []string {
		return append(others, gpuClass, cards("a", 1, "t4", "16Gi"), cards("b", 2, "a100", "80Gi"))
	}
	outdated := strings.NewReplacer("metadata: {name: a}", "metadata: {name: old}", "generation: 1", "generation: 0")
	checkFeasible(t, []feasibility{
		{"one", claims, with(wants(one)), "a b"},
		{"two", claims, with(wants("{exactly: {deviceClassName: gpu, count: 2}}")), "b"},
		{"one and one", claims, with(wants(one + "," + one)), "b"},
		{"an outdated slice", claims, with(wants(one+","+one), outdated.Replace(cards("a", 4, "t4", "1"))), "b"},
		{"the only one is held", claims, with(wants(one), holds("theirs", "a", "x")), "b"},
		{"one and one, and one is held by no pod", claims, with(wants(one+","+one), holds("theirs", "b", "x")), ""},
		{"all, and one is held", claims, with(wants(all), holds("theirs", "b", "x")), "a"},
		{"admin access", claims, with(wants("{exactly: {deviceClassName: gpu, adminAccess: true}}"),
			holds("theirs", "a", "x")), "a b"},
		{"three, or else one", claims,
			with(wants("{firstAvailable: [{deviceClassName: gpu, count: 3}, {deviceClassName: gpu}]}")), "a b"},
		{"a claim that another pod has already", claims, with(holds("mine", "a", "x")), "a"},
		{"an attribute", claims, with(selecting(model + ` == "t4"`)), "a"},
		{"a string function", claims, with(selecting(model + `.upperAscii().startsWith("A")`)), "b"},
		{"a quantity", claims,
			with(selecting(`device.capacity["gpu.example.com"].memory.compareTo(quantity("40Gi")) >= 0`)), "b"},
		{"a version", claims,
			with(selecting(`device.attributes["example.com"].firmware.isGreaterThan(semver("1.0.9"))`)), "b"},
		{"what cannot be evaluated is left to the scheduler", claims, with(selecting("unheardOf(device)")), "a b"},
		{"an unknown class", claims, with(wants("{exactly: {deviceClassName: tpu}}")), "a b c"},
	})
}

func TestDevicesAreANodesResource(t *testing.T) {
	inv := NewInventory(summarise(t, new(Converter), node("b", "", ""), cards("b", 2, "a100", "80Gi"),
		pod("first", "ml", "b", claims), pod("second", "ml", "b", claims), holds("mine", "b", "first"))...)
	resources, host := inv.Host(inv.Node("b"))
	expect(t, "capacity", format(resources, host.Capacity), "cpu=4 gpu.example.com/devices=2 memory=8Gi pods=10")
	resources, task := inv.Task(inv.Pod("shop/first/first"))
	expect(t, "the first user", format(resources, task.Request), "gpu.example.com/devices=1 pods=1")
	resources, task = inv.Task(inv.Pod("shop/second/second"))
	expect(t, "one that shares its claim", format(resources, task.Request), "pods=1")
}
