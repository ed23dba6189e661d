package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// weigherCases has the cases of nova_driver.py, and the hosts that their instances should go to.
var weigherCases = []struct{ name, want string }{
	{"several_at_once", "busy busy"},

	// Nova's other weighers outrank packing, and Berth packs as well as they let it.
	{"soft_anti_affinity", "busy half light empty"},
	{"soft_affinity", "light"},
	{"failed_builds", "light"},
	{"free_pci_devices", "light"},
	{"cross_cell_migration", "light"},

	// With no advice, each of these would go to the empty host.
	{"migration", "busy"},
	{"boot_from_volume", "busy"},
	{"only_dedicated_cpus", "busy"},
	{"shared_beside_dedicated_cpus", "busy"},
}

func TestTheWeigherPacksWithinNovasOtherWeighers(t *testing.T) {
	packages := os.Getenv("BERTH_NOVA")
	if packages == "" {
		t.Skip("BERTH_NOVA is not set")
	}
	args := []string{"-B", "nova_driver.py"}
	for _, c := range weigherCases {
		args = append(args, c.name)
	}
	var log strings.Builder
	driver := exec.CommandContext(t.Context(), "/usr/bin/python3", args...)
	driver.Stderr = &log
	driver.Env = []string{
		"PYTHONPATH=" + packages + ":" + must(filepath.Abs("../deploy/nova")),
		"BERTH_URL=" + start(t).URL,
		"BERTH_POLICY=best-fit", // its choices can be worked out by hand
		"BERTH_TIMEOUT_SECONDS=60",
	}
	output, err := driver.Output()
	got := strings.Split(strings.TrimSpace(string(output)), "\n")
	if err != nil || len(got) != len(weigherCases) || strings.Contains(log.String(), "no advice") {
		t.Fatalf("%v: %s%s", err, output, &log)
	}
	for i, c := range weigherCases {
		if got[i] != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got[i], c.want)
		}
	}
}
