package tests

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/tests/golden"
)

// recordedLoads has, for each load, the metrics that tell one series of decisions from another.
var recordedLoads = [][2]string{
	{"pack --pack-hosts 25 --seeds 8", "host_hours energy_kwh rejections stranded_percent peak_hosts"},
	{"pack --pack-hosts 25 --seeds 8 --first-seed 20 --durations noisy", "host_hours rejections stranded_percent"},
	{"consolidate --consolidate-hosts 30 --seeds 1", "energy_kwh migrations overloaded_time_percent"},
	{"consolidate --consolidate-setup fog --seeds 2", "energy_kwh migrations mean_response_seconds"},
	{"consolidate --consolidate-setup snapshot --consolidate-hosts 40 --seeds 6", "hosts_after migrations saved_watts"},
	{"colocate --colocate-tasks 600 --seeds 3", "makespan_seconds kills cpu_utilisation_percent"},
	{"dispatch --dispatch-tasks 3000 --seeds 2", "mean_response_seconds energy_kwh refusals"},
	{"dispatch --dispatch-tasks 3000 --dispatch-window 0.4 --dispatch-deadline-low 0", "mean_wait_seconds refusals"},
	{"queue --queue-tasks 3000 --seeds 2", "mean_response_seconds longest_wait_seconds energy_kwh"},
}

// The recording was made by the first release. Users compare against these heuristics, so they may not drift.
func TestHeuristicsDecideAsRecorded(t *testing.T) {
	recording := golden.Open(t, "testdata/decisions.golden")
	for _, load := range recordedLoads {
		args := strings.Fields("eval --format json --scenario " + load[0])
		for _, result := range runJSON[evaluate.Comparison](t, args...).Results {
			if result.Version != "" {
				continue // a model's near ties fall differently on other processors
			}
			figures := ""
			for metric := range strings.FieldsSeq(load[1]) {
				figures += fmt.Sprintf("%s %.9g; ", metric, result.Metrics[metric])
			}
			recording.Check(result.Policy+" on "+load[0], figures)
		}
	}
}
