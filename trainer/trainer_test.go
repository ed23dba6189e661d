package trainer

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/berth/berth/trainer/checkpoint"
	"github.com/berth/berth/trainer/nn"
)

// toySettings is what each learner needs to solve the toy.
var toySettings = map[string]func(*Config){
	"ppo": func(c *Config) {
		c.Steps = 30000
		c.Rate = 0.003
		c.Batch = 256
	},
	"reinforce": func(c *Config) {
		c.Steps = 60000
		c.Rate = 0.003
		c.Siblings = 1
		c.Episodes = 4
		c.Temperature = 0.5
		c.Entropy = 0.05
	},
	"a2c": func(c *Config) {
		c.Steps = 40000
		c.Rate = 0.003
		c.Batch = 32
		c.Temperature = 1
		c.Entropy = 0.05
	},
	"dqn": func(c *Config) {
		c.Steps = 10000
		c.Rate = 0.003
		c.Batch = 32
		c.Replay = 1000
		c.Every = 4
		c.Tau = 0.05
	},
	"ddpg": func(c *Config) {
		c.Steps = 12000
		c.Rate = 0.0003
		c.Batch = 32
		c.Replay = 1000
		c.Every = 4
		c.Tau = 0.05
		c.Entropy = 0.6
		c.Hidden = []int{32, 32}
	},
	"q-learning": func(c *Config) {
		c.Steps = 20000
		c.Rate = 0.03
		c.Batch = 1
	},
	"es": func(c *Config) {
		c.Steps = 100000
		c.Pairs = 16
		c.Sigma = 0.1
		c.ESRate = 0.03
	},
}

func TestLearnersFindTheKnownOptimum(t *testing.T) {
	for algo, tune := range toySettings {
		for _, seed := range []uint64{1, 2, 3} {
			t.Run(fmt.Sprint(algo, " with seed ", seed), func(t *testing.T) {
				t.Parallel()
				job := toyJob(algo, tune)
				job.Seed = seed
				c, err := Train(t.Context(), job)
				if err != nil {
					t.Fatal(err)
				}
				first, last := c.Curve[0].Validation, c.Curve[len(c.Curve)-1].Validation
				want := optimum(t, job)
				if last > want+1e-9 {
					t.Errorf("the cost went from %v to %v, and the optimum is %v", first, last, want)
				}
			})
		}
	}
}

func TestImitationCopiesItsTeacher(t *testing.T) {
	// First-fit always takes door 0, which is wrong two times in three and springs the trap.
	job := toyJob("imitation", func(c *Config) {
		c.Teacher = "first-fit"
		c.Steps = 10000
		c.Batch = 64
	})
	c, err := Train(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	last := c.Curve[len(c.Curve)-1]
	if want := 2.0/3 + 4.5; last.Validation < want-0.05 || last.Validation > want+0.05 || last.Loss > 0.01 {
		t.Errorf("cost %v and loss %v, want about %v and 0", last.Validation, last.Loss, want)
	}
}

func TestAnInterruptedRunResumes(t *testing.T) {
	job := toyJob("imitation:1,es:9", func(c *Config) {
		c.Steps = 50000
		c.Pairs = 16
	})
	job.Dir = t.TempDir()
	job.Settings = map[string]string{"seed": "1"}
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var reached int64
	job.Progress = func(c *checkpoint.Checkpoint) {
		reached = c.Steps
		if reached > 20000 {
			interrupt()
		}
	}
	if _, err := Train(ctx, job); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	job.Progress = func(c *checkpoint.Checkpoint) {
		if c.Steps <= reached {
			t.Errorf("went back to step %d from %d", c.Steps, reached)
		}
	}
	if c, err := Train(t.Context(), job); err != nil || c.Steps < 50000 {
		t.Fatalf("got %+v, %v", c, err)
	}
	job.Settings["seed"] = "2"
	if _, err := Train(t.Context(), job); err == nil || !strings.Contains(err.Error(), `seed is "1", not "2"`) {
		t.Errorf("another run in the same folder gave %v", err)
	}
}

// The first release's critic took the action beside the state, and gave one value.
func TestAStoredDDPGRunWithAnotherCriticGoesOn(t *testing.T) {
	job := toyJob("ddpg", toySettings["ddpg"])
	job.Dir = t.TempDir()
	job.Steps = 200
	stored, err := Train(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	stored.Critic = nn.New(rand.New(rand.NewPCG(1, 1)), stored.Current.In()+stored.Current.Out(), 8, 1)
	if err := stored.Save(job.Dir); err != nil {
		t.Fatal(err)
	}
	job.Steps = 400
	resumed, err := Train(t.Context(), job)
	if err != nil || resumed.Steps < 400 || resumed.BestCost > stored.BestCost {
		t.Errorf("got %+v, %v", resumed, err)
	}
}

func TestTheUntrainedNetworkIsTheOneThatTrainingStartsFrom(t *testing.T) {
	job := toyJob("dqn", toySettings["dqn"])
	job.Steps = 200
	untrained, err := Untrained(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	trained, err := Train(t.Context(), job)
	if err != nil || untrained.Steps != 0 || untrained.BestCost != trained.Curve[0].Validation {
		t.Errorf("untrained it costs %v, and the curve is %v: %v", untrained.BestCost, trained.Curve, err)
	}
}
