package main

import (
	"github.com/spf13/cobra"

	"github.com/berth/berth/internal/output"
)

func planCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "plan FILE",
		Short:   `Print the reply of POST /v1/plans, with no server ("-" is standard input)`,
		Example: "  berth plan examples/consolidate.json",
		Args:    cobra.ExactArgs(1),
	}
	var o offline
	o.bind(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		body, err := o.read(cmd, args[0])
		if err != nil {
			return err
		}
		request, err := o.decoder.Plan(body)
		if err != nil {
			return err
		}
		a, err := o.advisor(cmd)
		if err != nil {
			return err
		}
		reply, err := a.Plan(cmd.Context(), request)
		if err != nil {
			return err
		}
		return output.JSON(cmd.OutOrStdout(), reply)
	}
	return cmd
}
