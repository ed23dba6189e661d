package prom

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/berth/berth/serve/kube/objects"
)

// This file makes Kubernetes' objects again from the series of kube-state-metrics, so that they are converted as a
// live cluster's are. A series may come twice, from two scrapers, so adding one again changes nothing.

type podID struct{ namespace, name, uid string }

func idOf(sample *model.Sample) podID {
	return podID{label(sample, "namespace"), label(sample, "pod"), label(sample, "uid")}
}

func (id podID) pod() *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: id.namespace, Name: id.name, UID: types.UID(id.uid)}}
}

// podPart is a metric that tells of one part of a pod.
type podPart struct {
	metric string
	// labels is those that it is grouped by, besides the pod's. Empty keeps them all.
	labels string
	add    func(*PastPod, *model.Sample)
}

var podParts = []podPart{
	{"kube_pod_info", ", node, created_by_kind, created_by_name", addInfo},
	{"kube_pod_start_time", ", node", func(p *PastPod, s *model.Sample) { p.From = timeOf(s) }},
	{"kube_pod_completion_time", ", node", func(p *PastPod, s *model.Sample) { p.Until = timeOf(s) }},
	{"kube_pod_container_resource_requests", ", container, resource", func(p *PastPod, s *model.Sample) {
		addAmount(container(&p.Spec.Containers, s).Resources.Requests, s)
	}},
	{"kube_pod_init_container_resource_requests", ", container, resource", func(p *PastPod, s *model.Sample) {
		addAmount(container(&p.Spec.InitContainers, s).Resources.Requests, s)
	}},
	{"kube_pod_init_container_info", ", container, restart_policy", addSidecar},
	{"kube_pod_tolerations", ", key, operator, value, effect", addToleration},
	{"kube_pod_nodeselectors", "", func(p *PastPod, s *model.Sample) {
		p.Spec.NodeSelector = labelsOf(s, "nodeselector_")
	}},
}

func (p podPart) expression(c *Client, span model.Duration) string {
	last := fmt.Sprintf("last_over_time(%s[%s])", c.series(p.metric), span+model.Duration(5*time.Minute))
	if p.labels == "" {
		return last
	}
	return fmt.Sprintf("max by (namespace, pod, uid%s) (%s)", p.labels, last)
}

// addInfo is called more than once for a pod that was seen before it had a node.
func addInfo(pod *PastPod, sample *model.Sample) {
	pod.Spec.NodeName = cmp.Or(label(sample, "node"), pod.Spec.NodeName)
	kind, name := label(sample, "created_by_kind"), label(sample, "created_by_name")
	if kind == "" || kind == "<none>" {
		return
	}
	uid := types.UID(kind + "/" + name)
	pod.OwnerReferences = []metav1.OwnerReference{{Kind: kind, Name: name, UID: uid, Controller: new(true)}}
	if kind == "ReplicaSet" { // a Deployment names each by itself and a hash
		pod.Labels = map[string]string{appsv1.DefaultDeploymentUniqueLabelKey: name[strings.LastIndex(name, "-")+1:]}
	}
}

func isDaemon(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return owner != nil && objects.Controller{Kind: owner.Kind}.Daemon()
}

// container returns the one that a sample names, and adds it if it is new.
func container(all *[]corev1.Container, sample *model.Sample) *corev1.Container {
	name := label(sample, "container")
	at := slices.IndexFunc(*all, func(c corev1.Container) bool { return c.Name == name })
	if at < 0 {
		at = len(*all)
		requests := corev1.ResourceRequirements{Requests: corev1.ResourceList{}}
		*all = append(*all, corev1.Container{Name: name, Resources: requests})
	}
	return &(*all)[at]
}

func addSidecar(pod *PastPod, sample *model.Sample) {
	if label(sample, "restart_policy") == string(corev1.ContainerRestartPolicyAlways) {
		container(&pod.Spec.InitContainers, sample).RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	}
}

func addToleration(pod *PastPod, sample *model.Sample) {
	pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{
		Key:      label(sample, "key"),
		Operator: corev1.TolerationOperator(label(sample, "operator")),
		Value:    label(sample, "value"),
		Effect:   corev1.TaintEffect(label(sample, "effect")),
	})
	slices.SortFunc(pod.Spec.Tolerations, func(a, b corev1.Toleration) int {
		return strings.Compare(a.String(), b.String())
	})
}

// respell undoes what kube-state-metrics does to the usual names of resources, such as nvidia.com/gpu.
var respell = strings.NewReplacer("_com_", ".com/", "_io_", ".io/", "_", "-")

func addAmount(list corev1.ResourceList, sample *model.Sample) {
	const thousandths, most = 1000, 1e15
	amount := int64(math.Round(min(float64(sample.Value), most) * thousandths))
	name := corev1.ResourceName(respell.Replace(label(sample, "resource")))
	list[name] = *resource.NewMilliQuantity(amount, resource.DecimalSI)
}

// knownLabels is the labels of nodes that Berth reads. Others keep the spelling of kube-state-metrics.
var knownLabels = map[string]string{
	"kubernetes_io_hostname":           corev1.LabelHostname,
	"topology_kubernetes_io_zone":      corev1.LabelTopologyZone,
	"node_kubernetes_io_instance_type": corev1.LabelInstanceTypeStable,
	"karpenter_sh_capacity_type":       "karpenter.sh/capacity-type",
}

// labelsOf returns the labels of Kubernetes that a sample has, each after a prefix.
func labelsOf(sample *model.Sample, prefix string) map[string]string {
	labels := map[string]string{}
	for name, value := range sample.Metric {
		if key, found := strings.CutPrefix(string(name), prefix); found {
			labels[cmp.Or(knownLabels[key], key)] = string(value)
		}
	}
	return labels
}

// nodeParts has the metrics that tell of a node.
var nodeParts = map[string]func(*corev1.Node, *model.Sample){
	"kube_node_status_allocatable": func(n *corev1.Node, s *model.Sample) { addAmount(n.Status.Allocatable, s) },
	"kube_node_labels": func(n *corev1.Node, s *model.Sample) {
		maps.Copy(n.Labels, labelsOf(s, "label_"))
	},
	"kube_node_spec_taint": func(n *corev1.Node, s *model.Sample) {
		effect := corev1.TaintEffect(label(s, "effect"))
		taint := corev1.Taint{Key: label(s, "key"), Value: label(s, "value"), Effect: effect}
		if !slices.Contains(n.Spec.Taints, taint) {
			n.Spec.Taints = append(n.Spec.Taints, taint)
		}
	},
}

// nodesAt returns the nodes of one moment.
func (c *Client) nodesAt(ctx context.Context, at time.Time) ([]*corev1.Node, error) {
	nodes := map[string]*corev1.Node{}
	for metric, add := range nodeParts {
		samples, err := c.query(ctx, at, c.series(metric))
		if err != nil {
			return nil, err
		}
		for _, sample := range samples {
			name := label(sample, "node")
			if nodes[name] == nil {
				nodes[name] = &corev1.Node{
					ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name}},
					Status:     corev1.NodeStatus{Allocatable: corev1.ResourceList{}},
				}
			}
			add(nodes[name], sample)
		}
	}
	return slices.Collect(maps.Values(nodes)), nil
}
