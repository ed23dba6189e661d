package api

import (
	"fmt"
	"time"
)

// Models is the reply of GET /v1/models.
type Models struct {
	Models    []Model    `json:"models"`
	Baselines []Baseline `json:"baselines"`
}

// Model describes an ONNX policy.
type Model struct {
	Name string `json:"name"`
	// Version is the active one. It is empty if versions are stored and none is active.
	Version  string `json:"version"`
	Scenario string `json:"scenario"`
	Shipped  bool   `json:"shipped"`
	// Error says why the model cannot run. Requests for it are answered by a heuristic.
	Error         string   `json:"error,omitempty"`
	Schema        string   `json:"schema,omitempty"`
	SchemaVersion int      `json:"schema_version,omitempty"`
	Features      []string `json:"features,omitempty"`
	// Stored lists the versions in the model folder, and Shadow is the one that runs in shadow.
	Stored []string `json:"stored,omitempty"`
	Shadow string   `json:"shadow,omitempty"`
}

// Baseline describes a heuristic.
type Baseline struct {
	Name     string `json:"name"`
	Scenario string `json:"scenario"`
}

// Health is the reply of GET /healthz and GET /readyz.
type Health struct {
	// Status is "ok", or "degraded" if heuristics stand in for some model.
	Status string `json:"status"`
}

// Problem is an error reply, as in RFC 9457.
type Problem struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
}

func (p *Problem) Error() string { return fmt.Sprintf("%s (%d %s)", p.Detail, p.Status, p.Title) }

// DecisionHeader carries the id of the decision that a reply holds. It is not in the body, so that
// the same request gets the same body.
const DecisionHeader = "Berth-Decision-Id"

// Decision is a recent answer, with its placements and their explanations, or its moves.
type Decision struct {
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	// Source is "placements", "plans", "kubernetes", "kubernetes (shadow)", "volcano" or "nova".
	Source     string      `json:"source"`
	Policy     Policy      `json:"policy"`
	Summary    string      `json:"summary"`
	Placements []Placement `json:"placements,omitempty"`
	Moves      []Move      `json:"moves,omitempty"`
	// Cluster is empty if the request had its own hosts. DryRun is true if no room was held there.
	Cluster string `json:"cluster,omitempty"`
	DryRun  bool   `json:"dry_run,omitempty"`
	// Omitted counts the placements or moves that are not listed.
	Omitted int `json:"omitted,omitempty"`
}

// Decisions is the reply of GET /v1/decisions, the latest first.
type Decisions struct {
	Decisions []Decision `json:"decisions"`
	// Matching counts all that match among the Remembered. Forgotten counts the earlier ones, which were not searched.
	Matching   int    `json:"matching"`
	Remembered int    `json:"remembered"`
	Forgotten  uint64 `json:"forgotten"`
}

// ModelChange is the body of the routes that activate or shadow a stored version.
type ModelChange struct {
	Version string `json:"version"`
	// Gate refuses to activate a version that does worse than the active one on generated load.
	Gate bool `json:"gate,omitempty"`
}
