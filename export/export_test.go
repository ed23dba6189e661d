package export

import (
	"context"
	"math"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/scenario/all"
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

func (p twin) Score(ctx context.Context, d *decide.Decision, scores []float32) error {
	other := make([]float32, len(scores))
	if err := p.other.Score(ctx, d, other); err != nil {
		return err
	}
	err := p.Policy.Score(ctx, d, scores)
	for i := range scores {
		*p.worst = max(*p.worst, math.Abs(float64(scores[i]-other[i])))
		*p.rows++
	}
	return err
}

func TestONNXScoresEqualTheTrainers(t *testing.T) {
	for name, s := range all.New() {
		job := &trainer.Job{Rules: s.Rules(), Schema: s.Rules().Schema, Training: s.Training()}
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		job.Flags(flags)
		if err := flags.Parse(strings.Fields("--algo imitation --steps 100000 --validation-episodes 2 --validations 1")); err != nil {
			t.Fatal(err)
		}
		c, err := trainer.Train(t.Context(), job)
		if err != nil {
			t.Fatal(err)
		}
		file, err := ONNX(c)
		if err != nil {
			t.Fatal(err)
		}
		model, err := models.Load(t.Context(), ort.Library{}, name, file)
		if err != nil {
			t.Fatal(err)
		}
		policy := twin{model, trainer.Greedy(job.Schema, c.Best), new(float64), new(int)}
		episode, _ := job.Training(1)
		if _, err := episode.Play(t.Context(), policy, scenario.Options{}); err != nil || *policy.worst > 1e-5 || *policy.rows < 500 {
			t.Errorf("%s: %d scores differ by up to %g; %v", name, *policy.rows, *policy.worst, err)
		}
	}
}
