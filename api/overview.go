package api

// Overview is the reply of GET /v1/clusters/{name}/overview. Its size does not grow with the cluster.
type Overview struct {
	Cluster Cluster `json:"cluster"`
	// Stale is true if the cluster has gone so long without news that Berth gives no advice on it.
	Stale bool `json:"stale"`
	// CostPerHour is that of the hosts in use and IdleCostPerHour that of the others, in the unit that CostBasis names.
	CostBasis       string  `json:"cost_basis"`
	CostPerHour     float64 `json:"cost_per_hour"`
	IdleCostPerHour float64 `json:"idle_cost_per_hour"`
	HostsInUse      int     `json:"hosts_in_use"`
	// OverCapacity counts the hosts whose tasks request more than they have.
	OverCapacity int `json:"over_capacity"`
	// Shares is how much of each resource of the hosts in use is taken, from 0 to 1.
	Shares map[string]float64 `json:"shares"`
	// Hosts is the first of the Matching hosts.
	Hosts    []HostSummary `json:"hosts"`
	Matching int           `json:"matching"`
	Warnings []string      `json:"warnings,omitempty"`
}

// HostSummary is one line about a host. Room that is held for advice counts as taken.
type HostSummary struct {
	ID            string             `json:"id"`
	Shares        map[string]float64 `json:"shares"`
	TaskCount     int                `json:"task_count"`
	CostPerHour   float64            `json:"cost_per_hour"`
	Unschedulable bool               `json:"unschedulable,omitempty"`
	// Found is a task by which a search found the host.
	Found string `json:"found,omitempty"`
}

// HostDetail is the reply of GET /v1/clusters/{name}/host.
type HostDetail struct {
	ID       string            `json:"id"`
	Capacity Resources         `json:"capacity"`
	Labels   map[string]string `json:"labels,omitempty"`
	// Unlisted is what is in use beyond the requests of Tasks.
	Unlisted Resources     `json:"unlisted,omitempty"`
	Tasks    []TaskSummary `json:"tasks"`
}

// TaskSummary is one line about a task on a host.
type TaskSummary struct {
	ID         string    `json:"id"`
	Request    Resources `json:"request"`
	AgeSeconds *float64  `json:"age_seconds,omitempty"`
	// Held is true for advice that has not been confirmed.
	Held bool `json:"held,omitempty"`
	// PinReason continues the words "the task".
	PinReason string `json:"pin_reason,omitempty"`
}

// Prospect is the reply of GET /v1/clusters/{name}/prospect: the plan of lowest cost, in brief.
type Prospect struct {
	SavingPerHour      float64 `json:"saving_per_hour"`
	SavingBoundPerHour float64 `json:"saving_bound_per_hour"`
	CostBasis          string  `json:"cost_basis"`
	FreedHosts         int     `json:"freed_hosts"`
	Moves              int     `json:"moves"`
	// Obstacles accounts for every host that stays on, the commonest cause first.
	Obstacles []Obstacle `json:"obstacles"`
	Warnings  []string   `json:"warnings,omitempty"`
}

// Obstacle is one cause for which some hosts stay on.
type Obstacle struct {
	Cause   string `json:"cause"`
	Example string `json:"example"`
	Hosts   int    `json:"hosts"`
}
