// Command berth trains, evaluates and serves placement policies.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/berth/berth/internal/config"
)

// interruptedStatus is the exit status that shells give to a command ended by Ctrl-C.
const interruptedStatus = 130

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if err := newRoot().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "berth:", escapedLines(err.Error()))
		if errors.Is(err, context.Canceled) {
			os.Exit(interruptedStatus)
		}
		os.Exit(1)
	}
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "berth",
		Short: "A placement advisor: train scheduling policies, compare them with heuristics, and serve them",
		Long: "A placement advisor: train scheduling policies, compare them with heuristics, and serve them.\n\n" +
			"Every flag is also a variable (--max-hosts is BERTH_MAX_HOSTS) and a key of the --config file.\n" +
			"Flags win over variables, and variables over the file.",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		root.Version = info.Main.Version
	}
	file := root.PersistentFlags().String("config", "", "YAML, JSON or TOML file of settings")
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		f := cmd.Flags()
		markTyped(f)
		err := config.FromEnvironment(f)
		if err == nil && *file != "" {
			err = config.FromFile(f, *file, func(key string) bool { return hasFlag(root, key) })
		}
		return cmp.Or(err, checkScenarioFlags(f))
	}
	root.SetHelpFunc(helpForOneScenario(root.HelpFunc()))
	root.AddCommand(serveCommand(), placeCommand(), planCommand(), capacityCommand())
	root.AddCommand(modelsCommand(), runtimeCommand(), trainCommand(), exportCommand(), dumpCommand(), envCommand())
	root.AddCommand(evalCommand(), suiteCommand(), sweepCommand(), reproduceCommand(), traceCommand())
	return root
}

// hasFlag reports whether a command, or any below it, has a flag.
func hasFlag(cmd *cobra.Command, name string) bool {
	has := func(sub *cobra.Command) bool { return hasFlag(sub, name) }
	return cmd.Flags().Lookup(name) != nil || slices.ContainsFunc(cmd.Commands(), has)
}

// require marks flags that have no default.
func require(cmd *cobra.Command, flags ...string) {
	for _, name := range flags {
		cobra.CheckErr(cmd.MarkFlagRequired(name))
	}
}
