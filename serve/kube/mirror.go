package kube

import (
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/clusters"
	"github.com/berth/berth/serve/kube/objects"
)

// mirror is the Sink that keeps a cluster equal to Kubernetes. It is safe for concurrent use.
type mirror struct {
	cluster *clusters.Cluster
	log     *slog.Logger

	mu        sync.Mutex
	inventory *objects.Inventory
	// arrivals is by node, and has only the nodes that expect a pod.
	arrivals map[string]*arrival
}

// arrival is a node's request for a pod, and the pod that has taken it up, if any has.
type arrival struct {
	objects.Arrival
	pod types.UID
}

func newMirror(c *clusters.Cluster, log *slog.Logger) *mirror {
	return &mirror{cluster: c, log: log, inventory: objects.NewInventory(), arrivals: map[string]*arrival{}}
}

func (m *mirror) Set(object objects.Object) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.inventory.Set(object)
	m.cluster.Edit(m.refresh)
}

func (m *mirror) Remove(object objects.Object) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.inventory.Remove(object)
	m.cluster.Edit(m.refresh)
}

func (m *mirror) Reset(kind *objects.Kind, all []objects.Object) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.inventory.Reset(kind, all)
	m.cluster.Edit(func(e clusters.Editor) {
		m.refresh(e)
		if kind == objects.Pods {
			// This releases the advice for pods that came and went during a gap in the watch.
			e.EndAllBut(func(id string) bool { return m.inventory.Pod(id) != nil })
			e.Touch()
		}
	})
}

// refresh gives the cluster each host and task that has changed.
func (m *mirror) refresh(e clusters.Editor) {
	stale := m.inventory.TakeStale()
	for name := range stale.Nodes {
		node := m.inventory.Node(name)
		m.noteArrival(name, node)
		if node == nil {
			e.RemoveHost(name)
			continue
		}
		resources, host := m.inventory.Host(node)
		m.report(e.SetHost(resources, &host))
	}
	for key := range stale.Pods {
		pod := m.inventory.Pod(key)
		if pod == nil {
			e.End(key)
		} else if pod.Node != "" && !pod.Controller.Daemon() {
			resources, task := m.inventory.Task(pod)
			m.report(e.Run(resources, task, pod.Node))
		}
	}
}

func (m *mirror) report(err error) {
	if err != nil {
		m.log.Warn("a resource of Kubernetes is left out", "error", err)
	}
}

// task converts a pod that is to be placed.
func (m *mirror) task(pod *objects.Pod) (resources []string, task *cluster.Task) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.inventory.Task(pod)
}

// noteArrival records which pod a node expects. node is nil if it has gone.
func (m *mirror) noteArrival(name string, node *objects.Node) {
	if node == nil || node.Expects.Controller == "" {
		delete(m.arrivals, name)
	} else if known := m.arrivals[name]; known == nil || known.Arrival != node.Expects {
		m.arrivals[name] = &arrival{Arrival: node.Expects}
	}
}

// destination returns the node that expects a pod of a controller, or "". A request is good for one pod only, or a
// service that grew just then would pile up on that node.
func (m *mirror) destination(controller, pod types.UID, now time.Time) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(m.arrivals)) {
		a := m.arrivals[name]
		if a.Controller == controller && a.Until.After(now) && (a.pod == "" || a.pod == pod) {
			a.pod = pod
			return name
		}
	}
	return ""
}

// objects returns every summary, as of one moment.
func (m *mirror) objects() (all []objects.Object) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, kind := range objects.Kinds {
		all = slices.AppendSeq(all, objects.All[objects.Object](m.inventory, kind))
	}
	return all
}
