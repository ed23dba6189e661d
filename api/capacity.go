package api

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
