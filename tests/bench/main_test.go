package main

import (
	"regexp"
	"testing"

	"github.com/berth/berth/tests/harness"
)

// drawn returns the body that each of two rows is given, by name.
func drawn(seed uint64, only string) map[string]string {
	b := &bench{seed: seed, only: regexp.MustCompile(only)}
	bodies := map[string]string{}
	for _, name := range []string{"first", "second"} {
		b.rows(name, []int{10}, func(in inputs, n int) harness.Timing {
			bodies[name] = in.onePlacement(n)
			return harness.Timing{}
		})
	}
	return bodies
}

func TestASeedFixesARowsInputsWhateverElseRuns(t *testing.T) {
	both := drawn(1, "")
	if alone := drawn(1, "second"); len(alone) != 1 || alone["second"] != both["second"] {
		t.Errorf("alone it drew %v, and after another row %s", alone, both["second"])
	}
	if both["first"] == both["second"] || drawn(2, "")["second"] == both["second"] {
		t.Error("another row, or another seed, drew the same inputs")
	}
}
