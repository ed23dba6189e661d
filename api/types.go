// Package api holds the wire types of Berth's HTTP service, its OpenAPI document and a client.
package api

import (
	"encoding/json"
	"fmt"
)

// Quantity is a decimal number or a Kubernetes quantity, such as "0.5", "500m" or "2Gi".
type Quantity string

// UnmarshalJSON takes a JSON number or string.
func (q *Quantity) UnmarshalJSON(data []byte) error {
	if len(data) > 0 && data[0] == '"' {
		return json.Unmarshal(data, (*string)(q))
	}
	return json.Unmarshal(data, (*json.Number)(q))
}

// Resources maps names to amounts. Any unit works if hosts and tasks agree.
type Resources map[string]Quantity

// Task is a VM, pod or job. Times are seconds from now.
type Task struct {
	ID      string    `json:"id"`
	Request Resources `json:"request"`
	// Usage is measured use.
	Usage Resources `json:"usage,omitzero"`
	// UsageHistory is recent samples of CPU use, oldest first.
	UsageHistory    []Quantity        `json:"usage_history,omitempty"`
	DurationSeconds *float64          `json:"duration_seconds,omitempty"`
	AgeSeconds      *float64          `json:"age_seconds,omitempty"`
	DeadlineSeconds *float64          `json:"deadline_seconds,omitempty"`
	Workload        string            `json:"workload,omitempty"`
	MaxPerHost      int               `json:"max_per_host,omitempty"`
	HostSelector    map[string]string `json:"host_selector,omitempty"`
	Pinned          bool              `json:"pinned,omitempty"`
	// Length is its work, in the units of a host's Speed times seconds.
	Length *float64 `json:"length,omitempty"`
	Type   string   `json:"type,omitempty"`
}

// Power is a host's draw: either linear from IdleWatts to MaxWatts, or Watts at evenly spaced loads.
type Power struct {
	IdleWatts *float64  `json:"idle_watts,omitempty"`
	MaxWatts  *float64  `json:"max_watts,omitempty"`
	Watts     []float64 `json:"watts,omitempty"`
}

// Host is a machine or node.
type Host struct {
	ID       string    `json:"id"`
	Capacity Resources `json:"capacity"`
	// Used is everything on the host. Left out, it is the sum of Tasks.
	Used Resources `json:"used,omitzero"`
	// Usage is measured use.
	Usage         Resources         `json:"usage,omitzero"`
	Tasks         []Task            `json:"tasks,omitempty"`
	Labels        map[string]string `json:"labels,omitempty"`
	Unschedulable bool              `json:"unschedulable,omitempty"`
	Power         *Power            `json:"power,omitempty"`
	// Speed, Type, BacklogSeconds and Utilisation describe a host that runs one task at a time.
	Speed          *float64 `json:"speed,omitempty"`
	Type           string   `json:"type,omitempty"`
	BacklogSeconds *float64 `json:"backlog_seconds,omitempty"`
	Utilisation    *float64 `json:"utilisation,omitempty"`
	// OnlineForecast is what the host's online services use now and will use.
	OnlineForecast *Forecast `json:"online_forecast,omitempty"`
}

// Forecast is use in equal steps of time, the first starting now. The last holds on.
type Forecast struct {
	StepSeconds float64     `json:"step_seconds"`
	Use         []Resources `json:"use"`
}

// PlacementRequest is the body of POST /v1/placements.
type PlacementRequest struct {
	Policy  string `json:"policy,omitempty"`
	Hosts   []Host `json:"hosts,omitzero"`
	Tasks   []Task `json:"tasks"`
	Explain bool   `json:"explain,omitempty"`
	// Scenario settles which baseline is meant where several have the name Policy.
	Scenario string `json:"scenario,omitempty"`
	// BacklogCPUSeconds is the work that waits behind Tasks, for the scenario colocate.
	BacklogCPUSeconds *float64 `json:"backlog_cpu_seconds,omitempty"`
}

// The kinds of policy.
const (
	KindONNX      = "onnx"
	KindHeuristic = "heuristic"
)

// Policy names what really decided.
type Policy struct {
	Name    string `json:"name"`
	Kind    string `json:"kind"`
	Version string `json:"version,omitempty"`
	// Fallback says why this is not the policy that was asked for.
	Fallback string `json:"fallback,omitempty"`
}

// PlacementReply is the reply of POST /v1/placements.
type PlacementReply struct {
	Policy     Policy      `json:"policy"`
	Placements []Placement `json:"placements"`
	// Order lists the placed tasks in the order in which they should start.
	Order []string `json:"order,omitzero"`
}

// What became of a task.
const (
	StatusPlaced      = "placed"
	StatusFitsNowhere = "fits_nowhere"
	StatusWait        = "wait"
	StatusRefused     = "refused"
)

