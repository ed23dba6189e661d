// Package feature turns candidate actions into the rows that a network scores.
// The simulator and the server both call it, so a model is served what it was trained on.
package feature

import (
	"math"

	"github.com/berth/berth/env/cluster"
)

// Matrix is the input of a network.
type Matrix struct {
	// Data is [Rows][Width].
	Data        []float32
	Rows, Width int
	// Candidates gives each action's row. It is nil when row i is action i.
	Candidates []int32

	candidates []int32
	fragments  Fragments
	demand     Demand
}

// Row returns row i.
func (m *Matrix) Row(i int) []float32 { return m.Data[i*m.Width:][:m.Width] }

// Schema is a named, versioned list of features. Any change to what it encodes needs a new version.
type Schema struct {
	Name    string
	Version int
	Columns []string
	// Hosts and Rows are zero if each action is one row. Otherwise the schema is flat, as the papers'
	// are: it suits only a fleet of Hosts, and has Rows rows, one for each action that could exist.
	Hosts, Rows int
	// Table marks a flat schema whose input is all zeros but for a 1 at the number of the state.
	Table bool
	// Suits, if set, says why a decision cannot be encoded.
	Suits func(s *cluster.State, actions []cluster.Action) error
	// Fill writes every value of m, which has been sized.
	Fill func(m *Matrix, s *cluster.State, actions []cluster.Action)
}

// Encode fills m, reusing its memory, with the features of actions.
func (sc *Schema) Encode(m *Matrix, s *cluster.State, actions []cluster.Action) {
	m.Rows, m.Width, m.Candidates = len(actions), len(sc.Columns), nil
	if sc.Flat() {
		m.Rows, m.candidates = sc.Rows, cluster.Resize(m.candidates, len(actions))
		m.Candidates = m.candidates
	}
	m.Data = cluster.Resize(m.Data, m.Rows*m.Width)
	sc.Fill(m, s, actions)
}

// Flat reports whether a network sees all the rows as one input.
func (sc *Schema) Flat() bool { return sc.Rows > 0 }

// Log2 is a cheap, monotone stand-in for the base-2 logarithm of a positive x: exact at powers of
// two and linear between them.
func Log2(x float32) float32 {
	return float32(int32(math.Float32bits(x))-127<<23) / (1 << 23)
}

// LogSeconds is Log2 of a time clipped to between one second and about a year.
func LogSeconds(seconds float64) float32 {
	return Log2(float32(lesser(greater(seconds, 1), 1<<25)))
}

// lesser and greater skip the NaN and signed-zero handling that slows min and max on floats.
func lesser[T float32 | float64](a, b T) T {
	if b < a {
		return b
	}
	return a
}

func greater[T float32 | float64](a, b T) T {
	if b > a {
		return b
	}
	return a
}

func flag(b bool) float32 {
	if b {
		return 1
	}
	return 0
}
