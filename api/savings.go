package api

import "time"

// Savings is the reply of GET /v1/savings. Its totals are those of one process, from Since.
type Savings struct {
	Since time.Time `json:"since"`
	// Measured is when the next four fields were. It is zero until the first round.
	Measured time.Time `json:"measured,omitzero"`
	// CostBasis is "price", or "estimate" if costs count nodes of average size.
	CostBasis   string  `json:"cost_basis"`
	NodesInUse  int     `json:"nodes_in_use"`
	CostPerHour float64 `json:"cost_per_hour"`
	// BlockedNodes counts the nodes that a pod which may not move keeps on.
	BlockedNodes int `json:"blocked_nodes"`
	// Repacking is left out in shadow mode, and the other two are there only then.
	Repacking     Repacking       `json:"repacking,omitzero"`
	WithAdvice    *Counterfactual `json:"with_advice,omitempty"`
	WithRepacking *Counterfactual `json:"with_repacking,omitempty"`
}

// Repacking is what berth serve --repack is doing, and has done.
type Repacking struct {
	// State is one word, and Reason says more about it.
	State        string    `json:"state"`
	Reason       string    `json:"reason,omitempty"`
	Rounds       int       `json:"rounds"`
	FailedRounds int       `json:"failed_rounds"`
	LastSuccess  time.Time `json:"last_success,omitzero"`
	Moves        int       `json:"moves"`
	// FreedNodes counts each time that a node was emptied, and FreedCostPerHour adds up what those nodes cost.
	FreedNodes       int     `json:"freed_nodes"`
	FreedCostPerHour float64 `json:"freed_cost_per_hour"`
	// ReopenedNodes counts each time that a pending pod got a freed node back.
	ReopenedNodes int `json:"reopened_nodes"`
	// CordonedNodes is the freed nodes that wait now for an autoscaler to remove them.
	CordonedNodes int `json:"cordoned_nodes"`
}

// Counterfactual is the cluster as it would be now, had Berth been followed from the start.
type Counterfactual struct {
	NodesInUse  int     `json:"nodes_in_use"`
	CostPerHour float64 `json:"cost_per_hour"`
	// Saved is the real cost less this one, added up over time. It is negative if Berth would have cost more.
	Saved float64 `json:"saved"`
	Moves int     `json:"moves"`
}
