package main

import (
	"errors"
	"io"
	"os"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/berth/berth/internal/output"
	"github.com/berth/berth/serve/advisor"
	"github.com/berth/berth/serve/kube"
	"github.com/berth/berth/serve/kube/drain"
	"github.com/berth/berth/serve/kube/objects"
	"github.com/berth/berth/serve/wire"
)

// planFlags are the settings of berth plan.
type planFlags struct {
	offline
	target     kube.Target
	conversion converterFlags
	moving     moveFlags
	// request is part of moving. It has what the flags say, and no state.
	request        *advisor.PlanRequest
	summary, apply bool
}

func planCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan [FILE]",
		Short: `Plan which hosts to free, with no server ("-" is standard input)`,
		Long: "Plan which hosts to free, with no server. A terminal gets a summary, and a pipe or a file gets the\n" +
			"reply of POST /v1/plans.\n\n" +
			"FILE is a request, or the JSON or YAML of\n  " + drain.ListCommand + "\n" +
			"With --kubeconfig instead, the plan is for that cluster.\n" +
			"Planning changes nothing unless --apply is given.",
		Example: "  berth plan examples/consolidate.json\n" +
			"  berth plan --kubeconfig ~/.kube/config --max-moves 20 --apply",
		Args: cobra.MaximumNArgs(1),
	}
	p := new(planFlags)
	p.bind(cmd)
	cmd.RunE = p.run
	return cmd
}

func (p *planFlags) bind(cmd *cobra.Command) {
	const listBytes int64 = 2 << 30 // kubectl's lists are large
	p.request = &p.moving.run.Request
	f, limits := cmd.Flags(), &p.request.Limits
	p.offline.bind(cmd)
	p.decoder.Limits.BodyBytes = listBytes
	f.Lookup("max-body-bytes").DefValue = strconv.FormatInt(listBytes, 10)
	bindTarget(f, &p.target)
	p.conversion.bind(f)
	p.moving.bind(f, 0)
	f.StringVar(&p.request.Policy, "plan-policy", "",
		"model or baseline that plans (default: the request's, or consolidate, or pack if a move has a cost)")
	f.IntVar(&limits.MaxMoves, "max-moves", limits.MaxMoves, "the move budget")
	f.Float64Var(&limits.MinGainWatts, "min-gain-watts", 0, "the least that emptying a host must save")
	f.StringSliceVar(&p.request.Drain, "drain", nil, "hosts to empty whatever it saves")
	f.BoolVar(&p.summary, "summary", false, "print a summary, or with =false the JSON (default: true on a terminal)")
	f.BoolVar(&p.apply, "apply", false, "carry the plan out: cordon the nodes to be freed, and evict the pods to move")
}

func (p *planFlags) check(args []string) error {
	limits := &p.request.Limits
	switch {
	case len(args) == 1 && p.apply:
		return errors.New("--apply needs a live cluster and no FILE, since a file may be out of date")
	case len(args) == 1 && (p.moving.run.Surge || p.moving.prometheus.URL != ""):
		return errors.New("--surge and --prometheus need a live cluster and no FILE")
	case len(args) == 0 && !p.target.Given():
		return errors.New("give a FILE, or a cluster as --kubeconfig")
	case limits.MaxMoves >= 0 && limits.MinGainWatts >= 0:
		return p.moving.prepare()
	}
	return errors.New("--max-moves and --min-gain-watts must not be negative")
}

func (p *planFlags) run(cmd *cobra.Command, args []string) error {
	if err := p.check(args); err != nil {
		return err
	}
	if !cmd.Flags().Changed("summary") {
		p.summary = isTerminal(cmd.OutOrStdout())
	}
	converter, err := p.conversion.converter()
	if err != nil {
		return err
	}
	if len(args) == 0 {
		return p.planLive(cmd, converter)
	}
	body, err := p.read(cmd, args[0])
	if err != nil {
		return err
	}
	if !drain.IsList(body) {
		p.decoder.Prices = converter.Prices
		return p.planRequest(cmd, body)
	}
	snapshot, err := drain.Parse(body, converter)
	if err != nil {
		return err
	}
	return p.planSnapshot(cmd, snapshot)
}

