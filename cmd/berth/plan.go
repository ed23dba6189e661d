package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/output"
	"github.com/berth/berth/internal/rvtools"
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
	vcpusPerCore   float64
}

func planCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan [FILE]",
		Short: `Plan which hosts to free, with no server ("-" is standard input)`,
		Long: "Plan which hosts to free, with no server. A terminal gets a summary, and a pipe or a file gets the\n" +
			"reply of POST /v1/plans.\n\n" +
			"FILE is a request, an RVTools inventory (its workbook, or the folder of its CSV files),\n" +
			"or the JSON or YAML of\n  " + drain.ListCommand + "\n" +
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
	f.Float64Var(&p.vcpusPerCore, "vcpus-per-core", 0,
		"RVTools: vCPUs that a host takes for each core (default: the most that a host of its cluster has now)")
	requirePositive(f, "vcpus-per-core")
	f.BoolVar(&p.summary, "summary", false, summaryUsage)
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

func (p *planFlags) checkUsed(f *pflag.FlagSet, args []string) error {
	return cmp.Or(
		checkTarget(f, &p.target),
		p.moving.checkUsed(f),
		needs(f, len(args) == 0, "FILE being left out", "kubeconfig", "in-cluster"),
		needs(f, p.apply, "--apply", "ready-timeout"),
		needs(f, len(args) == 1 && rvtools.Is(args[0]), "an RVTools inventory", "vcpus-per-core"),
	)
}

func (p *planFlags) run(cmd *cobra.Command, args []string) error {
	if err := cmp.Or(p.check(args), p.checkUsed(cmd.Flags(), args)); err != nil {
		return err
	}
	settleSummary(cmd, &p.summary)
	converter, err := p.conversion.converter()
	if err != nil {
		return err
	}
	if len(args) == 0 {
		return p.planLive(cmd, converter)
	}
	p.decoder.Prices = converter.Prices
	if rvtools.Is(args[0]) {
		return p.planInventory(cmd, args[0])
	}
	body, err := p.read(cmd, args[0])
	if err != nil {
		return err
	}
	if !drain.IsList(body) {
		return p.planRequest(cmd, body, &planSummary{host: "host", task: "task"})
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

// planInventory prints the plan for what RVTools exported.
func (p *planFlags) planInventory(cmd *cobra.Command, path string) error {
	hosts, assumed, err := rvtools.Read(path, p.vcpusPerCore)
	if err != nil {
		return err
	}
	body, err := json.Marshal(api.PlanRequest{Hosts: hosts})
	if err != nil {
		return err
	}
	return p.planRequest(cmd, body, &planSummary{host: "host", task: "VM"}, assumed...)
}

// planRequest prints the plan for a body of POST /v1/plans, in the words of a summary that is otherwise empty.
func (p *planFlags) planRequest(cmd *cobra.Command, body []byte, summary *planSummary, warnings ...string) error {
	request, err := p.decoder.Plan(body)
	unused := needs(cmd.Flags(), false, "a Kubernetes cluster", "allow", "spread-floor")
	if err := cmp.Or(err, unused); err != nil {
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
	result.Warnings = append(result.Warnings, warnings...)
	summary.PlanResult = result
	return p.print(cmd, summary)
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

const summaryUsage = "print a summary, or with =false the JSON (default: true on a terminal)"

// settleSummary gives --summary its default, unless it has been set.
func settleSummary(cmd *cobra.Command, summary *bool) {
	if !cmd.Flags().Changed("summary") {
		*summary = isTerminal(cmd.OutOrStdout())
	}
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
