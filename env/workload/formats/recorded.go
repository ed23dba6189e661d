package formats

import (
	"path/filepath"
	"strings"
)

// A recording of a Kubernetes cluster has two more columns. Each row has an ID in the first, and some row with that ID
// has the constraints in the second, as version 1 of the API spells them.
const (
	ConstraintsIDColumn = "constraints_id"
	ConstraintsColumn   = "constraints_v1"
)

// PartialPrefix begins the ID of constraints whose source says nothing of affinity, spread or volumes.
const PartialPrefix = "partial-"

// FleetBeside returns the path of the hosts that go with a recording.
func FleetBeside(trace string) string {
	trace = strings.TrimSuffix(trace, ".gz")
	return strings.TrimSuffix(trace, filepath.Ext(trace)) + ".hosts.json"
}

// readRecorded notes the current row's constraints.
func (r *jobRows) readRecorded() {
	r.spec.ConstraintsID = r.Cell(r.constraintsID)
	if text := r.Cell(r.constraints); text != "" {
		r.trace.Recorded[strings.Clone(r.spec.ConstraintsID)] = strings.Clone(text)
	}
}
