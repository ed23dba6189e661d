// Package api holds the wire types of Berth's HTTP service, its OpenAPI document and a client.
package api

import (
	"encoding/json"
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
	// Cards indexes the GPU cards that a running task holds.
	Cards []int `json:"cards,omitempty"`
	// Length is its work, in the units of a host's Speed times seconds.
	Length *float64 `json:"length,omitempty"`
	Type   string   `json:"type,omitempty"`
	// Assumed is added to Request when hosts are ranked, and never keeps the task off a host.
	Assumed     Resources    `json:"assumed,omitzero"`
	Constraints *Constraints `json:"constraints,omitempty"`
	// PinReason pins the task, and says why. It continues the words "the task".
	PinReason string `json:"pin_reason,omitempty"`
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
	// Cards is the share in use of each GPU card. A request for less than 1 gpu must then fit on one.
	Cards []Quantity `json:"cards,omitempty"`
	// Speed, Type, BacklogSeconds and Utilisation describe a host that runs one task at a time.
	Speed          *float64 `json:"speed,omitempty"`
	Type           string   `json:"type,omitempty"`
	BacklogSeconds *float64 `json:"backlog_seconds,omitempty"`
	Utilisation    *float64 `json:"utilisation,omitempty"`
	// OnlineForecast is what the host's online services use now and will use.
	OnlineForecast *Forecast `json:"online_forecast,omitempty"`
	// PricePerHour is in any one currency.
	PricePerHour *float64 `json:"price_per_hour,omitempty"`
	Taints       []Taint  `json:"taints,omitempty"`
	// Daemons run for the host's own sake. Their labels, ports, volumes and anti-affinity count as a task's do,
	// but they neither move nor keep the host in use. Leave what they request out of Capacity.
	Daemons []Constraints `json:"daemons,omitempty"`
	// AttachLimits is the most volumes of each driver that the host can attach.
	AttachLimits map[string]int `json:"attach_limits,omitempty"`
	// Held and HeldCards are the room that a cluster holds for its advice, besides Used and Cards.
	// A change to a cluster ignores them. A placement or a plan counts them as load.
	Held      Resources  `json:"held,omitzero"`
	HeldCards []Quantity `json:"held_cards,omitempty"`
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
	// Cluster names a registered cluster to use instead of Hosts. Its placements are held, unless DryRun.
	Cluster string `json:"cluster,omitempty"`
	DryRun  bool   `json:"dry_run,omitempty"`
	// NowSeconds is the time, which a cluster on the caller's clock needs.
	NowSeconds *float64 `json:"now_seconds,omitempty"`
	// RunsFull says that demand is expected to reach the fleet's capacity, so that refusing nothing matters more than
	// using few hosts. Nil leaves it to the server's setting.
	RunsFull *bool `json:"runs_full,omitempty"`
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
	// Cards indexes the GPU cards to use, if the host lists its cards.
	Cards []int `json:"cards,omitempty"`
	// Status and the reply's Order are left out in the scenario pack, where Host says it all.
	Status      string       `json:"status,omitempty"`
	Reason      string       `json:"reason,omitempty"`
	Explanation *Explanation `json:"explanation,omitempty"`
}

// Explanation shows one decision.
type Explanation struct {
	// Why is a sentence or two on why the chosen host won over the runner-up, and Others accounts for every host but
	// the chosen one. Both are left out if the task got no host.
	Why    string      `json:"why,omitempty"`
	Others []HostCount `json:"others,omitempty"`
	// Alternatives is the best hosts in order, the chosen one first.
	Alternatives []Alternative `json:"alternatives"`
	// Summary counts the hosts that fit, and the others by cause.
	Summary string `json:"summary"`
	// Rejected is the first few hosts that do not fit.
	Rejected []Rejection `json:"rejected"`
	// Heuristic is what the scenario's heuristic would have chosen in the same state. A logged decision has it for only
	// its first few tasks, unless it was asked to explain.
	Heuristic Choice `json:"heuristic,omitzero"`
}

// HostCount is a number of hosts and what they have in common, in words that can follow the number.
type HostCount struct {
	Hosts  int    `json:"hosts"`
	Reason string `json:"reason"`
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
