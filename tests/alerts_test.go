package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/berth/berth/tests/controlplane"
)

const (
	alertRules = "../deploy/alerts.yaml"
	alertTests = "../deploy/alerts_test.yaml"
)

func TestTheAlertsPassTheirUnitTests(t *testing.T) {
	promtool := filepath.Join(controlplane.Programs(t), "promtool")
	output, err := exec.CommandContext(t.Context(), promtool, "test", "rules", alertTests).CombinedOutput()
	if err != nil {
		t.Errorf("%v: %s", err, output)
	}
}

func readYAML(t *testing.T, path string, into any) {
	t.Helper()
	if err := yaml.Unmarshal(must(os.ReadFile(path)), into); err != nil {
		t.Fatal(err)
	}
}

func TestEveryAlertIsTestedFiringAndQuiet(t *testing.T) {
	var rules struct {
		Groups []struct{ Rules []struct{ Alert string } }
	}
	var unit struct {
		Tests []struct {
			Checks []struct {
				Alert    string `json:"alertname"`
				Expected []any  `json:"exp_alerts"`
			} `json:"alert_rule_test"`
		}
	}
	readYAML(t, alertRules, &rules)
	readYAML(t, alertTests, &unit)
	firing, quiet := map[string]bool{}, map[string]bool{}
	for _, test := range unit.Tests {
		for _, check := range test.Checks {
			if len(check.Expected) > 0 {
				firing[check.Alert] = true
			} else {
				quiet[check.Alert] = true
			}
		}
	}
	for _, group := range rules.Groups {
		for _, rule := range group.Rules {
			if !firing[rule.Alert] || !quiet[rule.Alert] {
				t.Errorf("%s needs a test in which it fires, and one in which it does not", rule.Alert)
			}
		}
	}
}

// BerthSchedulerNeverConnected rests on these two series.
func TestAWatchingBerthExpectsItsSchedulerToCall(t *testing.T) {
	const (
		expected = `berth_scheduler_expected{scheduler="kubernetes"}`
		lastCall = `berth_scheduler_last_call_timestamp_seconds{scheduler="kubernetes"}`
	)
	if value, _ := start(t).Metric(t.Context(), expected); value != 0 {
		t.Error("a Berth that watches nothing expects a scheduler")
	}
	server := startWatchingNothing(t)
	if value, err := server.Metric(t.Context(), expected); value != 1 {
		t.Errorf("%s is %v: %v", expected, value, err)
	}
	if _, err := server.Metric(t.Context(), lastCall); err == nil {
		t.Error("there is a last call before the first")
	}
	must(server.Prioritize(t.Context(), controlplane.Pod("pod", 100, 100), []string{"node-0"}))
	if _, err := server.Metric(t.Context(), lastCall); err != nil {
		t.Error(err)
	}
}
