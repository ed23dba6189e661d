package main

import (
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/kube"
	"github.com/berth/berth/serve/kube/objects"
)

func bindTarget(f *pflag.FlagSet, t *kube.Target) {
	f.StringVar(&t.Kubeconfig, "kubeconfig", "", "kubeconfig of the Kubernetes cluster to contact (default: none)")
	f.StringVar(&t.Context, "kube-context", "", "context in that file (default: its current one)")
	f.BoolVar(&t.InCluster, "in-cluster", false, "contact the Kubernetes cluster that Berth runs in")
}

func checkTarget(f *pflag.FlagSet, t *kube.Target) error {
	return needs(f, t.Kubeconfig != "", "--kubeconfig", "kube-context")
}

func bindExtender(f *pflag.FlagSet, c *kube.Config) {
	bindTarget(f, &c.Target)
	f.StringVar(&c.Cluster, "kube-cluster", kube.DefaultCluster, "name of the cluster that the extender uses")
	f.StringVar(&c.Mode, "kube-mode", kube.Advise, "advise, or shadow to abstain and only record the advice")
	f.StringVar(&c.Selector, "kube-selector", "", "advise only on pods whose labels match this selector")
	f.StringSliceVar(&c.Namespaces, "kube-namespaces", nil, "advise only on pods in these namespaces")
}

func bindAdmission(f *pflag.FlagSet, c *kube.AdmissionConfig) {
	f.StringVar(&c.Scheduler, "admit-to-scheduler", "",
		"scheduler that the webhook /v1/kubernetes/admit gives pods which name none (default: it changes nothing)")
	f.Var(&c.Lease, "scheduler-lease", "that scheduler's Lease; while it lapses, pods are left alone")
}

// converterFlags are the settings of every command that advises on Kubernetes' objects.
type converterFlags struct {
	floor  string
	prices *pricesFile
}

func (c *converterFlags) bind(f *pflag.FlagSet) {
	f.StringVar(&c.floor, "spread-floor", cluster.FloorNames[cluster.FloorZones],
		"how far apart the replicas of a Kubernetes service are kept: zones, hosts or off")
	c.prices = bindPrices(f)
}

func (c *converterFlags) converter() (*objects.Converter, error) {
	floor := slices.Index(cluster.FloorNames, c.floor)
	if floor < 0 {
		return nil, fmt.Errorf("--spread-floor %q is not one of %q", c.floor, cluster.FloorNames)
	}
	prices, err := c.prices.read()
	return &objects.Converter{Floor: cluster.Floor(floor), Prices: prices}, err
}
