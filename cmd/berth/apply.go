package main

import (
	"log/slog"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/berth/berth/serve/advisor"
	"github.com/berth/berth/serve/kube"
	"github.com/berth/berth/serve/kube/apply"
	"github.com/berth/berth/serve/kube/drain"
)

// applyFlags are the settings of berth plan --apply.
type applyFlags struct {
	wanted  bool
	timeout time.Duration
}

func (a *applyFlags) bind(f *pflag.FlagSet) {
	f.BoolVar(&a.wanted, "apply", false, "carry the plan out: cordon the nodes to be freed, and evict the pods to move")
	f.DurationVar(&a.timeout, "ready-timeout", apply.DefaultTimeout,
		"how long each evicted pod's replacement has to become ready, and a disruption budget to allow an eviction")
	requirePositive(f, "ready-timeout")
}

// carryOut prints the plan for a live cluster and applies it. The log ends with what was really done.
func (p *planFlags) carryOut(cmd *cobra.Command, client *kube.Client) error {
	a, err := p.advisor(cmd)
	if err != nil {
		return err
	}
	config := apply.Config{
		Client:  client,
		Advisor: a,
		Request: p.request,
		Allow:   p.allow,
		Timeout: p.apply.timeout,
		Planned: func(snapshot drain.Snapshot, plan *advisor.PlanResult) error {
			return p.printForSnapshot(cmd, a, snapshot, plan)
		},
	}
	done, err := config.Run(cmd.Context())
	if done.Plans > 0 {
		slog.Info("done", "plans", done.Plans, "evicted", done.Evicted, "landed_as_planned", done.Hits,
			"landed_elsewhere", done.Misses, "freed", done.Freed)
	}
	return err
}
