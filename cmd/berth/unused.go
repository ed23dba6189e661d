package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/berth/berth/internal/scenarios"
)

// A flag that is typed and would do nothing is an error. A variable or a key of the config file is not, since those
// may be meant for another command.

// typedMark is the annotation of a flag that was given on the command line.
const typedMark = "typed"

// markTyped must be called before variables and the config file set any flag.
func markTyped(f *pflag.FlagSet) {
	f.Visit(func(flag *pflag.Flag) { cobra.CheckErr(f.SetAnnotation(flag.Name, typedMark, nil)) })
}

func isTyped(f *pflag.FlagSet, name string) bool {
	flag := f.Lookup(name)
	if flag == nil {
		return false
	}
	_, typed := flag.Annotations[typedMark]
	return typed
}

// needs returns an error if any of some flags was typed, and what they need is not so.
func needs(f *pflag.FlagSet, given bool, what string, flags ...string) error {
	at := slices.IndexFunc(flags, func(name string) bool { return isTyped(f, name) })
	if given || at < 0 {
		return nil
	}
	return fmt.Errorf("--%s does nothing without %s", flags[at], what)
}

// chosenScenario is the value of --scenario, or "" for a command that has no such flag.
func chosenScenario(f *pflag.FlagSet) string {
	name, _ := f.GetString("scenario")
	return name
}

// checkScenarioFlags refuses a flag of another scenario than the one chosen.
func checkScenarioFlags(f *pflag.FlagSet) (err error) {
	chosen := chosenScenario(f)
	f.Visit(func(flag *pflag.Flag) {
		if owner := scenarios.Owner(flag); owner != "" && err == nil {
			err = needs(f, owner == chosen, "--scenario "+owner, flag.Name)
		}
	})
	return err
}

// helpForOneScenario returns a help function that leaves out the flags of the scenarios that were not chosen.
func helpForOneScenario(help func(*cobra.Command, []string)) func(*cobra.Command, []string) {
	return func(cmd *cobra.Command, args []string) {
		chosen := chosenScenario(cmd.Flags())
		var others []string
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if owner := scenarios.Owner(flag); owner != "" && owner != chosen {
				flag.Hidden = true
				others = append(others, owner)
			}
		})
		help(cmd, args)
		if others != nil {
			slices.Sort(others)
			_, _ = fmt.Fprintf(cmd.OutOrStdout(), "\nThese are the flags of the scenario %s. For those of %s, "+
				"add --scenario NAME.\n", chosen, strings.Join(slices.Compact(others), ", "))
		}
	}
}
