package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/internal/scenarios"
	"github.com/berth/berth/internal/stepper"
)

// envFlags are the settings of berth env.
type envFlags struct {
	scenarios   scenarios.Scenarios
	name        string
	input       scenario.Input
	paper, wide bool
}

func envCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "env",
		Short:   "Give a scenario's episodes to an outside learner, as reset and step over standard input and output",
		Example: `  printf '{"reset":1}\n{"action":0}\n' | berth env --scenario dispatch`,
		Args:    cobra.NoArgs,
	}
	e, f := &envFlags{scenarios: scenarios.New()}, cmd.Flags()
	f.StringVar(&e.name, "scenario", "pack", "one of "+strings.Join(rules.Names(), ", "))
	f.BoolVar(&e.paper, "paper", false, "give the paper's state, reward and set-up, and not Berth's")
	f.BoolVar(&e.wide, "wide", false, "give the wide range of episodes that the shipped model learns from "+
		"(default: those that berth eval plays)")
	e.scenarios.Bind(f)
	scenarios.BindInputOfAny(f, &e.input)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		environment, err := e.environment()
		if err != nil {
			return err
		}
		return environment.Serve(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout())
	}
	return cmd
}

func (e *envFlags) environment() (env stepper.Environment, err error) {
	s, err := e.scenarios.Find(e.name)
	if err != nil {
		return env, err
	}
	env = stepper.Environment{Scenario: e.name, Schema: s.Rules().Schema(), Source: s.Training()}
	paper, hasPaper := s.(scenario.Paper)
	switch {
	case e.wide && (e.paper || e.input != scenario.Input{}):
		return env, errors.New("--wide draws all of an episode itself, so it takes neither --paper nor a load")
	case e.wide:
		return env, nil
	case e.paper && !hasPaper:
		return env, fmt.Errorf("the scenario %s has no paper", e.name)
	case e.paper:
		var hosts int
		env.Source, hosts, err = paper.PaperTraining(e.input)
		env.Schema = s.Rules().Paper(hosts)
		return env, err
	}
	load, err := s.Load(e.input)
	if err != nil {
		return env, err
	}
	env.Source = load.Source
	return env, nil
}
