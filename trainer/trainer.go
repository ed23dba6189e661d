// Package trainer learns policies in the simulator. Each learner is one file.
package trainer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
	"github.com/berth/berth/env/parallel"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/models/format"
	"github.com/berth/berth/trainer/checkpoint"
	"github.com/berth/berth/trainer/nn"
)

// Job is one training run.
type Job struct {
	Config
	Rules  *decide.Rules
	Schema *feature.Schema
	// Training is the episodes to learn from. Validation chooses the best network; if nil, it is
	// other seeds of Training.
	Training, Validation scenario.Source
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
	"ppo":        ppo,
	"a2c":        actorCritic,
	"reinforce":  reinforce,
	"dqn":        deepQ,
	"ddpg":       deterministicGradient,
	"q-learning": tabularQ,
	"es":         evolution,
}

// run is a Job in progress.
type run struct {
	*Job
	*checkpoint.Checkpoint
	validation []scenario.Episode
	// rng is seeded anew for each round, so that a resumed run draws what it would have drawn.
	rng workload.Rand
	// done is the share of the present stage that is behind.
	done  float64
	saved time.Time
}

// Evaluation uses seeds from 0 up. These keep training and validation away from them.
const (
	validationSeeds = 1 << 62
	trainingSeeds   = 1 << 63
)

// Train runs a job to its end and returns the last checkpoint. If ctx is cancelled, it saves what
// it has and returns the context's error.
func Train(ctx context.Context, job *Job) (*checkpoint.Checkpoint, error) {
	stages, err := job.stages()
	if err != nil {
		return nil, err
	}
	if job, err = job.blind(); err != nil {
		return nil, err
	}
	r := &run{Job: job, saved: time.Now()}
	source := job.Validation
	if source == nil {
		source = job.Training
	}
	r.validation, err = parallel.Map(ctx, job.Config.Validation, func(_ context.Context, i int) (scenario.Episode, error) {
		return source(validationSeeds + uint64(i))
	})
	if err != nil {
		return nil, err
	}
	release, err := r.open(ctx, stages)
	if err != nil {
		return nil, err
	}
	defer release()
	for err == nil && r.Stage < len(stages) {
		err = r.runStage(ctx, stages[r.Stage], r.Stage == len(stages)-1)
	}
	if err != nil && !errors.Is(err, ctx.Err()) {
		return nil, err // the network may be broken, so the last checkpoint stays
	}
	return r.Checkpoint, errors.Join(err, r.save())
}

// begin makes the first checkpoint.
func (r *run) begin(ctx context.Context) error {
	r.Checkpoint = &checkpoint.Checkpoint{Format: checkpoint.Format, Current: r.Start, Model: format.Metadata{
		Scenario: r.Rules.Scenario, Schema: r.Schema.Name, SchemaVersion: r.Schema.Version, Hosts: r.Schema.Hosts, Config: r.Settings, Seed: r.Seed}}
	if r.Current == nil {
		r.Current = r.firstNet()
	}
	if err := r.probe(ctx); err != nil {
		return err
	}
	return cmp.Or(r.validate(ctx, "start", checkpoint.Stats{}), r.save())
}

// firstNet scores one row at a time or, for a flat schema, all at once.
func (r *run) firstNet() nn.Net {
	rows := max(r.Schema.Rows, 1)
	net := r.newNet(rows*len(r.Schema.Columns), rows)
	if r.Schema.Table {
		return nn.Net{{In: net.In(), Out: rows, Params: make([]float32, (net.In()+1)*rows)}}
	}
	if r.Tanh && len(net) > 1 {
		net[0].Activation = nn.Tanh
	}
	return net
}

func (r *run) newNet(in, out int) nn.Net {
	return nn.New(workload.NewRand(r.Seed, uint64(in+out)).Rand, append(append([]int{in}, r.Hidden...), out)...)
}

func (r *run) runStage(ctx context.Context, st stage, last bool) error {
	learn, err := learners[st.learner](r)
	if err != nil {
		return err
	}
	every := max(r.Config.Steps/int64(r.Checks), 1)
	var recent []checkpoint.Stats
	for ended := false; !ended; {
		began, before := time.Now(), r.Steps
		r.rng = workload.NewRand(r.Seed, trainingSeeds+r.Rounds)
		r.done = min(float64(before-st.from)/float64(max(st.to-st.from, 1)), 1)
		result, err := learn(ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", st.learner, err)
		}
		r.Rounds++
		r.Steps += int64(max(result.decisions, 1))
		recent, ended = append(recent, result.Stats), r.Steps >= st.to
		if ended || r.Steps/every > before/every {
			if err := r.validate(ctx, st.learner, meanStats(recent)); err != nil {
				return err
			}
			recent = recent[:0]
		}
		if ended && last && !r.Schema.Flat() {
			if err := r.measureRange(ctx); err != nil {
				return err
			}
		}
		r.Seconds += time.Since(began).Seconds()
		if ended {
			if r.Stage++; !last {
				r.Current, r.Critic = r.Best.Clone(), nil
			}
		}
		if time.Since(r.saved) >= r.Interval {
			if err := r.save(); err != nil {
				return err
			}
		}
		if r.Progress != nil {
			r.Progress(r.Checkpoint)
		}
	}
	return nil
}

// validate adds a point to the curve, and keeps the network if it is the best so far.
func (r *run) validate(ctx context.Context, learner string, stats checkpoint.Stats) error {
	costs, err := parallel.Map(ctx, len(r.validation), func(ctx context.Context, i int) (float64, error) {
		result, err := r.validation[i].Play(ctx, Greedy(r.Schema, r.Current), scenario.Options{})
		if err != nil {
			return 0, err
		}
		return result.Cost, nil
	})
	if err != nil {
		return fmt.Errorf("validating: %w", err)
	}
	cost := mean(costs)
	if r.Best == nil || cost < r.BestCost {
		r.Best, r.BestCost = r.blinded(r.Current), cost
	}
	r.Curve = append(r.Curve, checkpoint.Point{Learner: learner, Steps: r.Steps, Seconds: r.Seconds, Validation: cost, Stats: stats})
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
