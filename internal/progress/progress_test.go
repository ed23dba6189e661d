package progress

import (
	"strings"
	"testing"

	"github.com/berth/berth/trainer/checkpoint"
)

func TestTheBarShowsTheBestCostAndTheTimeLeft(t *testing.T) {
	for want, c := range map[string]*checkpoint.Checkpoint{
		"best cost 1.5, 1m30s left": {Steps: 25, Seconds: 30, BestCost: 1.5}, // 75 more steps at 1.2s each
		"best cost 2, 0s left":      {Steps: 130, Seconds: 30, BestCost: 2},  // the last round may overshoot
	} {
		var out strings.Builder
		bar := New(&out, 100)
		bar.Update(c)
		bar.Close()
		if got := out.String(); !strings.Contains(got, want) || !strings.HasSuffix(got, "\n") {
			t.Errorf("drew %q, want %q and a new line", got, want)
		}
	}
}

func TestABarThatNeverMovedDrawsNothing(t *testing.T) {
	var out strings.Builder
	New(&out, 100).Close()
	if out.Len() > 0 {
		t.Errorf("drew %q", out.String())
	}
}
