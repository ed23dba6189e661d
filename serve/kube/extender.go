package kube

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/clusters"
	"github.com/berth/berth/serve/kube/objects"
)

// Config is the extender's settings. The zero value watches nothing, and advises on every pod from
// a cluster registered as "kubernetes", if there is one.
type Config struct {
	Target
	// Cluster names the cluster to advise from. Empty means DefaultCluster.
	Cluster string
	// Mode is Advise or Shadow. Empty means Advise.
	Mode string
	// Selector and Namespaces, if set, limit the pods that get advice.
	Selector   string
	Namespaces []string
}

// DefaultCluster is the name of the extender's cluster, unless it is given another.
const DefaultCluster = "kubernetes"

// The modes. In Shadow, the extender abstains and only records its advice.
const (
	Advise = "advise"
	Shadow = "shadow"
)

// Extender decides which pods get advice, and keeps the state for it.
type Extender struct {
	Config
	selector  labels.Selector
	converter *objects.Converter
	// These are nil if there is no cluster to watch.
	Client *Client
	Followers
	mirror *mirror
	sinks  sinks
}

// NewExtender returns an extender that has contacted nothing.
func NewExtender(
	config Config, converter *objects.Converter, registry *clusters.Registry, log *slog.Logger,
) (*Extender, error) {
	config.Cluster = cmp.Or(config.Cluster, DefaultCluster)
	config.Mode = cmp.Or(config.Mode, Advise)
	if config.Mode != Advise && config.Mode != Shadow {
		return nil, fmt.Errorf("--kube-mode %q is not advise or shadow", config.Mode)
	}
	selector, err := labels.Parse(config.Selector)
	if err != nil {
		return nil, fmt.Errorf("--kube-selector: %w", err)
	}
	e := &Extender{Config: config, selector: selector, converter: converter}
	if !config.Given() {
		return e, nil
	}
	e.Client, err = config.Connect(converter)
	if err != nil {
		return nil, err
	}
	watched, err := registry.Watch(config.Cluster)
	if err != nil {
		return nil, err
	}
	e.mirror = newMirror(watched, log)
	e.sinks = sinks{e.mirror}
	e.Followers = Followers{}
	for _, kind := range objects.Kinds {
		e.Followers[kind] = e.Client.Follow(kind, &e.sinks, log)
	}
	return e, nil
}

// Watches reports whether the extender follows a live cluster.
func (e *Extender) Watches() bool { return e.mirror != nil }

// Share gives another sink all that the extender's watch sees. It must be called before Run.
func (e *Extender) Share(sink Sink) { e.sinks = append(e.sinks, sink) }

// Run follows the cluster, if there is one, until ctx ends.
func (e *Extender) Run(ctx context.Context) {
	if !e.Watches() {
		return
	}
	for _, follower := range e.Followers {
		go follower.Run(ctx)
	}
	tick := time.Tick(time.Second)
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			if e.Current() {
				e.mirror.cluster.Edit(clusters.Editor.Touch)
			}
		}
	}
}

// Lifetimes returns the run times that have been learned for the pods of a watched cluster, by their keys.
func (e *Extender) Lifetimes() (map[string]cluster.Lifetime, error) {
	return e.mirror.cluster.Lifetimes(cluster.Optional{})
}

// Objects returns the summaries of a watched cluster, and whether its disruption budgets could be read.
func (e *Extender) Objects() (all []objects.Object, withBudgets bool) {
	return e.mirror.objects(), e.Readable(objects.Budgets)
}

// Task converts a pod that the scheduler asks about. If the extender abstains, task is nil and why names the reason.
func (e *Extender) Task(from *corev1.Pod) (resources []string, task *cluster.Task, why string) {
	pod := e.converter.Pod(from)
	inScope := len(e.Namespaces) == 0 || slices.Contains(e.Namespaces, from.Namespace)
	switch {
	case !inScope || !e.selector.Matches(labels.Set(from.Labels)) || pod.Controller.Daemon():
		return nil, nil, "not_selected"
	case !e.Synced():
		return nil, nil, "not_synced"
	case e.Watches():
		resources, task = e.mirror.task(pod)
	default: // a registered cluster need not have the nodes' labels, or the other pods' rules
		resources, task = pod.SoftTask()
	}
	return resources, task, ""
}

// Destination returns the place, among the nodes on offer, of the one to which a plan has sent the pod. It returns
// -1 if there is none, and always in shadow mode.
func (e *Extender) Destination(args *Args) int {
	owner := metav1.GetControllerOfNoCopy(args.Pod)
	if owner == nil || !e.Watches() || e.Mode == Shadow {
		return -1
	}
	node := e.mirror.destination(owner.UID, args.Pod.UID, time.Now())
	if node == "" && owner.Kind == "ReplicaSet" {
		node = e.mirror.destination(types.UID(objects.WorkloadOf(args.Pod)), args.Pod.UID, time.Now())
	}
	if node == "" {
		return -1
	}
	return slices.IndexFunc(args.Nodes, func(name []byte) bool { return string(name) == node })
}
