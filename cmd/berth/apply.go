package main

import (
	"context"
	"log/slog"

	"github.com/spf13/pflag"

	"github.com/berth/berth/serve/kube/apply"
)

// applyFlags are the settings of berth plan --apply.
type applyFlags struct {
	wanted bool
	config apply.Config
}

func (a *applyFlags) bind(f *pflag.FlagSet) {
	f.BoolVar(&a.wanted, "apply", false, "carry the plan out: cordon the nodes to be freed, and evict the pods to move")
	f.DurationVar(&a.config.Timeout, "ready-timeout", apply.DefaultTimeout,
		"how long each evicted pod's replacement has to become ready, and a disruption budget to allow an eviction")
	requirePositive(f, "ready-timeout")
}

// run carries out plans, and ends the log with what was really done.
func (a *applyFlags) run(ctx context.Context) error {
	done, err := a.config.Run(ctx)
	if done.Plans > 0 {
		slog.Info("done", "plans", done.Plans, "evicted", done.Evicted, "landed_as_planned", done.Hits,
			"landed_elsewhere", done.Misses, "freed", done.Freed)
	}
	return err
}
