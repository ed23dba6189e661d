package drain

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/berth/berth/api"
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/advisor"
	"github.com/berth/berth/serve/kube"
	"github.com/berth/berth/serve/wire"
)

func podName(pod *corev1.Pod) string { return pod.Namespace + "/" + pod.Name }

// Plan completes a request with the snapshot's state, and answers it. Nodes that have only DaemonSet
// pods count as freed, since unlike hosts elsewhere they are on. allowed is some of Allowances.
func (s *Snapshot) Plan(ctx context.Context, a *advisor.Advisor, request *wire.Plan, allowed []string) (_ *api.PlanReply, err error) {
	for _, allowance := range allowed {
		if !slices.Contains(Allowances, allowance) {
			return nil, fmt.Errorf("--allow %q is not one of %q", allowance, Allowances)
		}
	}
	nodes := map[string]*corev1.Node{}
	for _, node := range s.Nodes {
		nodes[node.Name] = node
	}
	pods := slices.DeleteFunc(slices.Clone(s.Pods), kube.Finished)
	pending := len(pods)
	pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == "" })
	pending -= len(pods)
	if request.State, err = s.state(pods, nodes, allowed); err != nil {
		return nil, err
	}
	// A replacement goes where the scheduler sends it, so moving one pod to make room for another is futile.
	request.Options.Direct = true
	reply, _, err := a.Plan(ctx, request)
	if err != nil {
		return nil, err
	}
	if pending > 0 {
		reply.Warnings = append(reply.Warnings, fmt.Sprintf("%d pods are waiting to be scheduled; the plan keeps no room for them", pending))
	}
	busy := len(reply.KeptHosts) > 0
	reply.IdleHosts = slices.DeleteFunc(reply.IdleHosts, func(name string) bool {
		why := kept(nodes[name])
		switch {
		case nodes[name].Spec.Unschedulable:
			return false
		case why == "" && !busy:
			why, busy = "would be the last node open", true
			fallthrough
		case why != "":
			reply.KeptHosts = append(reply.KeptHosts, api.Rejection{Host: name, Reason: "the node " + why})
		default:
			reply.FreedHosts = append(reply.FreedHosts, name)
			reply.WattsSaved += cluster.DefaultPower.Watts(0)
		}
		return true
	})
	slices.Sort(reply.FreedHosts)
	return reply, nil
}

func (s *Snapshot) state(pods []*corev1.Pod, nodes map[string]*corev1.Node, allowed []string) (*cluster.State, error) {
	var resources []string
	requests, left := make([]kube.Amounts, len(pods)), map[string]kube.Amounts{}
	for name, node := range nodes {
		left[name] = kube.AmountsOf(node.Status.Allocatable)
	}
	for i, pod := range pods {
		requests[i] = kube.Requests(pod)
		for _, name := range requests[i].Names {
			if at, known := slices.BinarySearch(resources, name); !known {
				resources = slices.Insert(resources, at, name)
			}
		}
		if _, ok := left[pod.Spec.NodeName]; ok && kube.IsDaemon(pod) {
			left[pod.Spec.NodeName] = left[pod.Spec.NodeName].Less(requests[i])
		}
	}
	hosts, index := make([]cluster.Host, 0, len(nodes)), map[string]int{}
	for _, name := range slices.Sorted(maps.Keys(nodes)) { // as the state will order them
		down := slices.ContainsFunc(nodes[name].Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status != corev1.ConditionTrue
		})
		index[name] = len(hosts)
		hosts = append(hosts, cluster.Host{ID: name, Capacity: left[name].In(resources), Unschedulable: down || nodes[name].Spec.Unschedulable})
	}
	pins, budgets, admitted := newPins(pods, allowed), s.budgets(), map[string]cluster.HostSet{}
	for i, pod := range pods {
		at, ok := index[pod.Spec.NodeName]
		if !ok || kube.IsDaemon(pod) {
			continue
		}
		t := &cluster.Task{ID: podName(pod), Request: requests[i].In(resources), Pinned: pins.why(pod)}
		if why := kept(nodes[pod.Spec.NodeName]); why != "" {
			t.Pinned = "is on a node that " + why
		}
		for _, b := range budgets[pod.Namespace] {
			if b.selector.Matches(labels.Set(pod.Labels)) {
				if t.Budget != nil {
					t.Pinned = "is under two disruption budgets, so Kubernetes will not evict it"
				}
				t.Budget = b.Budget
			}
		}
		if t.Pinned == "" {
			key, _ := json.Marshal([]any{pod.Spec.NodeSelector, pod.Spec.Affinity, pod.Spec.Tolerations}) // these types always encode
			if admitted[string(key)] == nil {
				admitted[string(key)] = admitting(pod, hosts, nodes)
			}
			t.Only = admitted[string(key)]
		}
		hosts[at].Tasks = append(hosts[at].Tasks, t)
	}
	return cluster.NewState(resources, hosts)
}

// admitting returns the hosts whose labels suit a pod, and whose taints it tolerates.
func admitting(pod *corev1.Pod, hosts []cluster.Host, nodes map[string]*corev1.Node) cluster.HostSet {
	set, affinity := cluster.NewHostSet(len(hosts)), nodeaffinity.GetRequiredNodeAffinity(pod)
	hard := func(t *corev1.Taint) bool { return t.Effect != corev1.TaintEffectPreferNoSchedule }
	for i := range hosts {
		node := nodes[hosts[i].ID]
		_, tainted := scheduling.FindMatchingUntoleratedTaint(logr.Discard(), node.Spec.Taints, pod.Spec.Tolerations, hard, false)
		if suits, err := affinity.Match(node); err == nil && suits && !tainted {
			set.Add(i)
		}
	}
	return set
}

type budget struct {
	*cluster.Budget
	selector labels.Selector
}

// budgets lists each namespace's. A budget whose status is out of date allows nothing, as in Kubernetes.
func (s *Snapshot) budgets() map[string][]budget {
	budgets := map[string][]budget{}
	for _, b := range s.Budgets {
		left := int(b.Status.DisruptionsAllowed)
		if b.Status.ObservedGeneration < b.Generation {
			left = 0
		}
		budgets[b.Namespace] = append(budgets[b.Namespace], budget{&cluster.Budget{Name: b.Namespace + "/" + b.Name, Left: left}, selectorOf(b.Spec.Selector)})
	}
	return budgets
}
