package cluster

// Verb says what an Action does.
type Verb uint8

// The verbs.
const (
	// Place puts Task on Host.
	Place Verb = iota
	// Drain empties Host.
	Drain
	// Keep leaves Host as it is, with Task too if there is one.
	Keep
	// Evict takes Task off Host.
	Evict
	// Assign is Place in a decision that gives every task a host at once. Host may be the task's own.
	Assign
	// Next starts Task before the others that wait. Host is unused.
	Next
	// Wait leaves Task, or with none the hosts that could be emptied, for a later round. Host is unused.
	Wait
)

// Action is one candidate of a decision.
type Action struct {
	Task *Task
	Host HostIndex
	Verb Verb
	// Card is the GPU card to share, counted from 1. Zero leaves the choice to the State.
	Card uint8
}
