package trainer

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Config is every hyperparameter. Start from DefaultConfig: most fields may not be zero.
type Config struct {
	// Algo lists the learners to run in turn, each with its share of the steps, as in "imitation:1,es:9".
	Algo string
	// Seed decides the first network and the training episodes.
	Seed uint64
	// Steps is how many decisions to train on. The round that reaches it is finished.
	Steps int64
	// Hidden is the widths of the hidden layers. Empty, or a single 0, means none.
	Hidden []int
	// Switch, if set, names a feature that is 0 or 1. Rows in which it is 1 have SwitchUnits of the first hidden layer
	// to themselves, and other rows have the rest.
	Switch      string
	SwitchUnits int
	// Teacher is the baseline that imitation copies. Empty means the scenario's fallback heuristic.
	Teacher string
	// Without names features to ignore, for an ablation.
	Without []string

	// Validation is the number of episodes on which the best network is chosen.
	Validation int
	// Checks is the number of validations in a run, besides one at the end of each learner.
	Checks int

	// Rate is the learning rate of the policy or the Q-function.
	Rate float64
	// RateDecay is the share of PPO's learning rates that is left at the end of its stage.
	RateDecay float64
	// ImitationRate is the first learning rate of imitation.
	ImitationRate float64
	// ESRate is the first learning rate of evolution strategies.
	ESRate float64
	// Decay is decoupled weight decay, as in AdamW. Zero means none.
	Decay float64
	// Discount is what a reward is multiplied by for each step that it lies ahead.
	Discount float64
	// Lambda is how far PPO's advantages rest on the rewards that followed (1) and not on the critic (0).
	Lambda float64
	// Temperature is what scores are divided by when actions are sampled.
	Temperature float64
	// Entropy is the weight of the entropy bonus. Zero means none.
	Entropy float64
	// EntropyDecay is the share of that weight that is left at the end of PPO's stage.
	EntropyDecay float64
	// MaxGradient is the greatest length of one of PPO's gradients. Zero means any.
	MaxGradient float64
	// Stakes is how far an episode counts in PPO by how much its plays differ (1), and not like any other (0).
	Stakes float64
	// Rivals is the most candidates, besides the one taken, that PPO keeps of a choice to learn from.
	Rivals int
	// Ranks is how many places PPO learns from where a policy orders waiting tasks.
	Ranks int
	// Vetoes has PPO learn the signs of a plan's scores, as planners read a negative one as a risk.
	Vetoes bool
	// Clip is PPO's clipping range. Zero means no clipping.
	Clip float64
	// Batch is the number of decisions in one update.
	Batch int
	// Epochs is the number of passes over each round's decisions.
	Epochs int
	// Episodes is the number of different episodes in a round.
	Episodes int
	// Siblings is the number of rollouts of each episode. Their mean return is the baseline.
	Siblings int
	// Pairs is the number of mirrored pairs in a round of evolution strategies.
	Pairs int
	// Sigma is the first standard deviation of evolution strategies' noise.
	Sigma float64
	// SigmaDecay is the share of Sigma that is left at the end.
	SigmaDecay float64

	// Regress has imitation copy the teacher's scores, and not only its choices.
	Regress bool
	// Tanh puts tanh, not ReLU, after the policy's first layer.
	Tanh bool
	// Shared is how many of their first layers A2C's actor and critic share.
	Shared int
	// Replay is how many transitions are kept for replay. Zero means only the last batch.
	Replay int
	// Every is the number of decisions between updates of A2C, DQN and DDPG. Zero means Batch.
	Every int
	// CriticRate is the learning rate of the critic.
	CriticRate float64
	// Tau is the share of the way that target networks move at each update.
	Tau float64
	// Epsilon is the share of the steps over which the chance of a random action falls to its least.
	Epsilon float64
}

// DefaultConfig returns the hyperparameters that hold where nothing else is given.
func DefaultConfig() Config {
	return Config{
		Algo:          "imitation:1,ppo:9,es:90",
		Seed:          1,
		Steps:         10_000_000,
		Hidden:        []int{16, 16},
		Validation:    64,
		Checks:        40,
		Rate:          0.0003,
		ImitationRate: 0.003,
		ESRate:        0.005,
		Discount:      0.99,
		Temperature:   0.1,
		Entropy:       0.001,
		RateDecay:     1,
		Lambda:        0.98,
		EntropyDecay:  1,
		MaxGradient:   1,
		Stakes:        1,
		Ranks:         1,
		Rivals:        7,
		Clip:          0.2,
		Batch:         1024,
		Epochs:        1,
		Episodes:      4,
		Siblings:      4,
		Pairs:         64,
		Sigma:         0.03,
		SigmaDecay:    1,
		CriticRate:    0.003,
		Tau:           0.01,
		Epsilon:       0.5,
	}
}

// HiddenWidths is Hidden, with a single 0 read as no layer.
func (c *Config) HiddenWidths() []int {
	if slices.Equal(c.Hidden, []int{0}) {
		return nil
	}
	return c.Hidden
}

// Uses reports whether Algo names a learner.
func (c *Config) Uses(learner string) bool {
	for part := range strings.SplitSeq(c.Algo, ",") {
		if name, _, _ := parseStage(part); name == learner {
			return true
		}
	}
	return false
}

// stage is one learner's part of a run.
type stage struct {
	learner string
	// from and to are the steps at which it starts and ends.
	from, to int64
}

// stages checks the config and splits the steps among its learners.
func (c *Config) stages() ([]stage, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	var stages []stage
	var ends []float64 // the sum of the shares up to each stage's end
	total := 0.0
	for part := range strings.SplitSeq(c.Algo, ",") {
		name, share, ok := parseStage(part)
		if !ok {
			known := strings.Join(Learners(), ", ")
			return nil, fmt.Errorf("--algo %q is not a learner, or learner:share, from %s", part, known)
		}
		total += share
		stages = append(stages, stage{learner: name})
		ends = append(ends, total)
	}
	for i := range stages {
		stages[i].to = int64(float64(c.Steps) * (ends[i] / total))
		if i > 0 {
			stages[i].from = stages[i-1].to
		}
	}
	return stages, nil
}

// parseStage reads "learner:share", or "learner" alone for a share of 1.
func parseStage(text string) (name string, share float64, ok bool) {
	name, shareText, hasShare := strings.Cut(strings.TrimSpace(text), ":")
	if learners[name] == nil {
		return "", 0, false
	}
	if !hasShare {
		return name, 1, true
	}
	share, err := strconv.ParseFloat(shareText, 64)
	return name, share, err == nil && share > 0 && share < maxShare
}
