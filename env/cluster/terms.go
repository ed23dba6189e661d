package cluster

import (
	"iter"
	"slices"
)

// ownedTerm is a term, and the running tasks that have it.
type ownedTerm struct {
	*Term
	owners *group
}

// termIndex finds the terms of running tasks that select a given task. It lists each term under every label that
// could make it select one, and under anyLabel if it needs no particular label.
type termIndex map[Label][]ownedTerm

var anyLabel Label

// file enters some of a group's terms in the index. If present is false, it takes them out.
func (index termIndex) file(owners *group, terms []Term, present bool) {
	for i := range terms {
		term := ownedTerm{&terms[i], owners}
		needed := slices.IndexFunc(term.Selector, needsLabel)
		if needed < 0 {
			shelve(index, anyLabel, term, present)
			continue
		}
		for _, value := range term.Selector[needed].Values {
			shelve(index, Label{term.Selector[needed].Key, value}, term, present)
		}
	}
}

// selecting yields the terms that select a task.
func (index termIndex) selecting(task *Constraints) iter.Seq[ownedTerm] {
	return func(yield func(ownedTerm) bool) {
		const usualLabels = 16 // so many stay on the stack
		labels := append(make(Labels, 0, usualLabels), anyLabel)
		for _, label := range append(labels, task.Labels...) {
			for _, term := range index[label] {
				if term.selects(term.owners.Constraints, task) && !yield(term) {
					return
				}
			}
		}
	}
}
