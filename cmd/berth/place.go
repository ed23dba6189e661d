package main

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/workload/table"
	"github.com/berth/berth/internal/output"
	"github.com/berth/berth/serve/advisor"
	"github.com/berth/berth/serve/metrics"
	"github.com/berth/berth/serve/wire"
)

// offline is the settings of a command that answers a request with no server.
type offline struct {
	modelFlags
	decoder wire.Decoder
}

func (o *offline) bind(cmd *cobra.Command) {
	o.modelFlags.bind(cmd.Flags())
	bindLimits(cmd.Flags(), &o.decoder.Limits)
}

// read returns the text of a file, or of standard input for "-".
func (o *offline) read(cmd *cobra.Command, path string) ([]byte, error) {
	var body bytes.Buffer
	read := func(text *bufio.Reader) error { return o.decoder.Limits.Read(&body, text) }
	if err := o.decoder.Limits.Check(); err != nil {
		return nil, err
	}
	if path != "-" {
		err := table.WithFile(path, read)
		return body.Bytes(), err
	}
	text, err := table.Text(cmd.InOrStdin())
	if err == nil {
		err = read(text)
	}
	return body.Bytes(), err
}

func (o *offline) advisor(cmd *cobra.Command) (*advisor.Advisor, error) {
	catalog, err := o.catalog(cmd.Context())
	if err != nil {
		return nil, err
	}
	return advisor.New(catalog, metrics.New()), nil
}

func needsServer(cluster string) error {
	if cluster != "" {
		return fmt.Errorf("cluster: %q is kept by a server; send the request there, or give hosts", cluster)
	}
	return nil
}

func placeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "place FILE",
		Short: `Place tasks, with no server ("-" is standard input)`,
		Long: "Place tasks, with no server. A terminal gets each choice with its reasons, and a pipe or a file\n" +
			"gets the reply of POST /v1/placements.",
		Example: "  berth place examples/pack.json",
		Args:    cobra.ExactArgs(1),
	}
	var o offline
	o.bind(cmd)
	bindRunsFull(cmd.Flags(), &o.decoder.RunsFull)
	prices := bindPrices(cmd.Flags())
	summary := cmd.Flags().Bool("summary", false, summaryUsage)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		settleSummary(cmd, summary)
		o.decoder.Prices, err = prices.read()
		if err != nil {
			return err
		}
		body, err := o.read(cmd, args[0])
		if err != nil {
			return err
		}
		request, err := o.decoder.Placement(body)
		if err == nil {
			err = needsServer(request.Cluster)
		}
		if err != nil {
			return err
		}
		return o.place(cmd, &request.PlaceRequest, *summary)
	}
	return cmd
}

func (o *offline) place(cmd *cobra.Command, request *advisor.PlaceRequest, summary bool) error {
	a, err := o.advisor(cmd)
	if err != nil {
		return err
	}
	request.Explain = request.Explain || summary
	result, err := a.Place(cmd.Context(), request)
	if err != nil {
		return err
	}
	if !summary {
		return output.JSON(cmd.OutOrStdout(), wire.PlacementReply(result))
	}
	_, err = fmt.Fprint(cmd.OutOrStdout(), placeSummary(result))
	return err
}

// placeSummary is the placements as a person reads them on a terminal.
func placeSummary(result *advisor.PlaceResult) string {
	var text strings.Builder
	line := func(format string, values ...any) { text.WriteString(escaped(fmt.Sprintf(format, values...)) + "\n") }
	for _, p := range result.Placements {
		e := p.Explanation
		if p.Status != decide.Placed {
			line("%s gets no host: %s.", p.Task, p.Reason)
			continue
		}
		line("%s goes to %s.", p.Task, p.Host)
		line("  %s", e.Why)
		if len(e.Alternatives) > 1 {
			line("  Of the other hosts: %s.", advisor.Counted(e.Others))
		}
		if e.HeuristicHost != p.Host {
			line("  %s would have chosen %s.", e.Heuristic, cmp.Or(e.HeuristicHost, "no host"))
		}
	}
	if result.Decider.Fallback != "" {
		line("Warning: %s decided in place of the policy: %s", result.Decider.Name, result.Decider.Fallback)
	}
	line("")
	line("Decided by %s. --summary=false prints the whole reply as JSON.", result.Decider.Name)
	return text.String()
}
