package objects

import (
	"iter"
	"reflect"
)

// Inventory is the summaries of a cluster's objects. It is not safe for concurrent use, even by readers.
type Inventory struct {
	objects map[*Kind]map[string]Object

	// daemons is by node, and dependents by each object that a bound pod's task is made from.
	daemons    index[string, *Pod]
	dependents index[identity, *Pod]

	slicesByNode index[string, *deviceSlice]
	slicesByPool index[pool, *deviceSlice]
	// heldDevices counts the claims that hold each device.
	heldDevices map[deviceID]int
	matcher     matcher

	stale Stale
}

// Stale is the keys of the nodes and pods whose hosts and tasks have changed, or gone.
type Stale struct{ Nodes, Pods map[string]bool }

// index groups objects by something that they have in common, and then by their keys.
type index[K comparable, T Object] map[K]map[string]T

// update adds an object to a group. If present is false, it takes the object out.
func (x index[K, T]) update(group K, object T, present bool) {
	if !present {
		delete(x[group], object.Key())
		if len(x[group]) == 0 {
			delete(x, group)
		}
		return
	}
	if x[group] == nil {
		x[group] = map[string]T{}
	}
	x[group][object.Key()] = object
}

// NewInventory returns an inventory of some objects, none of which counts as stale.
func NewInventory(objects ...Object) *Inventory {
	inv := &Inventory{
		objects:      map[*Kind]map[string]Object{},
		daemons:      index[string, *Pod]{},
		dependents:   index[identity, *Pod]{},
		slicesByNode: index[string, *deviceSlice]{},
		slicesByPool: index[pool, *deviceSlice]{},
		heldDevices:  map[deviceID]int{},
	}
	counts := map[*Kind]int{}
	for _, object := range objects {
		counts[object.Kind()]++
	}
	for _, kind := range Kinds {
		inv.objects[kind] = make(map[string]Object, counts[kind])
	}
	inv.TakeStale()
	for _, object := range objects {
		inv.Set(object)
		clear(inv.stale.Pods) // a large cluster would otherwise have a second map of all its pods
	}
	inv.TakeStale()
	return inv
}

// find returns the object with a key, or nil. T must be the summary of the kind.
func find[T Object](inv *Inventory, kind *Kind, key string) T {
	object, _ := inv.objects[kind][key].(T)
	return object
}

// All yields the objects of a kind, in no order. T must be the summary of the kind, or Object.
func All[T Object](inv *Inventory, kind *Kind) iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, object := range inv.objects[kind] {
			if !yield(object.(T)) {
				return
			}
		}
	}
}

// Count returns the number of objects of a kind.
func (inv *Inventory) Count(kind *Kind) int { return len(inv.objects[kind]) }

// Node returns the node with a name, or nil.
func (inv *Inventory) Node(name string) *Node { return find[*Node](inv, Nodes, name) }

// Pod returns the pod with a key, or nil. A pod that has finished is not kept.
func (inv *Inventory) Pod(key string) *Pod { return find[*Pod](inv, Pods, key) }

// Set adds an object, or replaces the one with its key.
func (inv *Inventory) Set(object Object) {
	if reflect.DeepEqual(inv.objects[object.Kind()][object.Key()], object) {
		return // most updates are to fields that Berth does not read
	}
	inv.Remove(object)
	if pod, ok := object.(*Pod); ok && pod.Finished {
		return
	}
	inv.objects[object.Kind()][object.Key()] = object
	inv.file(object, true)
}

// Remove forgets the object with the same key, if there is one.
func (inv *Inventory) Remove(object Object) {
	if object.Kind() == Pods {
		inv.stale.Pods[object.Key()] = true // even a pod that was never seen here may have had advice
	}
	if old := inv.objects[object.Kind()][object.Key()]; old != nil {
		inv.file(old, false)
		delete(inv.objects[object.Kind()], object.Key())
	}
}

// Reset replaces all the objects of a kind.
func (inv *Inventory) Reset(kind *Kind, objects []Object) {
	listed := make(map[string]bool, len(objects))
	for _, object := range objects {
		listed[object.Key()] = true
		inv.Set(object)
	}
	for key, old := range inv.objects[kind] {
		if !listed[key] {
			inv.Remove(old)
		}
	}
}

// TakeStale returns what has changed since it was last called.
func (inv *Inventory) TakeStale() Stale {
	stale := inv.stale
	inv.stale = Stale{Nodes: map[string]bool{}, Pods: map[string]bool{}}
	return stale
}

// anyNamespace is what a pod depends on if its rules select namespaces.
var anyNamespace = identity{kind: Namespaces}

// file enters an object in the indexes, or takes it out if present is false. It marks what the object affects.
func (inv *Inventory) file(object Object, present bool) {
	switch o := object.(type) {
	case *Node, *csiNode:
		inv.stale.Nodes[o.Key()] = true
	case *Pod:
		inv.filePod(o, present)
	case *namespace:
		inv.markDependents(anyNamespace)
	case *volumeClaim:
		inv.markDependents(o.identity)
	case *volume:
		inv.markDependents(identity{volumeClaims, o.claim})
	case *deviceClaim:
		inv.fileDeviceClaim(o, present)
	case *deviceSlice:
		inv.fileDeviceSlice(o, present)
	}
}

func (inv *Inventory) filePod(p *Pod, present bool) {
	if p.Node == "" {
		return
	}
	inv.markPod(p)
	if p.Controller.Daemon() {
		inv.daemons.update(p.Node, p, present)
	}
	if p.SelectsNamespaces() {
		inv.dependents.update(anyNamespace, p, present)
	}
	for _, key := range p.VolumeClaims {
		inv.dependents.update(identity{volumeClaims, key}, p, present)
	}
	for _, key := range p.DeviceClaims {
		inv.dependents.update(identity{deviceClaims, key}, p, present)
		// The devices that it holds count only once their slices are known to be the node's.
		inv.dependents.update(identity{deviceSlices, p.Node}, p, present)
	}
}

func (inv *Inventory) fileDeviceClaim(claim *deviceClaim, present bool) {
	inv.markDependents(claim.identity)
	for _, id := range claim.holds {
		if present {
			inv.heldDevices[id]++
		} else if inv.heldDevices[id] > 1 {
			inv.heldDevices[id]--
		} else {
			delete(inv.heldDevices, id)
		}
	}
}

func (inv *Inventory) fileDeviceSlice(s *deviceSlice, present bool) {
	inv.slicesByPool.update(s.pool, s, present)
	if s.node != "" {
		inv.slicesByNode.update(s.node, s, present)
		inv.stale.Nodes[s.node] = true
		inv.markDependents(identity{deviceSlices, s.node})
	}
}

func (inv *Inventory) markDependents(of identity) {
	for _, p := range inv.dependents[of] {
		inv.markPod(p)
	}
}

func (inv *Inventory) markPod(p *Pod) {
	if p.Controller.Daemon() {
		inv.stale.Nodes[p.Node] = true
	} else {
		inv.stale.Pods[p.key] = true
	}
}
