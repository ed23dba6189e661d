package training

import (
	"strings"

	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/internal/config"
	"github.com/berth/berth/internal/scenarios"
	"github.com/berth/berth/trainer"
)

// bindConfig binds the hyperparameters. What c holds now becomes each flag's default.
func bindConfig(f *config.Flags, c *trainer.Config) {
	f.StringVar(&c.Algo, "algo", c.Algo,
		"learners to run in turn, each with its share of the steps: "+strings.Join(trainer.Learners(), ", "))
	f.Uint64Var(&c.Seed, "seed", c.Seed, "seed of the network and of the training episodes")
	f.Int64Var(&c.Steps, "steps", c.Steps, "decisions to train on; the round that reaches it is finished")
	f.IntSliceVar(&c.Hidden, "hidden", c.Hidden, "widths of the hidden layers, or 0 for none")
	f.StringVar(&c.Switch, "switch", c.Switch, "a feature, 0 or 1, that switches between two parts of the first layer")
	f.IntVar(&c.SwitchUnits, "switch-units", c.SwitchUnits, "units of that layer for the rows in which it is 1")
	f.StringVar(&c.Teacher, "teacher", c.Teacher, "baseline to imitate (default: the scenario's fallback heuristic)")
	f.StringSliceVar(&c.Without, "without", c.Without, "features to ignore, for an ablation")
	f.BoolVar(&c.Regress, "imitate-scores", c.Regress,
		"imitate the teacher's scores and not only its choices, as plans need")
	f.IntVar(&c.Validation, "validation-episodes", c.Validation, "episodes on which the best network is chosen")
	f.IntVar(&c.Checks, "validations", c.Checks, "validations in a run, besides one at the end of each learner")
	f.Float64Var(&c.Rate, "rate", c.Rate, "learning rate of the policy or Q-function")
	f.Float64Var(&c.ImitationRate, "imitation-rate", c.ImitationRate, "learning rate of imitation")
	f.Float64Var(&c.ESRate, "es-rate", c.ESRate, "first learning rate of evolution strategies")
	f.Float64Var(&c.Decay, "weight-decay", c.Decay, "decoupled weight decay, as in AdamW")
	f.Float64Var(&c.Discount, "discount", c.Discount, "discount for each step")
	f.Float64Var(&c.Temperature, "temperature", c.Temperature, "what scores are divided by when actions are sampled")
	f.Float64Var(&c.Entropy, "entropy", c.Entropy, "weight of the entropy bonus")
	f.Float64Var(&c.Clip, "clip", c.Clip, "PPO's clipping range")
	f.Float64Var(&c.Lambda, "lambda", c.Lambda, "how far PPO trusts the rewards that followed (1) over its critic (0)")
	f.Float64Var(&c.RateDecay, "rate-decay", c.RateDecay, "share of PPO's learning rates left at the end")
	f.Float64Var(&c.EntropyDecay, "entropy-decay", c.EntropyDecay, "share of PPO's entropy bonus left at the end")
	f.Float64Var(&c.MaxGradient, "max-gradient", c.MaxGradient, "greatest length of PPO's gradients, or 0 for any")
	f.Float64Var(&c.Stakes, "stakes", c.Stakes, "how far PPO weighs an episode by how much its plays differ, 0 to 1")
	f.IntVar(&c.Rivals, "rivals", c.Rivals, "likeliest candidates that PPO compares with the one taken")
	f.IntVar(&c.Ranks, "ranks", c.Ranks, "first places that PPO learns from, where a policy orders waiting tasks")
	f.BoolVar(&c.Vetoes, "vetoes", c.Vetoes, "have PPO learn which steps of a plan to call risky, by a negative score")
	f.IntVar(&c.Batch, "batch", c.Batch, "decisions in one update")
	f.IntVar(&c.Epochs, "epochs", c.Epochs, "passes over each round's decisions")
	f.IntVar(&c.Episodes, "episodes", c.Episodes, "different episodes in a round")
	f.IntVar(&c.Siblings, "siblings", c.Siblings, "rollouts of each episode, whose mean return is the baseline")
	f.IntVar(&c.Pairs, "pairs", c.Pairs, "mirrored pairs in a round of evolution strategies")
	f.Float64Var(&c.Sigma, "sigma", c.Sigma, "deviation of evolution strategies' noise")
	f.Float64Var(&c.SigmaDecay, "sigma-decay", c.SigmaDecay, "share of that deviation left at the end")
	f.BoolVar(&c.Tanh, "tanh", c.Tanh, "use tanh, not ReLU, after the policy's first layer")
	f.IntVar(&c.Shared, "shared-layers", c.Shared, "first layers that A2C's actor and critic share")
	f.Float64Var(&c.CriticRate, "critic-rate", c.CriticRate, "learning rate of the critic")
	f.IntVar(&c.Replay, "replay", c.Replay, "transitions kept for replay (default: only the last batch)")
	f.IntVar(&c.Every, "update-every", c.Every, "decisions between updates of A2C, DQN and DDPG (default: the batch)")
	f.Float64Var(&c.Tau, "tau", c.Tau, "share of the way that target networks move at each update")
	f.Float64Var(&c.Epsilon, "epsilon-steps", c.Epsilon,
		"share of the steps over which exploration falls from 1 to 0.02")
}

// bind binds every setting, and sets it to its default.
func (s *Setup) bind() {
	f := s.Flags
	s.Job.Config = trainer.DefaultConfig()
	bindConfig(f, &s.Job.Config)
	s.scenarios.Bind(f)
	f.StringVar(&s.name, "scenario", "pack", "one of "+strings.Join(rules.Names(), ", "))
	f.BoolVar(&s.paper, "paper", false,
		"train the paper's flat network on its set-up and reward (default: only with the paper's own learners)")
	f.IntVar(&s.features, "features", 0, "version of the features for a new network (default: the latest)")
	f.StringVar(&s.from, "from", "", "model to fine-tune: an .onnx file, a shipped model, or scratch "+
		"(default: with --trace the shipped model, else scratch)")
	scenarios.BindInputOfAny(f, &s.Input)
}
