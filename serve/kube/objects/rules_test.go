package objects

import (
	"fmt"
	"strings"
	"testing"
)

const required = "requiredDuringSchedulingIgnoredDuringExecution"

func nodeAffinity(terms string) string {
	return `affinity: {nodeAffinity: {` + required + `: {nodeSelectorTerms: [` + terms + `]}}}`
}

func podTerm(kind, app, key, more string) string {
	return fmt.Sprintf(`affinity: {%s: {%s: [{labelSelector: {matchLabels: {app: %s}}, topologyKey: %s, %s}]}}`,
		kind, required, app, key, more)
}

const zone = "topology.kubernetes.io/zone"

func TestRulesAboutNodes(t *testing.T) {
	tainted := node("c", "", "taints: [{key: gpu, value: a100, effect: NoSchedule}]")
	checkFeasible(t, []feasibility{
		{"no rules", "", nil, "a b c"},
		{"a selector", "nodeSelector: {" + zone + ": x, host: b}", nil, "b"},
		{"a number", nodeAffinity("{matchExpressions: [{key: cores, operator: Gt, values: ['8']}]}"), nil, "b"},
		{"either of two terms", nodeAffinity(`{matchExpressions: [{key: cores, operator: DoesNotExist}]},
			{matchFields: [{key: metadata.name, operator: In, values: [a]}]}`), nil, "a c"},
		{"an empty term", nodeAffinity("{}"), nil, ""},
		{"no terms", nodeAffinity(""), nil, ""},
		{"a taint", "", []string{tainted}, "a b"},
		{"the wrong toleration", "tolerations: [{key: gpu, value: t4}]", []string{tainted}, "a b"},
		{"any value tolerated", "tolerations: [{key: gpu, operator: Exists}]", []string{tainted}, "a b c"},
		{"a cordon", "", []string{node("a", "", "unschedulable: true")}, "b c"},
	})
}

func TestRulesAboutPods(t *testing.T) {
	cache := pod("cache", "cache", "a", "")
	elsewhere := strings.Replace(cache, "namespace: shop", "namespace: infra", 1)
	infra := `{kind: Namespace, metadata: {name: infra, labels: {team: ops}}}`
	ofTeam := func(team string) string {
		return podTerm("podAntiAffinity", "cache", "host", "namespaceSelector: {matchLabels: {team: "+team+"}}")
	}
	shy := pod("shy", "shy", "c", podTerm("podAntiAffinity", "web", "host", ""))
	checkFeasible(t, []feasibility{
		{"affinity", podTerm("podAffinity", "cache", zone, ""), []string{cache}, "a b"},
		{"anti-affinity", podTerm("podAntiAffinity", "cache", zone, ""), []string{cache}, "c"},
		{"another pod's anti-affinity", "", []string{shy}, "a b"},
		{"a daemon's anti-affinity", "", []string{ownedBy("DaemonSet", shy)}, "a b"},
		{"a peer in another namespace", podTerm("podAntiAffinity", "cache", "host", ""), []string{elsewhere}, "a b c"},
		{"a selected namespace", ofTeam("ops"), []string{elsewhere, infra}, "b c"},
		{"no selected namespace is not the pod's own", ofTeam("dev"), []string{cache, infra}, "a b c"},
		{"with no namespaces known, all count", ofTeam("dev"), []string{elsewhere}, "b c"},
	})
}

func TestSpread(t *testing.T) {
	spread := func(more string) string {
		return `topologySpreadConstraints: [{maxSkew: 1, topologyKey: ` + zone + `, ` + more + `}]`
	}
	const ofWeb = "labelSelector: {matchLabels: {app: web}}"
	one := []string{pod("web-1", "web", "a", "")}
	two := []string{one[0], pod("web-2", "web", "c", "")}
	checkFeasible(t, []feasibility{
		{"the zones have 1 and 0", spread(ofWeb), one, "c"},
		{"a soft one bars nothing", spread(ofWeb + ", whenUnsatisfiable: ScheduleAnyway"), one, "a b c"},
		{"a third zone is missing", spread(ofWeb + ", minDomains: 3"), two, ""},
		{"matchLabelKeys", spread("labelSelector: {}, matchLabelKeys: [app]"), one, "c"},
		{"an empty selector counts nothing", spread("labelSelector: {}"), one, "a b c"},
	})
}

func TestHostPorts(t *testing.T) {
	listens := func(port string) string { return "containers: [{ports: [{" + port + "}]}]" }
	static := []string{ownedBy("Node", pod("proxy", "proxy", "a", listens("hostPort: 80, hostIP: 10.0.0.1")))}
	checkFeasible(t, []feasibility{
		{"all addresses", listens("hostPort: 80, hostIP: 0.0.0.0"), static, "b c"},
		{"another address", listens("hostPort: 80, hostIP: 10.0.0.2"), static, "a b c"},
		{"another protocol", listens("hostPort: 80, protocol: UDP"), static, "a b c"},
		{"only a container's port", listens("containerPort: 80"), static, "a b c"},
		{"an init container's", "initContainers: [{ports: [{hostPort: 80}]}]", static, "a b c"},
		{"a sidecar's", "initContainers: [{restartPolicy: Always, ports: [{hostPort: 80}]}]", static, "b c"},
	})
}

func TestASoftTaskKeepsOnlySoftRules(t *testing.T) {
	spec := `nodeSelector: {a: b}, containers: [{ports: [{hostPort: 80}]}], affinity: {podAntiAffinity: {` + required +
		`: [{topologyKey: hard}], preferredDuringSchedulingIgnoredDuringExecution:
		[{weight: 7, podAffinityTerm: {topologyKey: soft}}]}}`
	_, task := summarise(t, new(Converter), ownedBy("ReplicaSet", pod("p", "web", "", spec)))[0].(*Pod).SoftTask()
	c := task.Constraints
	expect(t, "hard rules", len(c.HostSelector)+len(c.Ports), 0)
	expect(t, "terms", len(c.AntiAffinity), 1)
	expect(t, "the weight", c.AntiAffinity[0].Weight, 7)
	expect(t, "the service", c.Service, "owner")
}
