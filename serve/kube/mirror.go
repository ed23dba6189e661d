package kube

import (
	"context"
	"log/slog"
	"reflect"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/clusters"
)

// Pod is what Berth keeps of a pod.
type Pod struct {
	// ID is its namespace, name and UID. A StatefulSet's new pod has the old one's name.
	ID, Node, Workload string
	Requests           Amounts
	// Ended is when the last of its containers stopped, if any has.
	Began, Ended     time.Time
	Daemon, Finished bool
}

// Summarise returns what Berth keeps of a pod.
func Summarise(p *corev1.Pod) *Pod {
	return &Pod{ID: p.Namespace + "/" + p.Name + "/" + string(p.UID), Node: p.Spec.NodeName, Workload: Workload(p),
		Requests: Requests(p), Began: Began(p), Ended: ended(p), Daemon: IsDaemon(p), Finished: Finished(p)}
}

func (p *Pod) task() *cluster.Task {
	return &cluster.Task{ID: p.ID, Request: p.Requests.Values, Workload: p.Workload, Born: born(p.Began)}
}

type node struct {
	name        string
	allocatable Amounts
}

// mirror keeps a cluster equal to Kubernetes. Its maps are used only inside the cluster's Edit.
type mirror struct {
	cluster     *clusters.Cluster
	log         *slog.Logger
	nodes       Follower[*corev1.Node, node]
	pods        Follower[*corev1.Pod, *Pod]
	allocatable map[string]Amounts
	daemons     map[string]map[string]Amounts // by node and pod
}

func newMirror(c *clusters.Cluster, log *slog.Logger) *mirror {
	m := &mirror{cluster: c, log: log, allocatable: map[string]Amounts{}, daemons: map[string]map[string]Amounts{}}
	m.nodes = Follower[*corev1.Node, node]{
		Resource: "nodes", Example: &corev1.Node{},
		Summarise: func(n *corev1.Node) node { return node{n.Name, AmountsOf(n.Status.Allocatable)} },
		Set:       func(n node) { c.Edit(func(e clusters.Editor) { m.setNode(e, n) }) },
		Remove:    func(n node) { c.Edit(func(e clusters.Editor) { m.removeNode(e, n.name) }) },
		Reset:     func(all []node) { c.Edit(func(e clusters.Editor) { m.resetNodes(e, all) }) },
	}
	m.pods = Follower[*corev1.Pod, *Pod]{
		Resource: "pods", Example: &corev1.Pod{}, Summarise: Summarise,
		Set:    func(p *Pod) { c.Edit(func(e clusters.Editor) { m.setPod(e, p) }) },
		Remove: func(p *Pod) { c.Edit(func(e clusters.Editor) { m.removePod(e, p) }) },
		Reset:  func(all []*Pod) { c.Edit(func(e clusters.Editor) { m.resetPods(e, all) }) },
	}
	return m
}

func (m *mirror) run(ctx context.Context, c *Client) {
	go m.nodes.Run(ctx, c)
	go m.pods.Run(ctx, c)
	for tick := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			if m.nodes.Current() && m.pods.Current() {
				m.cluster.Edit(clusters.Editor.Touch)
			}
		}
	}
}

func (m *mirror) setNode(e clusters.Editor, n node) {
	if old, known := m.allocatable[n.name]; !known || !reflect.DeepEqual(old, n.allocatable) {
		m.allocatable[n.name] = n.allocatable
		m.refresh(e, n.name)
	}
}

// refresh gives a node's host what its DaemonSet pods leave.
func (m *mirror) refresh(e clusters.Editor, name string) {
	left, known := m.allocatable[name]
	for _, daemon := range m.daemons[name] {
		left = left.Less(daemon)
	}
	if known {
		m.report(e.SetHost(left.Names, cluster.Host{ID: name, Capacity: left.Values}))
	}
}

func (m *mirror) removeNode(e clusters.Editor, name string) {
	delete(m.allocatable, name)
	e.RemoveHost(name)
}

func (m *mirror) resetNodes(e clusters.Editor, all []node) {
	listed := map[string]bool{}
	for _, n := range all {
		listed[n.name] = true
		m.setNode(e, n)
	}
	for name := range m.allocatable {
		if !listed[name] {
			m.removeNode(e, name)
		}
	}
}

func (m *mirror) setPod(e clusters.Editor, p *Pod) {
	switch {
	case p.Finished:
		m.removePod(e, p)
	case p.Node == "":
	case !p.Daemon:
		m.report(e.Run(p.Requests.Names, p.task(), p.Node))
	case !reflect.DeepEqual(m.daemons[p.Node][p.ID], p.Requests):
		if m.daemons[p.Node] == nil {
			m.daemons[p.Node] = map[string]Amounts{}
		}
		m.daemons[p.Node][p.ID] = p.Requests
		m.refresh(e, p.Node)
	}
}

func (m *mirror) removePod(e clusters.Editor, p *Pod) {
	e.End(p.ID)
	if _, isDaemon := m.daemons[p.Node][p.ID]; isDaemon {
		if delete(m.daemons[p.Node], p.ID); len(m.daemons[p.Node]) == 0 {
			delete(m.daemons, p.Node)
		}
		m.refresh(e, p.Node)
	}
}

// resetPods also releases advice for pods that came and went during a gap in the watch.
func (m *mirror) resetPods(e clusters.Editor, all []*Pod) {
	listed := make(map[string]bool, len(all))
	for _, p := range all {
		listed[p.ID] = true
		m.setPod(e, p)
	}
	e.EndAllBut(func(id string) bool { return listed[id] })
	for name, daemons := range m.daemons {
		for id := range daemons {
			if !listed[id] {
				m.removePod(e, &Pod{ID: id, Node: name})
			}
		}
	}
	e.Touch()
}

func (m *mirror) report(err error) {
	if err != nil {
		m.log.Warn("a resource of Kubernetes is left out", "error", err)
	}
}
