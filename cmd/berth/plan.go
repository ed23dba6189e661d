package main

import (
	"errors"
	"log/slog"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/output"
	"github.com/berth/berth/serve/kube"
	"github.com/berth/berth/serve/kube/drain"
	"github.com/berth/berth/serve/wire"
)

// planFlags are the settings of berth plan.
type planFlags struct {
	offline
	target  kube.Target
	request wire.Plan
	allow   []string
	apply   bool
	applier drain.Applier
}

func planCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan [FILE]",
		Short: `Print the reply of POST /v1/plans, with no server ("-" is standard input)`,
		Long: "Print the reply of POST /v1/plans, with no server.\n\n" +
			"FILE is a request, or the output of kubectl get nodes,pods,pdb -A -o json. With --kubeconfig instead, the\n" +
			"plan is for that cluster. Planning changes nothing unless --apply is given.",
		Example: "  berth plan examples/consolidate.json\n  berth plan --kubeconfig ~/.kube/config --max-moves 20 --apply",
		Args:    cobra.MaximumNArgs(1),
	}
	f, p := cmd.Flags(), &planFlags{request: wire.Plan{Options: wire.DefaultPlan}}
	p.bind(cmd)
	p.decoder.Limits.BodyBytes, f.Lookup("max-body-bytes").DefValue = 2<<30, "2147483648" // kubectl's lists are large
	p.target.Flags(f)
	f.StringVar(&p.request.Policy, "plan-policy", "", "model or baseline that plans (default: the request's, or consolidate)")
	f.IntVar(&p.request.Options.MaxMoves, "max-moves", p.request.Options.MaxMoves, "the move budget")
	f.Float64Var(&p.request.Options.MinGainWatts, "min-gain-watts", 0, "the least that emptying a host must save")
	f.Float64Var(&p.request.Options.Headroom, "headroom", 0, "share of each resource that a move must leave unrequested on its target")
	f.StringSliceVar(&p.request.Drain, "drain", nil, "hosts to empty whatever it saves")
	f.StringSliceVar(&p.allow, "allow", nil, "kinds of pod that may move although they stay by default: "+strings.Join(drain.Allowances, ", "))
	f.BoolVar(&p.apply, "apply", false, "cordon the nodes to be freed, and evict their pods one at a time")
	f.DurationVar(&p.applier.Timeout, "ready-timeout", 5*time.Minute, "how long each evicted pod's replacement has to become ready")
	cmd.RunE = p.run
	return cmd
}

func (p *planFlags) run(cmd *cobra.Command, args []string) error {
	ctx, o := cmd.Context(), &p.request.Options
	switch {
	case len(args) == 1 && p.apply:
		return errors.New("--apply needs a live cluster and no FILE, since a file may be out of date")
	case len(args) == 0 && !p.target.Given():
		return errors.New("give a FILE, or a cluster as --kubeconfig")
	case o.MaxMoves < 0 || !(o.MinGainWatts >= 0 && o.Headroom >= 0 && o.Headroom < 1):
		return errors.New("--max-moves and --min-gain-watts must not be negative, and --headroom must be from 0 to below 1")
	}
	request, snapshot, err := p.input(cmd, args)
	if err != nil {
		return err
	}
	a, err := p.advisor(cmd)
	if err != nil {
		return err
	}
	var reply *api.PlanReply
	if snapshot != nil {
		reply, err = snapshot.Plan(ctx, a, request, p.allow)
	} else {
		reply, _, err = a.Plan(ctx, request)
	}
	if err != nil {
		return err
	}
	if err := output.JSON(cmd.OutOrStdout(), reply); err != nil || !p.apply {
		return err
	}
	p.applier.Log = slog.Default()
	return p.applier.Apply(ctx, snapshot, reply)
}

// input returns a whole request, or else a snapshot of Kubernetes and a request without a state.
func (p *planFlags) input(cmd *cobra.Command, args []string) (request *wire.Plan, snapshot *drain.Snapshot, err error) {
	if len(args) == 0 {
		if p.applier.Client, err = p.target.Connect(); err == nil {
			snapshot, err = drain.Take(cmd.Context(), p.applier.Client)
		}
		return &p.request, snapshot, err
	}
	body, err := p.read(cmd, args[0])
	if err != nil {
		return nil, nil, err
	} else if drain.IsList(body) {
		snapshot, err = drain.Parse(body)
		return &p.request, snapshot, err
	}
	if request, err = p.decoder.Plan(body); err != nil {
		return nil, nil, err
	}
	cmd.Flags().Visit(func(f *pflag.Flag) {
		switch f.Name {
		case "plan-policy":
			request.Policy = p.request.Policy
		case "max-moves":
			request.Options.MaxMoves = p.request.Options.MaxMoves
		case "min-gain-watts":
			request.Options.MinGainWatts = p.request.Options.MinGainWatts
		case "headroom":
			request.Options.Headroom = p.request.Options.Headroom
		case "drain":
			request.Drain = p.request.Drain
		}
	})
	return request, nil, needsServer(request.Cluster)
}