// planLive prints the plan for the cluster that the flags name, and carries it out if asked to.
func (p *planFlags) planLive(cmd *cobra.Command, converter *objects.Converter) error {
	client, err := p.target.Connect(converter)
	if err != nil {
		return err
	}
	if p.apply {
		return p.carryOut(cmd, client)
	}
	run := &p.moving.run
	run.Client = client
	if err := run.Inform(cmd.Context(), &run.Options); err != nil {
		return err
	}
	snapshot, err := drain.Take(cmd.Context(), client)
	if err != nil {
		return err
	}
	return p.planSnapshot(cmd, snapshot)
}

// planSnapshot prints the plan for a Kubernetes cluster.
func (p *planFlags) planSnapshot(cmd *cobra.Command, snapshot drain.Snapshot) error {
	a, err := p.advisor(cmd)
	if err != nil {
		return err
	}
	result, err := snapshot.Plan(cmd.Context(), a, *p.request, &p.moving.run.Options)
	if err != nil {
		return err
	}
	return p.printForSnapshot(cmd, a, snapshot, result)
}

// planRequest prints the plan for a body of POST /v1/plans.
func (p *planFlags) planRequest(cmd *cobra.Command, body []byte) error {
	request, err := p.decoder.Plan(body)
	if err != nil {
		return err
	}
	if err := needsServer(request.Cluster); err != nil {
		return err
	}
	cmd.Flags().Visit(func(f *pflag.Flag) { p.override(&request.PlanRequest, f.Name) })
	a, err := p.advisor(cmd)
	if err != nil {
		return err
	}
	result, err := a.Plan(cmd.Context(), &request.PlanRequest)
	if err != nil {
		return err
	}
	if err := checkDrained(result, request.Drain); err != nil {
		return err
	}
	return p.print(cmd, &planSummary{PlanResult: result, host: "host", task: "task"})
}

// printForSnapshot prints the plan for a Kubernetes cluster, or returns an error if it fails to drain a node.
func (p *planFlags) printForSnapshot(
	cmd *cobra.Command, a *advisor.Advisor, snapshot drain.Snapshot, result *advisor.PlanResult,
) (err error) {
	if err := checkDrained(result, p.request.Drain); err != nil {
		return err
	}
	summary := &planSummary{PlanResult: result, host: "node", task: "pod"}
	if !p.summary {
		// The reply has these too, but whatever reads it may not show them.
		for _, doubt := range snapshot.Doubts() {
			cmd.PrintErrln("berth: warning:", doubt)
		}
	} else if !p.apply { // more plans would only let the snapshot grow old
		summary.gains, err = snapshot.Gains(cmd.Context(), a, *p.request, p.moving.run.Options, result)
		if err != nil {
			return err
		}
	}
	return p.print(cmd, summary)
}

func (p *planFlags) print(cmd *cobra.Command, summary *planSummary) error {
	if p.summary {
		return summary.write(cmd.OutOrStdout())
	}
	return output.JSON(cmd.OutOrStdout(), wire.PlanReply(summary.PlanResult))
}

// checkDrained returns an error, fit for a terminal, if a plan leaves on a host that it was asked to drain.
func checkDrained(result *advisor.PlanResult, hosts []string) error {
	if err := drain.Undrained(result, hosts); err != nil {
		return errors.New(escaped(err.Error()))
	}
	return nil
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// override gives a request the value of a flag that was set.
func (p *planFlags) override(request *advisor.PlanRequest, flag string) {
	switch flag {
	case "plan-policy":
		request.Policy = p.request.Policy
	case "max-moves":
		request.Limits.MaxMoves = p.request.Limits.MaxMoves
	case "move-cost-hours":
		request.Limits.MoveCostHours = p.request.Limits.MoveCostHours
	case "min-gain-watts":
		request.Limits.MinGainWatts = p.request.Limits.MinGainWatts
	case "headroom":
		request.Limits.Headroom = p.request.Limits.Headroom
	case "drain":
		request.Drain = p.request.Drain
	}
}
