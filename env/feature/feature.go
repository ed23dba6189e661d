// Package feature turns candidate actions into the rows that a network scores.
// The simulator and the server both call it, so a model is served what it was trained on.
//
// Users' stored models need each released schema exactly as it was. So the files named *_v1.go and *_v2.go are
// frozen: no value that they give may change, and a better feature goes into a new version, in new files.
package feature

import "github.com/berth/berth/env/cluster"

// Input is all that a policy may know at one decision.
type Input struct {
	State   *cluster.State
	Actions []cluster.Action
	// Waiting is the tasks of the present round that have not started, the next one first.
	Waiting []*cluster.Task
	// LastTurn is true if the task to place has been passed over once in this round, and cannot be again.
	LastTurn bool
	// Moving is the record of the task to place, if that already runs. Otherwise its Task is nil.
	Moving cluster.Running
	// Trades has an entry for each Drain, in a decision that weighs moves against what they save. The Drains are
	// then the first actions, and the last is Wait.
	Trades []Trade
	// Recent is the fleet's load by its age, in a decision that has Trades.
	Recent *LoadByAge
	Hints
}

// Trade is what emptying a host would take and give.
type Trade struct {
	Moves int
	// PaybackSeconds is how long the saving must last to pay for the moves.
	PaybackSeconds float64
	// MakesRoom is true if some of the moves take other hosts' tasks out of the way.
	MakesRoom bool
	// Replaces is true if the tasks would go to a cheaper empty host, and not to hosts in use.
	Replaces bool
}

// Hints is what the caller knows beyond the state. Each may be left out.
type Hints struct {
	// BacklogCPUSeconds is the work, in thousandths, that waits behind the round's tasks.
	BacklogCPUSeconds cluster.Optional
	// Foreseen is true if measured use is the demand of the coming interval, and not that of the last.
	Foreseen bool
	// RunsFull is true if demand is expected to reach the fleet's capacity, so that refusing nothing matters more
	// than using few hosts.
	RunsFull bool
	// Population is the typical tasks. Without it, they are taken from those that run.
	Population []cluster.TaskShape
}

// CPUUse describes a host with t added, if that is not nil. Where use is foreseen, nothing about it is in doubt.
func (in *Input) CPUUse(h cluster.HostIndex, t *cluster.Task) cluster.CPUUse {
	use := in.State.CPUUse(h, t)
	if in.Foreseen {
		use.Mean = use.Now
		use.Variance = 0
	}
	return use
}

// Matrix is the input of a network.
type Matrix struct {
	// Data is [Rows][Width].
	Data        []float32
	Rows, Width int
	// Candidates gives each action's row. It is nil when row i is action i.
	Candidates []int32

	// These are buffers for the schemas.
	candidates []int32
	fragments  Fragments
	demand     Demand
	placement  placement
}

// Row returns row i.
func (m *Matrix) Row(i int) []float32 { return m.Data[i*m.Width:][:m.Width] }

// Schema is a named, versioned list of features. Any change to what it encodes needs a new version.
type Schema struct {
	Name    string
	Version int
	Columns []string
	// Hosts and Rows are zero if each action is one row. Otherwise the schema is flat, as the papers' are: it suits
	// only a fleet of Hosts, and has Rows rows, one for each action that could exist.
	Hosts, Rows int
	// Table marks a flat schema whose input is all zeros but for a 1 at the number of the state.
	Table bool
	// Trades is true if it describes decisions that have Trades.
	Trades bool
	// PassesOver is true if Wait means a second turn for the task at the end of the round.
	PassesOver bool
	// Shortlist, if set, returns those of the actions that the schema describes. It may reuse their slice.
	Shortlist func(in *Input) []cluster.Action
	// Enough, if set, reports whether the Shortlist would drop every action that came after these first ones.
	// It must be false for an empty list. It is not asked in a fleet that runs full.
	Enough func(in *Input, first []cluster.Action) bool
	// Suits, if set, says why a decision cannot be encoded.
	Suits func(in *Input) error
	// Fill writes every value of m, which has been sized.
	Fill func(m *Matrix, in *Input)
}

// Encode fills m, reusing its memory, with the features of a decision.
func (sc *Schema) Encode(m *Matrix, in *Input) {
	m.Rows = len(in.Actions)
	m.Width = len(sc.Columns)
	m.Candidates = nil
	if sc.Flat() {
		m.Rows = sc.Rows
		m.candidates = cluster.Resize(m.candidates, len(in.Actions))
		m.Candidates = m.candidates
	}
	m.Data = cluster.Resize(m.Data, m.Rows*m.Width)
	sc.Fill(m, in)
}

// Flat reports whether a network sees all the rows as one input.
func (sc *Schema) Flat() bool { return sc.Rows > 0 }
