package objects

import (
	"strings"
	"testing"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cost"
)

func asks(requests string) string { return "{resources: {requests: {" + requests + "}}}" }

func TestRequests(t *testing.T) {
	const sidecar = "{restartPolicy: Always, resources: {requests: {cpu: 200m, memory: 1Gi}}}"
	app := asks("cpu: 1, memory: 1Gi")
	for _, c := range []struct{ name, spec, request, assumed string }{
		{"two containers", "containers: [" + app + "," + app + "]", "cpu=2 memory=2Gi pods=1", ""},
		// The init container's 2 runs beside the sidecar's 0.2, and the overhead is 0.25.
		{"a sidecar, an init container and overhead",
			"containers: [" + app + "], overhead: {cpu: 250m}, initContainers: [" + sidecar + "," +
				asks("cpu: 2, memory: 0") + "]", "cpu=2.45 memory=2Gi pods=1", ""},
		{"no requests", "containers: [{}]", "cpu=0.1 memory=200Mi pods=1", "cpu=0.1 memory=200Mi pods=0"},
		{"a request of zero is not missing", "containers: [" + asks("cpu: 0, memory: 0") + "]", "pods=1", ""},
		{"pod-level CPU", "containers: [{}], resources: {requests: {cpu: 3}}",
			"cpu=3 memory=200Mi pods=1", "cpu=0 memory=200Mi pods=0"},
	} {
		resources, task := NewInventory().Task(summarise(t, new(Converter), pod("p", "web", "", c.spec))[0].(*Pod))
		expect(t, c.name, format(resources, task.Request), c.request)
		expect(t, c.name+", assumed", format(resources, task.Assumed), c.assumed)
	}
}

func TestDaemonsAndStaticPodsBelongToTheirNode(t *testing.T) {
	spec := "containers: [" + asks("cpu: 500m, memory: 1Gi") + "]"
	converter := &Converter{Prices: cost.Prices{"m5": {{PerHour: 0.25}}}}
	inv := NewInventory(summarise(t, converter,
		node("a", cost.InstanceTypeLabel+": m5", ""),
		ownedBy("DaemonSet", pod("agent", "agent", "a", spec)),
		ownedBy("Node", pod("proxy", "proxy", "a", spec)),
		pod("web", "web", "a", spec))...)
	resources, listings := inv.Listings(func(*Pod, *Node, *cluster.Task) {})
	expect(t, "capacity", format(resources, listings[0].Capacity), "cpu=3 memory=6Gi pods=8")
	expect(t, "tasks", len(listings[0].Tasks), 1)
	expect(t, "the price", listings[0].Price, cluster.Some(0.25))
}

func TestFloors(t *testing.T) {
	replica := ownedBy("ReplicaSet", pod("p", "web", "", ""))
	annotated := func(value string) string {
		return strings.Replace(replica, "metadata: {", "metadata: {annotations: {berth/spread-floor: "+value+"}, ", 1)
	}
	for _, c := range []struct {
		name, pod     string
		setting, want cluster.Floor
	}{
		{"by default", replica, cluster.FloorZones, cluster.FloorZones},
		{"the setting", replica, cluster.FloorHosts, cluster.FloorHosts},
		{"an annotation", annotated("'Off'"), cluster.FloorZones, cluster.FloorOff},
		{"a mistyped annotation", annotated("of"), cluster.FloorZones, cluster.FloorZones},
		{"a Job", ownedBy("Job", pod("p", "etl", "", "")), cluster.FloorZones, cluster.FloorOff},
		{"a workflow", ownedBy("Workflow", pod("p", "etl", "", "restartPolicy: Never")),
			cluster.FloorZones, cluster.FloorOff},
	} {
		expect(t, c.name, summarise(t, &Converter{Floor: c.setting}, c.pod)[0].(*Pod).Constraints.Floor, c.want)
	}
}

func TestWorkloads(t *testing.T) {
	for owner, want := range map[string]string{
		"kind: ReplicaSet, name: web-7d4b9": "shop/web",
		"kind: Job, name: backup-29981234":  "shop/backup",
		"kind: Job, name: migrate-2":        "shop/migrate-2",
		"kind: StatefulSet, name: db":       "shop/db",
	} {
		text := `{kind: Pod, metadata: {namespace: shop, labels: {pod-template-hash: 7d4b9},
			ownerReferences: [{controller: true, ` + owner + `}]}}`
		expect(t, owner, summarise(t, new(Converter), text)[0].(*Pod).Workload, want)
	}
}

func TestReplicasShareATemplateOnlyIfTheyAreAlike(t *testing.T) {
	replica := func(name, spec string) string { return ownedBy("ReplicaSet", pod(name, "web", "a", spec)) }
	pods := summarise(t, new(Converter), replica("p", ""), replica("q", ""), replica("resized", "overhead: {cpu: 1}"))
	expect(t, "two replicas share", pods[0].(*Pod).Template == pods[1].(*Pod).Template, true)
	expect(t, "a resized one shares", pods[0].(*Pod).Template == pods[2].(*Pod).Template, false)
}
