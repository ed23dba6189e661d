package main

import (
	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/env/mms"
	"github.com/berth/berth/internal/output"
)

func capacityCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "capacity",
		Short:   "Print the figures of an M/M/S queue, or the fewest servers that meet a mean wait",
		Example: "  berth capacity --arrival-rate 45 --service-rate 2 --max-wait 0.05",
		Args:    cobra.NoArgs,
	}
	f := cmd.Flags()
	var q mms.Question
	f.Float64Var(&q.ArrivalRate, "arrival-rate", 0, "tasks that arrive a second")
	f.Float64Var(&q.ServiceRate, "service-rate", 0, "tasks that one server finishes a second")
	f.IntVar(&q.Servers, "servers", 0, "servers to give the figures for")
	f.Float64Var(&q.MaxWaitSeconds, "max-wait", 0, "mean wait in seconds to find the fewest servers for")
	format := formatFlag(f)
	require(cmd, "arrival-rate", "service-rate")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		answer, err := mms.Solve(q)
		if err != nil {
			return err
		}
		return format.Write(cmd.OutOrStdout(), capacityResult(*answer))
	}
	return cmd
}

// capacityResult is written in JSON as the reply of POST /v1/capacity.
type capacityResult api.CapacityReply

func (r capacityResult) CSV() output.Table {
	return output.Table{
		Header: []string{
			"servers", "utilisation", "idle_probability", "wait_probability",
			"mean_wait_seconds", "mean_queue_length", "mean_response_seconds", "mean_in_system",
		},
		Rows: [][]any{{
			r.Servers, r.Utilisation, r.IdleProbability, r.WaitProbability,
			r.MeanWaitSeconds, r.MeanQueueLength, r.MeanResponseSeconds, r.MeanInSystem,
		}},
	}
}

func (r capacityResult) Tables() []output.Table {
	row, t := r.CSV(), output.Table{Header: []string{"figure", "value"}}
	for i, name := range row.Header {
		t.Rows = append(t.Rows, []any{name, row.Rows[0][i]})
	}
	return []output.Table{t}
}
