package main

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/berth/berth/serve/advisor"
	"github.com/berth/berth/serve/kube"
	"github.com/berth/berth/serve/kube/apply"
	"github.com/berth/berth/serve/kube/drain"
	"github.com/berth/berth/serve/kube/prom"
	"github.com/berth/berth/serve/wire"
)

// moveFlags are the settings that berth plan and berth serve share, for moving pods.
type moveFlags struct {
	// run has all of them but for Prometheus.
	run        apply.Config
	prometheus prom.Source
}

func (m *moveFlags) bind(f *pflag.FlagSet, moveCostHours float64) {
	m.run.Request.Limits = advisor.DefaultLimits
	limits := &m.run.Request.Limits
	f.Float64Var(&limits.MoveCostHours, "move-cost-hours", moveCostHours,
		"what a move costs, in hours of an average host; above 0, only moves that are expected to pay are made")
	f.Float64Var(&limits.Headroom, "headroom", 0,
		"share of each resource that a move must leave unrequested on its target")
	f.StringSliceVar(&m.run.Options.Allow, "allow", nil,
		"kinds of pod that may move although they stay by default: "+strings.Join(drain.Allowances, ", "))
	f.BoolVar(&m.run.Surge, "surge", false,
		"move a Deployment's only pod by a rollout, so that the new pod is ready before the old one stops")
	f.DurationVar(&m.run.Timeout, "ready-timeout", apply.DefaultTimeout,
		"how long each evicted pod's replacement has to become ready, and a disruption budget to allow an eviction")
	requirePositive(f, "ready-timeout")
	bindPrometheus(f, &m.prometheus, "Prometheus whose measured use of pods plans are to heed (default: none)")
}

func bindPrometheus(f *pflag.FlagSet, source *prom.Source, usage string) {
	f.StringVar(&source.URL, "prometheus", "", "URL of the "+usage)
	f.StringVar(&source.TokenFile, "prometheus-token-file", "", "file that holds a bearer token for it")
	f.StringArrayVar(&source.Labels, "prometheus-labels", nil,
		"NAME=VALUE of a label that picks out this cluster, if it has the series of several; may be repeated")
}

func (m *moveFlags) checkUsed(f *pflag.FlagSet) error {
	return needs(f, m.prometheus.URL != "", "--prometheus", "prometheus-token-file", "prometheus-labels")
}

// prepare checks the settings, and completes run.
func (m *moveFlags) prepare() error {
	limits := &m.run.Request.Limits
	// Each of these is false for NaN.
	moveCostInRange := limits.MoveCostHours >= 0 && limits.MoveCostHours <= wire.MaxMoveCostHours
	headroomInRange := limits.Headroom >= 0 && limits.Headroom < 1
	switch {
	case !moveCostInRange:
		return fmt.Errorf("--move-cost-hours %g is not from 0 to %.0f", limits.MoveCostHours, wire.MaxMoveCostHours)
	case !headroomInRange:
		return errors.New("--headroom must be from 0 to below 1")
	case m.prometheus.URL != "":
		client, err := m.prometheus.Connect()
		if err != nil {
			return err
		}
		m.run.Measure = client.Use
	}
	return drain.CheckAllowances(m.run.Options.Allow)
}

// carryOut prints the plan for a live cluster and applies it. The log ends with what was really done.
func (p *planFlags) carryOut(cmd *cobra.Command, client *kube.Client) error {
	a, err := p.advisor(cmd)
	if err != nil {
		return err
	}
	config := p.moving.run
	config.Client = client
	config.Advisor = a
	config.Planned = func(snapshot drain.Snapshot, plan *advisor.PlanResult) error {
		return p.printForSnapshot(cmd, a, snapshot, plan)
	}
	done, err := config.Run(cmd.Context())
	if done.Plans > 0 {
		slog.Info("done", "plans", done.Plans, "evicted", done.Evicted, "landed_as_planned", done.Hits,
			"landed_elsewhere", done.Misses, "freed", done.Freed)
	}
	return err
}
