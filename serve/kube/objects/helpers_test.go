package objects

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/berth/berth/env/cluster"
)

// summarise reads objects that are written in YAML, through the decoder of kubectl's lists.
func summarise(t testing.TB, converter *Converter, items ...string) []Object {
	t.Helper()
	document, err := yaml.YAMLToJSON([]byte("items: [" + strings.Join(items, ",") + "]"))
	if err != nil {
		t.Fatal(err)
	}
	objects, err := converter.ReadList(document)
	if err != nil || len(objects) != len(items) {
		t.Fatalf("read %d of %d objects: %v", len(objects), len(items), err)
	}
	return objects
}

func node(name, labels, spec string) string {
	return fmt.Sprintf(`{kind: Node, metadata: {name: %s, labels: {host: %[1]s, %s}}, spec: {%s},
		status: {allocatable: {cpu: 4, memory: 8Gi, pods: 10}}}`, name, labels, spec)
}

// pod has the label app, and the UID of its name. It is in the namespace shop, and pending if it is on "".
func pod(name, app, on, spec string) string {
	return fmt.Sprintf(`{kind: Pod, metadata: {name: %s, uid: %[1]s, namespace: shop, labels: {app: %s}},
		spec: {nodeName: %q, %s}}`, name, app, on, spec)
}

func ownedBy(kind, pod string) string {
	owner := fmt.Sprintf(`metadata: {ownerReferences: [{kind: %s, name: owner, uid: owner, controller: true}], `, kind)
	return strings.Replace(pod, "metadata: {", owner, 1)
}

// threeNodes are a and b in the zone x, and c in the zone y.
var threeNodes = []string{
	node("a", "topology.kubernetes.io/zone: x, cores: '8'", ""),
	node("b", "topology.kubernetes.io/zone: x, cores: '16'", ""),
	node("c", "topology.kubernetes.io/zone: 'y'", ""),
}

// feasible names the nodes that can take a pod with this spec, among threeNodes and some other objects.
func feasible(t *testing.T, spec string, others ...string) string {
	t.Helper()
	// Listings gives resources only to pods that are bound, so the pod waits on a node that takes no part.
	items := append([]string{node("lobby", "", ""), pod("probe", "web", "lobby", spec)}, threeNodes...)
	inv := NewInventory(summarise(t, new(Converter), append(items, others...)...)...)
	resources, listings := inv.Listings(func(*Pod, *Node, *cluster.Task) {})
	lobby := len(listings) - 1
	state := new(cluster.State)
	if err := state.Reset(resources, listings[:lobby]); err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, action := range state.Filter(listings[lobby].Tasks[0].Task).Feasible(nil, false) {
		names = append(names, state.Host(action.Host).ID)
	}
	return strings.Join(names, " ")
}

// feasibility is one case for feasible.
type feasibility struct {
	name, spec string
	others     []string
	want       string
}

func checkFeasible(t *testing.T, cases []feasibility) {
	t.Helper()
	for _, c := range cases {
		if got := feasible(t, c.spec, c.others...); got != c.want {
			t.Errorf("%s: the pod fits %q, want %q", c.name, got, c.want)
		}
	}
}

func format(names []string, values cluster.Vector) string {
	var parts []string
	for r, amount := range values {
		parts = append(parts, names[r]+"="+cluster.FormatAmount(amount))
	}
	return strings.Join(parts, " ")
}

func expect(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
