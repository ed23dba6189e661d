package objects

import (
	"fmt"
	"testing"
)

func uses(claim string) string {
	return "volumes: [{persistentVolumeClaim: {claimName: " + claim + "}}]"
}

func claimOf(name, spec string) string {
	return fmt.Sprintf(`{kind: PersistentVolumeClaim, metadata: {name: %s, namespace: shop}, spec: {%s}}`, name, spec)
}

func disk(name, labels, spec string) string {
	return fmt.Sprintf(`{kind: PersistentVolume, metadata: {name: %s, labels: {%s}}, status: {phase: Available},
		spec: {csi: {driver: ebs, volumeHandle: %[1]s}, %[3]s}}`, name, labels, spec)
}

func onHost(name string) string {
	return "nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: host, operator: In, values: [" +
		name + "]}]}]}}"
}

func TestBoundVolumes(t *testing.T) {
	data, logs := claimOf("data", "volumeName: d1"), claimOf("logs", "volumeName: d2")
	d1, d2 := disk("d1", "", ""), disk("d2", "", "")
	const oneDisk = `{kind: CSINode, metadata: {name: a}, spec: {drivers: [{name: ebs, allocatable: {count: 1}}]}}`
	user := func(claim string) string { return pod("user", "db", "a", uses(claim)) }
	checkFeasible(t, []feasibility{
		{"an unknown claim", uses("data"), nil, "a b c"},
		{"node affinity", uses("data"), []string{data, disk("d1", "", onHost("b"))}, "b"},
		{"an ephemeral volume", "volumes: [{name: tmp, ephemeral: {}}]",
			[]string{claimOf("probe-tmp", "volumeName: d1"), disk("d1", "", onHost("b"))}, "b"},
		{"a zone label", uses("data"), []string{data, disk("d1", zone+": z__y", "")}, "c"},
		{"a deprecated zone label", uses("data"),
			[]string{data, disk("d1", "failure-domain.beta.kubernetes.io/zone: x", "")}, "a b"},
		{"a node with no zone", uses("data"), []string{data, disk("d1", zone+": 'y'", ""), node("a", "", "")}, "a c"},
		{"an attach limit", uses("data"), []string{data, logs, d1, d2, oneDisk, user("logs")}, "b c"},
		{"a volume that is attached already", uses("data"), []string{data, d1, oneDisk, user("data")}, "a b c"},
		{"a volume for one pod", uses("data"),
			[]string{claimOf("data", "volumeName: d1, accessModes: [ReadWriteOncePod]"), d1, user("data")}, ""},
	})
}

func TestClaimsThatWaitForTheirPod(t *testing.T) {
	class := func(provisioner, more string) string {
		return `{kind: StorageClass, metadata: {name: fast}, volumeBindingMode: WaitForFirstConsumer, provisioner: ` +
			provisioner + `, ` + more + `}`
	}
	local := func(host, size, more string) string {
		return disk("on-"+host, "", "storageClassName: fast, capacity: {storage: "+size+"}, "+onHost(host)+", "+more)
	}
	static := class("kubernetes.io/no-provisioner", "")
	inY := class("ebs", "allowedTopologies: [{matchLabelExpressions: [{key: "+zone+", values: ['y']}]}]")
	claim := claimOf("data", "storageClassName: fast, resources: {requests: {storage: 10Gi}}")
	const selected = `{kind: PersistentVolumeClaim, spec: {storageClassName: fast},
		metadata: {name: data, namespace: shop, annotations: {volume.kubernetes.io/selected-node: b}}}`
	checkFeasible(t, []feasibility{
		{"made anywhere", uses("data"), []string{claim, class("ebs", "")}, "a b c"},
		{"made in one zone", uses("data"), []string{claim, inY}, "c"},
		{"made or found", uses("data"), []string{claim, inY, local("a", "10Gi", "")}, "a c"},
		{"being made", uses("data"), []string{selected, class("ebs", "")}, "b"},
		{"none to find", uses("data"), []string{claim, static}, ""},
		{"one is too small, and one is taken", uses("data"), []string{claim, static,
			local("a", "9Gi", ""), local("b", "1Ti", ""), local("c", "1Ti", "claimRef: {name: other}")}, "b"},
		{"one is set aside for it", uses("data"), []string{claim, static,
			local("b", "1Ti", ""), local("c", "1Ti", "claimRef: {name: data, namespace: shop}")}, "c"},
	})
}
