package main

import (
	"bufio"
	"bytes"
	"fmt"

	"github.com/spf13/cobra"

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
		Use:     "place FILE",
		Short:   `Print the reply of POST /v1/placements, with no server ("-" is standard input)`,
		Example: "  berth place examples/pack.json",
		Args:    cobra.ExactArgs(1),
	}
	var o offline
	o.bind(cmd)
	bindRunsFull(cmd.Flags(), &o.decoder.RunsFull)
	prices := bindPrices(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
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
		a, err := o.advisor(cmd)
		if err != nil {
			return err
		}
		result, err := a.Place(cmd.Context(), &request.PlaceRequest)
		if err != nil {
			return err
		}
		return output.JSON(cmd.OutOrStdout(), wire.PlacementReply(result))
	}
	return cmd
}
