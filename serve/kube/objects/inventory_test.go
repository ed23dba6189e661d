package objects

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"testing"
)

// view is what a watcher holds: the host of each node and the task of each pod, by key.
type view map[string]any

func (v view) refresh(inv *Inventory) {
	stale := inv.TakeStale()
	for name := range stale.Nodes {
		delete(v, name)
		if n := inv.Node(name); n != nil {
			resources, host := inv.Host(n)
			v[name] = []any{resources, host}
		}
	}
	for key := range stale.Pods {
		delete(v, key)
		if p := inv.Pod(key); p != nil && p.Node != "" && !p.Controller.Daemon() {
			resources, task := inv.Task(p)
			v[key] = []any{resources, task}
		}
	}
}

// Whatever order objects come and go in, refreshing only what is stale gives what converting everything would.
func TestStaleNamesAllThatChanged(t *testing.T) {
	picky := podTerm("podAntiAffinity", "x", "host", "namespaceSelector: {matchLabels: {team: ops}}")
	pool := summarise(t, new(Converter),
		node("a", "", ""), node("a", "disk: ssd", ""), node("b", "", ""),
		cards("a", 1, "t4", "1"), cards("a", 2, "t4", "1"), holds("mine", "a", "ml"), holds("mine", "a", "other"),
		pod("ml", "ml", "a", claims), ownedBy("DaemonSet", pod("monitor", "monitor", "a", claims+","+uses("data"))),
		pod("db", "db", "", uses("data")), pod("db", "db", "b", uses("data")), pod("picky", "picky", "b", picky),
		claimOf("data", "volumeName: d1"), disk("d1", "", "claimRef: {namespace: shop, name: data}, "+onHost("b")),
		`{kind: CSINode, metadata: {name: b}, spec: {drivers: [{name: ebs, allocatable: {count: 1}}]}}`,
		`{kind: Namespace, metadata: {name: infra, labels: {team: ops}}}`, `{kind: Namespace, metadata: {name: infra}}`,
	)
	random := rand.New(rand.NewPCG(1, 2))
	inv, kept, present := NewInventory(), view{}, map[string]Object{}
	for step := range 2000 {
		object := pool[random.IntN(len(pool))]
		name := fmt.Sprint(object.Kind().Name, object.Key())
		if random.IntN(3) == 0 {
			inv.Remove(object)
			delete(present, name)
		} else {
			inv.Set(object)
			present[name] = object
		}
		kept.refresh(inv)

		afresh, want := NewInventory(), view{}
		for object := range maps.Values(present) {
			afresh.Set(object)
		}
		want.refresh(afresh)
		if !reflect.DeepEqual(kept, want) || !maps.Equal(inv.heldDevices, afresh.heldDevices) {
			t.Fatalf("step %d, on %s: got %v, want %v", step, name, kept, want)
		}
	}
}
