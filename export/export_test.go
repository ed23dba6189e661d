package export_test

import (
	"cmp"
	"context"
	"math"
	"strings"
	"testing"

	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/export"
	"github.com/berth/berth/internal/training"
	"github.com/berth/berth/models"
	"github.com/berth/berth/models/ort"
	"github.com/berth/berth/trainer"
)

// twin plays by one policy and compares every score with another's.
type twin struct {
	decide.Policy
	other decide.Policy
	worst *float64
	rows  *int
}

func (p twin) Unwrap() decide.Policy { return p.Policy }

func (p twin) Score(ctx context.Context, d *decide.Decision, scores []float32) error {
	other := make([]float32, len(scores))
	if err := p.other.Score(ctx, d, other); err != nil {
		return err
	}
	err := p.Policy.Score(ctx, d, scores)
	for i := range scores {
		size := max(1, math.Abs(float64(other[i]))) // rounding grows with a score
		*p.worst = max(*p.worst, math.Abs(float64(scores[i]-other[i]))/size)
		*p.rows++
	}
	return err
}

func TestONNXScoresEqualTheTrainers(t *testing.T) {
	for _, name := range []string{
		"pack --algo imitation --steps 100000",
		"consolidate --algo imitation",
		"colocate --algo imitation",
		"dispatch --algo imitation",
		"queue --algo imitation",
		"consolidate --algo a2c --steps 100",
		"colocate --algo a2c",
		"colocate --algo reinforce",
		"dispatch --algo ddpg",
		"dispatch --algo dqn",
		"queue --algo q-learning",
	} {
		setup := training.New()
		job := &setup.Job
		args := strings.Fields("--steps 1000 --validation-episodes 2 --validations 1 --scenario " + name)
		if err := cmp.Or(setup.Flags.Parse(args), setup.Prepare()); err != nil {
			t.Fatal(err)
		}
		c, err := trainer.Train(t.Context(), job)
		if err != nil {
			t.Fatal(err)
		}
		file, err := export.ONNX(c)
		if err != nil {
			t.Fatal(err)
		}
		model, err := models.Load(t.Context(), ort.Library{}, name, file)
		if err != nil {
			t.Fatal(err)
		}
		policy := twin{model, trainer.Greedy(job.Schema, c.Best), new(float64), new(int)}
		for seed := uint64(1); err == nil && *policy.rows < 500 && seed < 10; seed++ {
			episode, _ := job.Training(seed)
			_, err = episode.Play(t.Context(), policy, scenario.Options{})
		}
		if err != nil || *policy.worst > 1e-5 || *policy.rows < 500 {
			t.Errorf("%s: %d scores differ by up to %g; %v", name, *policy.rows, *policy.worst, err)
		}
	}
}
