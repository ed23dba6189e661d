package cluster

import (
	"slices"
	"strconv"
)

// Label is one key and its value.
type Label struct{ Key, Value string }

// Labels is the labels of a host or a task, in any order.
type Labels []Label

// Get returns the value of a key.
func (labels Labels) Get(key string) (value string, ok bool) {
	for i := range labels {
		if labels[i].Key == key {
			return labels[i].Value, true
		}
	}
	return "", false
}

// Operator says how a Requirement tests a label. The names are those of Kubernetes.
type Operator string

// The operators.
const (
	In           Operator = "In"
	NotIn        Operator = "NotIn"
	Exists       Operator = "Exists"
	DoesNotExist Operator = "DoesNotExist"
	GreaterThan  Operator = "Gt"
	LessThan     Operator = "Lt"
)

// Requirement tests one label.
type Requirement struct {
	Key      string
	Operator Operator
	// Values is sorted and has no repeats. GreaterThan and LessThan take one whole number.
	Values []string
	// OnID tests a host's ID in place of a label.
	OnID bool
}

// Require returns a requirement with its values in order.
func Require(key string, operator Operator, values ...string) Requirement {
	values = slices.Clone(values)
	slices.Sort(values)
	return Requirement{Key: key, Operator: operator, Values: slices.Compact(values)}
}

func (r *Requirement) lists(value string) bool {
	if len(r.Values) == 1 {
		return r.Values[0] == value
	}
	_, found := slices.BinarySearch(r.Values, value)
	return found
}

// listsAny reports whether a label with the requirement's key has one of its values.
// A hosts file may give one key several values.
func (r *Requirement) listsAny(labels Labels) bool {
	for i := range labels {
		if labels[i].Key == r.Key && r.lists(labels[i].Value) {
			return true
		}
	}
	return false
}

func (r *Requirement) matches(id string, labels Labels) bool {
	if r.OnID {
		return r.lists(id) == (r.Operator == In)
	}
	switch r.Operator {
	case In:
		return r.listsAny(labels)
	case NotIn:
		return !r.listsAny(labels)
	}
	value, present := labels.Get(r.Key)
	switch r.Operator {
	case Exists:
		return present
	case DoesNotExist:
		return !present
	}
	return present && r.compares(value)
}

// compares applies GreaterThan or LessThan. What is not a whole number meets neither.
func (r *Requirement) compares(value string) bool {
	number, err := strconv.ParseInt(value, 10, 64)
	if err != nil || len(r.Values) != 1 {
		return false
	}
	bound, err := strconv.ParseInt(r.Values[0], 10, 64)
	if err != nil {
		return false
	}
	return r.Operator == GreaterThan && number > bound || r.Operator == LessThan && number < bound
}

// Selector is requirements that must all be met. An empty one matches everything.
type Selector []Requirement

// Nothing matches no host and no task.
var Nothing = Selector{{Operator: In, OnID: true}}

// SelectorOf returns the selector that wants some labels. Labels with the same key are alternatives.
func SelectorOf(labels Labels) (selector Selector) {
	for i, label := range labels {
		if _, repeated := labels[:i].Get(label.Key); repeated {
			continue
		}
		var values []string
		for _, other := range labels[i:] {
			if other.Key == label.Key {
				values = append(values, other.Value)
			}
		}
		selector = append(selector, Require(label.Key, In, values...))
	}
	return selector
}

// Matches reports whether a host with this ID and these labels meets the selector. For a task, the ID is "".
func (selector Selector) Matches(id string, labels Labels) bool {
	for i := range selector {
		if !selector[i].matches(id, labels) {
			return false
		}
	}
	return true
}

// Choice is selectors of which a host must meet one. An empty one allows every host.
type Choice []Selector

// Allows reports whether a host meets the choice.
func (choice Choice) Allows(h *Host) bool {
	for _, selector := range choice {
		if selector.Matches(h.ID, h.Labels) {
			return true
		}
	}
	return len(choice) == 0
}

// And returns the choice that allows what both do.
func (choice Choice) And(other Choice) (both Choice) {
	if len(choice) == 0 || len(other) == 0 {
		return slices.Concat(choice, other)
	}
	for _, first := range choice {
		for _, second := range other {
			both = append(both, slices.Concat(first, second))
		}
	}
	return both
}
