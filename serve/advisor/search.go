package advisor

import (
	"slices"
	"strings"

	"github.com/berth/berth/env/decide"
)

// Query picks decisions from the log. A field that is empty picks all.
type Query struct {
	// Task and Host are parts of IDs, in any case. Cluster is a whole name.
	Task, Host, Cluster string
	// Trouble picks the tasks that got no host, and the decisions in which a heuristic stood in for a model.
	Trouble bool
	// Most bounds the decisions that are returned, and MostItems the placements or moves of each.
	Most, MostItems int
}

// Found is the answer to a Query.
type Found struct {
	// Records is the latest that match, each with only those of its placements or moves that do.
	Records []Record
	// Matching counts all that match among the Remembered. Forgotten counts the earlier ones, which were not searched.
	Matching, Remembered int
	Forgotten            uint64
}

// Search answers a query.
func (a *Advisor) Search(q Query) Found {
	q.Task = strings.ToLower(q.Task)
	q.Host = strings.ToLower(q.Host)
	records, forgotten := a.Log.all()
	found := Found{Remembered: len(records), Forgotten: forgotten}
	for _, whole := range records {
		r, matches := q.narrow(*whole)
		if !matches {
			continue
		}
		found.Matching++
		if len(found.Records) < q.Most {
			r.cut(q.MostItems)
			r.Placements = a.worded(r.Decider, r.Placements)
			r.Omitted = whole.Omitted + whole.items() - r.items()
			found.Records = append(found.Records, r)
		}
	}
	return found
}

// Decision returns all that is remembered of one decision.
func (a *Advisor) Decision(id string) (Record, bool) {
	r, found := a.Log.Find(id)
	r.Placements = a.worded(r.Decider, r.Placements)
	return r, found
}

// narrow leaves a record with the placements and moves that match, and reports whether the record does.
func (q *Query) narrow(r Record) (Record, bool) {
	onlyUnplaced := q.Trouble && r.Decider.Fallback == ""
	switch {
	case q.Cluster != "" && q.Cluster != r.Cluster:
		return r, false
	case q.Task == "" && q.Host == "" && !onlyUnplaced:
		return r, true
	}
	r.Placements = slices.DeleteFunc(slices.Clone(r.Placements), func(p Placement) bool {
		return !has(p.Task, q.Task) || !has(p.Host, q.Host) || onlyUnplaced && p.Status == decide.Placed
	})
	r.Moves = slices.DeleteFunc(slices.Clone(r.Moves), func(m Move) bool {
		return !has(m.Task, q.Task) || !has(m.From, q.Host) && !has(m.To, q.Host) || onlyUnplaced
	})
	return r, r.items() > 0
}

// has reports whether an ID has a part, which is in lower case.
func has(id, part string) bool { return part == "" || strings.Contains(strings.ToLower(id), part) }
