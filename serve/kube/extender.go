package kube

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/clusters"
	"github.com/berth/berth/serve/wire"
)

// Config is the extender's settings. The zero value watches nothing, and advises on every pod from
// a cluster registered as "kubernetes", if there is one.
type Config struct {
	Target
	Cluster, Mode, Selector string
	Namespaces              []string
}

// Flags binds the settings.
func (c *Config) Flags(f *pflag.FlagSet) {
	c.Target.Flags(f)
	f.StringVar(&c.Cluster, "kube-cluster", "kubernetes", "name of the cluster that the extender uses")
	f.StringVar(&c.Mode, "kube-mode", "advise", "advise, or shadow to abstain and only record the advice")
	f.StringVar(&c.Selector, "kube-selector", "", "advise only on pods whose labels match this selector")
	f.StringSliceVar(&c.Namespaces, "kube-namespaces", nil, "advise only on pods in these namespaces")
}

// Extender decides which pods get advice, and keeps the state for it.
type Extender struct {
	config   Config
	selector labels.Selector
	// client and mirror are nil if there is no cluster to watch.
	client *Client
	mirror *mirror
}

// NewExtender returns an extender that has contacted nothing.
func NewExtender(config Config, registry *clusters.Registry, log *slog.Logger) (_ *Extender, err error) {
	config.Cluster, config.Mode = cmp.Or(config.Cluster, "kubernetes"), cmp.Or(config.Mode, "advise")
	if config.Mode != "advise" && config.Mode != "shadow" {
		return nil, fmt.Errorf("--kube-mode %q is not advise or shadow", config.Mode)
	}
	e := &Extender{config: config}
	if e.selector, err = labels.Parse(config.Selector); err != nil {
		return nil, fmt.Errorf("--kube-selector: %w", err)
	}
	if !config.Given() {
		return e, nil
	}
	if e.client, err = config.Connect(); err != nil {
		return nil, err
	}
	watched, err := registry.Watch(config.Cluster)
	e.mirror = newMirror(watched, log)
	return e, err
}

// Run follows the cluster, if there is one, until ctx ends.
func (e *Extender) Run(ctx context.Context) {
	if e.mirror != nil {
		e.mirror.run(ctx, e.client)
	}
}

// Synced is false while a watched cluster has yet to be listed.
func (e *Extender) Synced() bool {
	return e.mirror == nil || e.mirror.nodes.Synced() && e.mirror.pods.Synced()
}

// Shadow reports whether advice is only recorded.
func (e *Extender) Shadow() bool { return e.config.Mode == "shadow" }

// Request returns a pod as a request on the cluster, or else why the extender abstains.
func (e *Extender) Request(pod *corev1.Pod) (_ *wire.Placement, why string) {
	switch {
	case !e.selector.Matches(labels.Set(pod.Labels)) || len(e.config.Namespaces) > 0 && !slices.Contains(e.config.Namespaces, pod.Namespace) || IsDaemon(pod):
		return nil, "not_selected"
	case !e.Synced():
		return nil, "not_synced"
	}
	p := Summarise(pod)
	names, task := p.Requests.Names, p.task()
	return &wire.Placement{Cluster: e.config.Cluster, State: &cluster.State{Resources: names}, Tasks: []*cluster.Task{task}}, ""
}