// Placement is the answer for one task. Host is nil, and Reason set, if it was not placed.
type Placement struct {
	Task string  `json:"task"`
	Host *string `json:"host"`
	// Status and the reply's Order are left out in the scenario pack, where Host says it all.
	Status      string       `json:"status,omitempty"`
	Reason      string       `json:"reason,omitempty"`
	Explanation *Explanation `json:"explanation,omitempty"`
}

// Explanation shows one decision.
type Explanation struct {
	// Alternatives is the best hosts in order, the chosen one first.
	Alternatives []Alternative `json:"alternatives"`
	// Summary counts the hosts that fit, and the others by cause.
	Summary string `json:"summary"`
	// Rejected is the first few hosts that do not fit.
	Rejected []Rejection `json:"rejected"`
	// Heuristic is what the scenario's heuristic would have chosen in the same state.
	Heuristic Choice `json:"heuristic"`
}

// Alternative is a feasible host and its score. Only the order of scores has a meaning.
type Alternative struct {
	Host  string  `json:"host"`
	Score float32 `json:"score"`
}

// Rejection is a host and the reason why it does not fit, or is not freed.
type Rejection struct {
	Host   string `json:"host"`
	Reason string `json:"reason"`
}

// Choice is a policy's host, or nil.
type Choice struct {
	Name string  `json:"name"`
	Host *string `json:"host"`
}

// Models is the reply of GET /v1/models.
type Models struct {
	Models    []Model    `json:"models"`
	Baselines []Baseline `json:"baselines"`
}

// Model describes an ONNX policy.
type Model struct {
	Name     string `json:"name"`
	Version  string `json:"version"`
	Scenario string `json:"scenario"`
	Shipped  bool   `json:"shipped"`
	// Error says why the model cannot run. Requests for it are answered by a heuristic.
	Error         string   `json:"error,omitempty"`
	Schema        string   `json:"schema,omitempty"`
	SchemaVersion int      `json:"schema_version,omitempty"`
	Features      []string `json:"features,omitempty"`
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

// PlanRequest is the body of POST /v1/plans.
type PlanRequest struct {
	Policy string `json:"policy,omitempty"`
	Hosts  []Host `json:"hosts,omitzero"`
	// MaxMoves is the move budget. Nil is no limit.
	MaxMoves *int `json:"max_moves,omitempty"`
	// MinGainWatts is the least that emptying a host must save.
	MinGainWatts float64 `json:"min_gain_watts,omitempty"`
	// Headroom is the share of each resource that a move must leave unrequested on its target.
	Headroom float64 `json:"headroom,omitempty"`
	// OverloadThreshold is the share of capacity above which measured use is an overload. Zero means 0.9.
	OverloadThreshold float64 `json:"overload_threshold,omitempty"`
	// UsageIsForecast says that usage is the demand to come, so that no margin is kept for guessing it.
	UsageIsForecast bool `json:"usage_is_forecast,omitempty"`
	// Drain lists hosts to empty whatever it saves.
	Drain []string `json:"drain,omitempty"`
}

// PlanReply is the reply of POST /v1/plans.
type PlanReply struct {
	Policy Policy `json:"policy"`
	// Moves are in order, and each is feasible when its turn comes.
	Moves      []Move   `json:"moves"`
	FreedHosts []string `json:"freed_hosts"`
	// StartedHosts were empty, and take tasks from overloaded or drained hosts.
	StartedHosts []string `json:"started_hosts"`
	// IdleHosts are empty before and after the plan.
	IdleHosts []string `json:"idle_hosts"`
	// OverloadedHosts are still above the overload threshold after the plan.
	OverloadedHosts []string `json:"overloaded_hosts"`
	// WattsSaved is an estimate from the hosts' power curves, or from the default one.
	WattsSaved float64 `json:"watts_saved"`
	// KeptHosts says why each other host stays on.
	KeptHosts []Rejection `json:"kept_hosts"`
}

// Move takes a task from one host to another.
type Move struct {
	Task string `json:"task"`
	From string `json:"from"`
	To   string `json:"to"`
}

// CapacityRequest is the body of POST /v1/capacity. Rates are a second. Give Servers or MaxWaitSeconds.
type CapacityRequest struct {
	ArrivalRate    float64 `json:"arrival_rate"`
	ServiceRate    float64 `json:"service_rate"`
	Servers        int     `json:"servers,omitempty"`
	MaxWaitSeconds float64 `json:"max_wait_seconds,omitempty"`
}

// CapacityReply is the steady state of an M/M/S queue.
type CapacityReply struct {
	Servers             int     `json:"servers"`
	Utilisation         float64 `json:"utilisation"`
	IdleProbability     float64 `json:"idle_probability"`
	WaitProbability     float64 `json:"wait_probability"`
	MeanWaitSeconds     float64 `json:"mean_wait_seconds"`
	MeanQueueLength     float64 `json:"mean_queue_length"`
	MeanResponseSeconds float64 `json:"mean_response_seconds"`
	MeanInSystem        float64 `json:"mean_in_system"`
}
