package cluster

import (
	"iter"
	"slices"
)

// labelIndex finds the things that a selector may match, without looking at the others.
type labelIndex[T comparable] struct {
	// all yields every thing and its labels.
	all iter.Seq2[T, Labels]
	// byKey is by a label's key and then by its value. It has only the keys that selectors have used, since a key such
	// as a pod's own name would take an entry for every thing.
	byKey map[string]map[string][]T
}

// maxIndexedKeys bounds the label keys that are indexed at once. Past it, the index starts afresh.
const maxIndexedKeys = 64

func newLabelIndex[T comparable](all iter.Seq2[T, Labels]) *labelIndex[T] {
	return &labelIndex[T]{all: all, byKey: map[string]map[string][]T{}}
}

// file enters a thing. If present is false, it takes the thing out.
func (index *labelIndex[T]) file(thing T, labels Labels, present bool) {
	for _, label := range labels {
		if byValue, indexed := index.byKey[label.Key]; indexed {
			shelve(byValue, label.Value, thing, present)
		}
	}
}

// withKey returns the things by their value of a label. It indexes the key if that is new.
func (index *labelIndex[T]) withKey(key string) map[string][]T {
	if byValue, indexed := index.byKey[key]; indexed {
		return byValue
	}
	if len(index.byKey) >= maxIndexedKeys {
		clear(index.byKey)
	}
	byValue := map[string][]T{}
	for thing, labels := range index.all {
		for _, label := range labels {
			if label.Key == key {
				byValue[label.Value] = append(byValue[label.Value], thing)
			}
		}
	}
	index.byKey[key] = byValue
	return byValue
}

// needsLabel reports whether only things with one of a few labels can meet a requirement.
func needsLabel(r Requirement) bool { return r.Operator == In && (!r.OnID || len(r.Values) == 0) }

// narrowest returns the things that meet one of a selector's requirements: the one that leaves the fewest. It reports
// false if each leaves at least so many. The caller tests the other requirements, and must not change the list.
func (index *labelIndex[T]) narrowest(selector Selector, tooMany int) (things []T, found bool) {
	var best *Requirement
	for i, r := range selector {
		if !needsLabel(r) {
			continue
		}
		byValue, count := index.withKey(r.Key), 0
		var listed []T
		for _, value := range r.Values {
			listed = byValue[value]
			count += len(listed)
		}
		if count < tooMany {
			best = &selector[i]
			things = listed
			tooMany = count
		}
	}
	if best == nil || len(best.Values) <= 1 {
		return things, best != nil
	}
	things = make([]T, 0, tooMany)
	byValue := index.withKey(best.Key)
	for _, value := range best.Values {
		things = append(things, byValue[value]...)
	}
	return things, true
}

// shelve adds an item to the list under a key. If present is false, it takes the item out.
func shelve[K, T comparable](lists map[K][]T, key K, item T, present bool) {
	if present {
		lists[key] = append(lists[key], item)
	} else if left := without(lists[key], item); len(left) > 0 {
		lists[key] = left
	} else {
		delete(lists, key)
	}
}

// without takes one copy of an item out of a list whose order does not matter.
func without[T comparable](list []T, item T) []T {
	last := len(list) - 1
	list[slices.Index(list, item)] = list[last]
	clear(list[last:])
	return list[:last]
}
