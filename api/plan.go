package api

// PlanRequest is the body of POST /v1/plans.
type PlanRequest struct {
	Policy string `json:"policy,omitempty"`
	Hosts  []Host `json:"hosts,omitzero"`
	// Cluster names a registered cluster to use instead of Hosts.
	Cluster string `json:"cluster,omitempty"`
	// NowSeconds is the time, which a cluster on the caller's clock needs.
	NowSeconds *float64 `json:"now_seconds,omitempty"`
	// MaxMoves is the move budget. Nil is no limit.
	MaxMoves *int `json:"max_moves,omitempty"`
	// MoveCostHours is what a move costs, in hours of an average host. Above 0, a plan makes only the moves that it
	// expects to pay.
	MoveCostHours float64 `json:"move_cost_hours,omitempty"`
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
	// Offers are kinds of host that could be added.
	Offers []Offer `json:"offers,omitempty"`
}

// Offer is a kind of host that could be added.
type Offer struct {
	Name         string            `json:"name"`
	Capacity     Resources         `json:"capacity"`
	Labels       map[string]string `json:"labels,omitempty"`
	Taints       []Taint           `json:"taints,omitempty"`
	Power        *Power            `json:"power,omitempty"`
	PricePerHour *float64          `json:"price_per_hour,omitempty"`
	// MaxCount is how many could be added. Nil is no limit.
	MaxCount *int `json:"max_count,omitempty"`
}

// AddedHost is a host that a plan adds. Its moves name it by ID.
type AddedHost struct {
	ID    string `json:"id"`
	Offer string `json:"offer"`
}

// PlanReply is the reply of POST /v1/plans.
type PlanReply struct {
	Policy Policy `json:"policy"`
	// Moves are in order, and each is feasible when its turn comes.
	Moves      []Move   `json:"moves"`
	FreedHosts []string `json:"freed_hosts"`
	// StartedHosts were empty, and take tasks from overloaded, drained or dearer hosts.
	StartedHosts []string `json:"started_hosts"`
	// AddedHosts are those of the offers that the plan uses.
	AddedHosts []AddedHost `json:"added_hosts"`
	// IdleHosts are empty before and after the plan.
	IdleHosts []string `json:"idle_hosts"`
	// OverloadedHosts are still above the overload threshold after the plan.
	OverloadedHosts []string `json:"overloaded_hosts"`
	// WattsSaved is an estimate from the hosts' power curves, or from the default one.
	WattsSaved float64 `json:"watts_saved"`
	// SavingPerHour is in the unit that CostBasis names.
	SavingPerHour float64 `json:"saving_per_hour"`
	// SavingBoundPerHour is the most that any plan within the same move budget could save.
	SavingBoundPerHour float64 `json:"saving_bound_per_hour"`
	CostBasis          string  `json:"cost_basis"`
	// KeptHosts says why each other host stays on.
	KeptHosts []Rejection `json:"kept_hosts"`
	// Warnings says what was ignored or estimated, such as old measurements and missing prices.
	Warnings []string `json:"warnings,omitempty"`
}

// The bases of a plan's cost.
const (
	// CostPrice is the currency of the hosts' prices.
	CostPrice = "price"
	// CostWatts is the hosts' draw.
	CostWatts = "watts"
	// CostEstimate counts hosts of the fleet's average size.
	CostEstimate = "estimate"
)

// Move takes a task from one host to another.
type Move struct {
	Task string `json:"task"`
	From string `json:"from,omitempty"`
	To   string `json:"to"`
	// Cards is the GPU cards to use, if the target lists its cards.
	Cards []int `json:"cards,omitempty"`
}
