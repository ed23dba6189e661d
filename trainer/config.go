package trainer

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

// Config is every hyperparameter. Flags documents each, and gives its default.
type Config struct {
	Algo    string
	Seed    uint64
	Steps   int64
	Hidden  []int
	Teacher string
	Without []string

	Validation, Checks int

	Rate, ImitationRate, ESRate float64
	Decay                       float64
	Discount                    float64
	Temperature, Entropy, Clip  float64
	Batch, Epochs               int
	Episodes, Siblings, Pairs   int
	Sigma, SigmaDecay           float64

	Regress                  bool
	Tanh                     bool
	Shared, Replay, Every    int
	CriticRate, Tau, Epsilon float64
}

// Flags binds the hyperparameters and sets them to their defaults.
func (c *Config) Flags(f *pflag.FlagSet) {
	f.StringVar(&c.Algo, "algo", "imitation:1,ppo:9,es:90", "learners to run in turn, each with its share of the steps: "+strings.Join(Learners(), ", "))
	f.Uint64Var(&c.Seed, "seed", 1, "seed of the network and of the training episodes")
	f.Int64Var(&c.Steps, "steps", 10_000_000, "decisions to train on; the round that reaches it is finished")
	f.IntSliceVar(&c.Hidden, "hidden", []int{16, 16}, "widths of the hidden layers, or 0 for none")
	f.StringVar(&c.Teacher, "teacher", "", "baseline to imitate (default: the scenario's fallback heuristic)")
	f.StringSliceVar(&c.Without, "without", nil, "features to ignore, for an ablation")
	f.BoolVar(&c.Regress, "imitate-scores", false, "imitate the teacher's scores and not only its choices, as plans need")
	f.IntVar(&c.Validation, "validation-episodes", 64, "episodes on which the best network is chosen")
	f.IntVar(&c.Checks, "validations", 40, "validations in a run, besides one at the end of each learner")
	f.Float64Var(&c.Rate, "rate", 0.0003, "learning rate of the policy or Q-function")
	f.Float64Var(&c.ImitationRate, "imitation-rate", 0.003, "learning rate of imitation")
	f.Float64Var(&c.ESRate, "es-rate", 0.005, "first learning rate of evolution strategies")
	f.Float64Var(&c.Decay, "weight-decay", 0, "decoupled weight decay, as in AdamW")
	f.Float64Var(&c.Discount, "discount", 0.99, "discount for each step")
	f.Float64Var(&c.Temperature, "temperature", 0.1, "what scores are divided by when actions are sampled")
	f.Float64Var(&c.Entropy, "entropy", 0.001, "weight of the entropy bonus")
	f.Float64Var(&c.Clip, "clip", 0.2, "PPO's clipping range")
	f.IntVar(&c.Batch, "batch", 1024, "decisions in one update")
	f.IntVar(&c.Epochs, "epochs", 1, "passes over each round's decisions")
	f.IntVar(&c.Episodes, "episodes", 4, "different episodes in a round")
	f.IntVar(&c.Siblings, "siblings", 4, "rollouts of each episode, whose mean return is the baseline")
	f.IntVar(&c.Pairs, "pairs", 64, "mirrored pairs in a round of evolution strategies")
	f.Float64Var(&c.Sigma, "sigma", 0.03, "deviation of evolution strategies' noise")
	f.Float64Var(&c.SigmaDecay, "sigma-decay", 1, "share of that deviation left at the end")
	f.BoolVar(&c.Tanh, "tanh", false, "use tanh, not ReLU, after the policy's first layer")
	f.IntVar(&c.Shared, "shared-layers", 0, "first layers that A2C's actor and critic share")
	f.Float64Var(&c.CriticRate, "critic-rate", 0.003, "learning rate of the critic")
	f.IntVar(&c.Replay, "replay", 0, "transitions kept for replay (default: only the last batch)")
	f.IntVar(&c.Every, "update-every", 0, "decisions between updates of A2C, DQN and DDPG (default: the batch)")
	f.Float64Var(&c.Tau, "tau", 0.01, "share of the way that target networks move at each update")
	f.Float64Var(&c.Epsilon, "epsilon-steps", 0.5, "share of the steps over which exploration falls from 1 to 0.02")
}

// stage is one learner's part of a run.
type stage struct {
	learner string
	// from and to are the steps at which it starts and ends.
	from, to int64
}

// Learners lists the names that Algo may use.
func Learners() []string { return slices.Sorted(maps.Keys(learners)) }

// stages checks the config and splits the steps among its learners.
func (c *Config) stages() ([]stage, error) {
	for name, value := range map[string]float64{
		"steps": float64(c.Steps), "validation-episodes": float64(c.Validation), "validations": float64(c.Checks),
		"rate": c.Rate, "imitation-rate": c.ImitationRate, "es-rate": c.ESRate, "temperature": c.Temperature, "sigma": c.Sigma, "sigma-decay": c.SigmaDecay,
		"critic-rate": c.CriticRate, "tau": c.Tau, "epsilon-steps": c.Epsilon,
		"batch": float64(c.Batch), "epochs": float64(c.Epochs), "episodes": float64(c.Episodes), "pairs": float64(c.Pairs),
		"siblings": float64(c.Siblings),
	} {
		if !(value > 0) {
			return nil, fmt.Errorf("--%s must be above zero, not %v", name, value)
		}
	}
	if slices.Equal(c.Hidden, []int{0}) {
		c.Hidden = nil
	} else if slices.ContainsFunc(c.Hidden, func(width int) bool { return width < 1 || width > 4096 }) {
		return nil, fmt.Errorf("--hidden %v must be widths from 1 to 4096, or 0 for no hidden layer", c.Hidden)
	}
	var stages []stage
	var ends []float64
	total := 0.0
	for part := range strings.SplitSeq(c.Algo, ",") {
		name, text, weighted := strings.Cut(strings.TrimSpace(part), ":")
		share, err := strconv.ParseFloat(text, 64)
		if !weighted {
			share, err = 1, nil
		}
		if learners[name] == nil || err != nil || !(share > 0 && share < 1e9) {
			return nil, fmt.Errorf("--algo %q is not a learner, or learner:share, from %s", part, strings.Join(Learners(), ", "))
		}
		total += share
		stages, ends = append(stages, stage{learner: name}), append(ends, total)
	}
	for i := range stages {
		if stages[i].to = int64(float64(c.Steps) * (ends[i] / total)); i > 0 {
			stages[i].from = stages[i-1].to
		}
	}
	return stages, nil
}
