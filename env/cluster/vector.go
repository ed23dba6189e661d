package cluster

import (
	"slices"
	"strings"
)

// MaxResources is the most resources that a State can have.
const MaxResources = 256

// Vector holds one amount, in thousandths, for each of a State's resources.
type Vector []int64

// IsZero reports whether the vector has nothing of any resource.
func (v Vector) IsZero() bool {
	for _, amount := range v {
		if amount != 0 {
			return false
		}
	}
	return true
}

// Within reports whether limit has enough of every resource of which v has any.
func (v Vector) Within(limit Vector) bool {
	for r, amount := range v {
		if amount > limit[r] && amount > 0 {
			return false
		}
	}
	return true
}

// At returns one amount. A nil vector has none of anything.
func (v Vector) At(resource int) int64 {
	if v == nil {
		return 0
	}
	return v[resource]
}

// Renaming turns vectors of one list of resources into vectors of another.
type Renaming struct {
	// positions has each old resource's place in the new list, or -1 if it is dropped.
	positions []int
	length    int
}

// NewRenaming returns the renaming between two lists of resources.
func NewRenaming(from, to []string) Renaming {
	n := Renaming{positions: make([]int, len(from)), length: len(to)}
	for r, name := range from {
		n.positions[r] = slices.Index(to, name)
	}
	return n
}

// Vector returns a copy of v in the new resources. Nil stays nil.
func (n Renaming) Vector(v Vector) Vector {
	if v == nil {
		return nil
	}
	renamed := make(Vector, n.length)
	for r, amount := range v {
		if at := n.positions[r]; at >= 0 {
			renamed[at] = amount
		}
	}
	return renamed
}

// Task returns a copy of a task in the new resources.
func (n Renaming) Task(t *Task) *Task {
	renamed := *t
	renamed.Request = n.Vector(t.Request)
	renamed.Assumed = n.Vector(t.Assumed)
	if t.Usage != nil {
		renamed.Usage = &Usage{Now: n.Vector(t.Usage.Now), History: t.Usage.History}
	}
	return &renamed
}

// Host returns a copy of a host in the new resources.
func (n Renaming) Host(h Host) Host {
	h.Capacity = n.Vector(h.Capacity)
	h.Unlisted = n.Vector(h.Unlisted)
	h.Usage = n.Vector(h.Usage)
	if h.Online != nil {
		steps := make([]Vector, len(h.Online.Steps))
		for i, step := range h.Online.Steps {
			steps[i] = n.Vector(step)
		}
		h.Online = &Forecast{StepSeconds: h.Online.StepSeconds, Steps: steps}
	}
	return h
}

// CardResource is the resource that a host may list as cards.
const CardResource = "gpu"

// cpuOf finds the resource that power follows: the one named "cpu", or else the first.
func cpuOf(resources []string) int {
	return max(0, slices.IndexFunc(resources, func(name string) bool { return strings.EqualFold(name, "cpu") }))
}

// Optional is a measurement that may be missing. The zero value is missing.
type Optional struct {
	Value float64
	Known bool
}

// Some returns a known value.
func Some(value float64) Optional { return Optional{value, true} }

// Or returns the value, or otherwise if it is missing.
func (o Optional) Or(otherwise float64) float64 {
	if o.Known {
		return o.Value
	}
	return otherwise
}

// Resize returns a slice of length n with unspecified contents, reusing s if it is large enough.
func Resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// zeroed is Resize with every element zero.
func zeroed[T any](s []T, n int) []T {
	s = Resize(s, n)
	clear(s)
	return s
}
