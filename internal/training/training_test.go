package training

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/models"
)

func prepare(t *testing.T, line string) (*Setup, error) {
	t.Helper()
	s := New()
	if err := s.Flags.Parse(strings.Fields(line)); err != nil {
		t.Fatal(err)
	}
	return s, s.Prepare()
}

func TestAFlagBeatsTheRecipeWhichBeatsTheDefault(t *testing.T) {
	s, err := prepare(t, "--scenario dispatch --algo dqn --batch 7")
	if err != nil {
		t.Fatal(err)
	}
	// The recipe, dispatch.dqn.yaml, has batch 32, replay 1000 and paper, and does not name clip.
	if job := s.Job; job.Batch != 7 || job.Replay != 1000 || job.Clip != 0.2 || !job.Schema.Flat() {
		t.Errorf("got %+v", job.Config)
	}
}

func TestTheModelRecordsNoFoldersAndNoOtherScenario(t *testing.T) {
	file, _ := models.Shipped("pack")
	path := filepath.Join(t.TempDir(), "mine.onnx")
	if err := os.WriteFile(path, file, 0o644); err != nil {
		t.Fatal(err)
	}
	s, err := prepare(t, "--hidden 3,4 --from "+path)
	if err != nil {
		t.Fatal(err)
	}
	settings := s.Job.Settings
	if settings["from"] != "mine.onnx" || settings["hidden"] != "3,4" || settings["pack-hosts"] == "" {
		t.Errorf("recorded %v", settings)
	}
	if _, recorded := settings["queue-tasks"]; recorded {
		t.Error("a setting of another scenario was recorded")
	}
	if s.Job.Start == nil || !bytes.Equal(s.Start, file) {
		t.Error("the run does not start from the file")
	}
}

func TestPrepareRefusesSettingsThatDoNotGoTogether(t *testing.T) {
	for line, want := range map[string]string{
		"--paper":                      "the scenario pack has no paper",
		"--hosts hosts.csv":            "describe a --trace, and there is none",
		"--from missing.onnx":          "--from is not a shipped model",
		"--scenario queue --from pack": "--from pack has the features pack",
	} {
		if _, err := prepare(t, line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestOnlyARealGainIsCalledOne(t *testing.T) {
	for gain, want := range map[float64]string{
		0.025:  "lowered the cost on the test part by 2.50%",
		0.0005: "gained nothing: the cost on the test part changed by -0.05%",
		0:      "changed by +0.00%",
		-0.01:  "changed by +1.00%",
	} {
		if got := describeGain(gain); !strings.Contains(got, want) {
			t.Errorf("a gain of %v: got %q, want %q", gain, got, want)
		}
	}
}
