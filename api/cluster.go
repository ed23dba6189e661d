package api

// ClusterChange is the body of PATCH /v1/clusters/{name}. PUT takes only NowSeconds and Hosts. It is applied
// whole or not at all, in the order of its fields.
type ClusterChange struct {
	// NowSeconds is the time. In a PUT it puts the cluster on the caller's clock. Every later change, placement and
	// plan must then give it, and it never goes back.
	NowSeconds *float64 `json:"now_seconds,omitempty"`
	// Hosts are added, or replace those of the same id along with their tasks.
	Hosts []Host `json:"hosts,omitzero"`
	// Confirm lists held tasks that have started where advised.
	Confirm []string `json:"confirm,omitempty"`
	// Started lists tasks that have started, advised or not.
	Started []StartedTask `json:"started,omitempty"`
	// Moved lists running tasks that have gone to other hosts, in order. Each keeps its age and its expected end.
	// From is ignored, and may be empty.
	Moved []Move `json:"moved,omitempty"`
	// Release lists held tasks that will not start, and Ended running tasks that have ended.
	Release []string `json:"release,omitempty"`
	Ended   []string `json:"ended,omitempty"`
	// RemoveHosts lists hosts that are gone, with all that is on them.
	RemoveHosts []string `json:"remove_hosts,omitempty"`
}

// StartedTask is a task and the host that it runs on.
type StartedTask struct {
	Host string `json:"host"`
	Task Task   `json:"task"`
}

// Cluster describes a registered or watched cluster. Only GET /v1/clusters/{name} fills Hosts and Held.
type Cluster struct {
	Name       string  `json:"name"`
	Watched    bool    `json:"watched"`
	AgeSeconds float64 `json:"age_seconds"`
	HostCount  int     `json:"host_count"`
	TaskCount  int     `json:"task_count"`
	HeldCount  int     `json:"held_count"`
	// NowSeconds is the caller's latest time, for a cluster on that clock. All ages count up to it.
	NowSeconds *float64 `json:"now_seconds,omitempty"`
	// Hosts gives the room of held tasks as Held, and does not list them.
	Hosts []Host `json:"hosts,omitzero"`
	Held  []Held `json:"held,omitzero"`
}

// Held is advice that has not been confirmed.
type Held struct {
	Task           string  `json:"task"`
	Host           string  `json:"host"`
	ExpiresSeconds float64 `json:"expires_seconds"`
}

// Clusters is the reply of GET /v1/clusters.
type Clusters struct {
	Clusters []Cluster `json:"clusters"`
}
