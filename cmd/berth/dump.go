package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/berth/berth/internal/dump"
)

func dumpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "dump",
		Short:   "Print a policy's decisions and their features as CSV, to train a model elsewhere",
		Example: "  berth dump --policy best-fit --pack-hosts 20 > decisions.csv",
		Args:    cobra.NoArgs,
	}
	f := cmd.Flags()
	var load loadFlags
	load.bind(f)
	name := f.String("policy", "", "model, baseline or .onnx file that decides (default: the shipped model)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		s, finder, err := load.open(cmd.Context())
		if err != nil {
			return err
		}
		policy, err := finder.Find(cmd.Context(), load.name, cmp.Or(*name, load.name))
		if err != nil {
			return err
		}
		episodes, err := s.Load(load.input)
		if err != nil {
			return err
		}
		return dump.Write(cmd.Context(), cmd.OutOrStdout(), dump.Request{
			Rules:     s.Rules(),
			Source:    episodes.Source,
			Policy:    policy,
			FirstSeed: load.firstSeed,
			Seeds:     cmp.Or(load.seeds, 1),
		})
	}
	return cmd
}
