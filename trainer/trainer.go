// Package trainer learns policies in the simulator. Each learner is one file.
package trainer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/trainer/checkpoint"
	"github.com/berth/berth/trainer/nn"
)

// Job is one training run.
type Job struct {
	Config
	Rules  *rules.Set
	Schema *feature.Schema
	// Training is the episodes to learn from. Validation chooses the best network; if nil, it is
	// other seeds of Training.
	Training, Validation scenario.Source
	// Teachers returns a baseline by its name, as a function from an episode's seed to a policy. Imitation needs it.
	Teachers func(name string) (func(seed uint64) decide.Policy, error)
	// Start, if set, is the network to begin with.
	Start nn.Net
	// Settings is recorded in the model, and must match when a run is resumed.
	Settings map[string]string
	// Dir, if set, holds the checkpoint: the run resumes from it, and saves it every Interval.
	Dir      string
	Interval time.Duration
	// Progress, if set, is called after each round.
	Progress func(c *checkpoint.Checkpoint)
}

// A learner improves run.Current by one round: collect, compute targets, update, report.
type learner func(ctx context.Context) (round, error)

// round is what a learner did.
type round struct {
	decisions int
	checkpoint.Stats
}

// learners builds each learner at the start of its stage.
var learners = map[string]func(*run) (learner, error){
	"imitation":  imitation,
	"ppo":        proximalPolicy,
	"a2c":        actorCritic,
	"reinforce":  reinforce,
	"dqn":        deepQ,
	"ddpg":       deterministicGradient,
	"q-learning": tabularQ,
	"es":         evolution,
}

// Learners lists the names that Algo may use.
func Learners() []string { return slices.Sorted(maps.Keys(learners)) }

// run is a Job in progress.
type run struct {
	*Job
	*checkpoint.Checkpoint
	validation []scenario.Episode
	// rng is seeded anew for each round, so that a resumed run draws what it would have drawn.
	rng workload.Rand
	// done is the share of the present stage that is behind.
	done float64
	// saved is when the checkpoint was last written.
	saved time.Time
}

// Evaluation uses seeds from 0 up. These keep training and validation away from them.
const (
	validationSeeds = 1 << 62
	trainingSeeds   = 1 << 63
)

// learnerStream is the first random stream of an episode's seed that learners use. The episode itself
// draws from lower ones.
const learnerStream = 100

// Train runs a job to its end and returns the last checkpoint. If ctx is cancelled, it saves what
// it has and returns the context's error.
func Train(ctx context.Context, job *Job) (*checkpoint.Checkpoint, error) {
	r, stages, err := newRun(ctx, job)
	if err != nil {
		return nil, err
	}
	release, err := r.open(ctx, stages)
	if err != nil {
		return nil, err
	}
	defer release()
	for err == nil && r.Stage < len(stages) {
		isLast := r.Stage == len(stages)-1
		err = r.runStage(ctx, stages[r.Stage], isLast)
	}
	if err != nil && !errors.Is(err, ctx.Err()) {
		return nil, err // the network may be broken, so the last checkpoint stays
	}
	return r.Checkpoint, errors.Join(err, r.save())
}

// Untrained returns the checkpoint that a job would begin with.
func Untrained(ctx context.Context, job *Job) (*checkpoint.Checkpoint, error) {
	r, stages, err := newRun(ctx, job)
	if err != nil {
		return nil, err
	}
	err = r.begin(ctx, stages)
	return r.Checkpoint, err
}

func newRun(ctx context.Context, job *Job) (*run, []stage, error) {
	stages, err := job.stages()
	if err != nil {
		return nil, nil, err
	}
	job, err = job.ablated()
	if err != nil {
		return nil, nil, err
	}
	r := &run{Job: job, saved: time.Now()}
	r.validation, err = job.validationEpisodes(ctx)
	return r, stages, err
}

// runStage plays rounds of one learner until its steps are used.
func (r *run) runStage(ctx context.Context, st stage, isLast bool) error {
	learn, err := learners[st.learner](r)
	if err != nil {
		return err
	}
	checkEvery := max(r.Config.Steps/int64(r.Checks), 1)
	var recent []checkpoint.Stats // of the rounds since the last validation
	for {
		began := time.Now()
		stepsBefore := r.Steps
		stats, err := r.playRound(ctx, st, learn)
		if err != nil {
			return err
		}
		recent = append(recent, stats)
		ended := r.Steps >= st.to
		if ended || r.Steps/checkEvery > stepsBefore/checkEvery {
			if err := r.validate(ctx, st.learner, meanStats(recent)); err != nil {
				return err
			}
			recent = recent[:0]
		}
		if ended {
			if err := r.endStage(ctx, isLast); err != nil {
				return err
			}
		}
		r.Seconds += time.Since(began).Seconds()
		if err := r.report(); err != nil || ended {
			return err
		}
	}
}

// playRound has a learner play one round, and counts its steps.
func (r *run) playRound(ctx context.Context, st stage, learn learner) (checkpoint.Stats, error) {
	r.rng = workload.NewRand(r.Seed, trainingSeeds+r.Rounds)
	r.done = min(float64(r.Steps-st.from)/float64(max(st.to-st.from, 1)), 1)
	result, err := learn(ctx)
	if err != nil {
		return checkpoint.Stats{}, fmt.Errorf("%s: %w", st.learner, err)
	}
	r.Rounds++
	r.Steps += int64(max(result.decisions, 1)) // at least one, so that every stage ends
	return result.Stats, nil
}

// endStage hands the best network to the next learner or, after the last, completes the model's metadata.
func (r *run) endStage(ctx context.Context, isLast bool) error {
	if !isLast {
		r.Current = r.Best.Clone()
		r.Critic = nil
	} else if !r.Schema.Flat() {
		if err := r.measureRange(ctx); err != nil {
			return err
		}
	}
	r.Stage++
	return nil
}

// report saves the checkpoint if that is due, and calls Progress.
func (r *run) report() error {
	if time.Since(r.saved) >= r.Interval {
		if err := r.save(); err != nil {
			return err
		}
	}
	if r.Progress != nil {
		r.Progress(r.Checkpoint)
	}
	return nil
}

func meanStats(all []checkpoint.Stats) (m checkpoint.Stats) {
	n := float64(len(all))
	for _, s := range all {
		m.Cost += s.Cost / n
		m.Loss += s.Loss / n
		m.ValueLoss += s.ValueLoss / n
		m.Entropy += s.Entropy / n
		m.ExplainedVariance += s.ExplainedVariance / n
	}
	return m
}
