package advisor

import (
	"crypto/rand"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/env/decide"
)

// The log keeps at most so many decisions, and among them so many placements and moves, and so many bytes of text.
const remembered, rememberedItems, rememberedText = 1000, 30_000, 32 << 20

// Of one decision it keeps at most so many placements or moves, and explains so many placements.
const itemsOfOne, explained = 10_000, 1000

// Record is one decision as the log keeps it.
type Record struct {
	ID      string
	Time    time.Time
	Source  string
	Cluster string
	DryRun  bool
	Decider Decider
	Summary string
	// Timed is as in a PlaceResult.
	Timed      bool
	Placements []Placement
	Moves      []Move
	// Omitted counts the placements or moves that are left out. Tasks that got no host are the last to be.
	Omitted int

	// textBytes is the length of its names and reasons.
	textBytes int
}

func (r *Record) items() int { return len(r.Placements) + len(r.Moves) }

// cut leaves a record with copies of at most so many of its placements or moves.
func (r *Record) cut(most int) {
	before := r.items()
	r.Moves = slices.Clone(r.Moves[:min(len(r.Moves), most)])
	unplaced := min(r.unplaced(), most)
	placed := most - unplaced
	kept := make([]Placement, 0, min(len(r.Placements), most))
	for _, p := range r.Placements {
		left := &unplaced
		if p.Status == decide.Placed {
			left = &placed
		}
		if *left > 0 {
			*left--
			kept = append(kept, p)
		}
	}
	r.Placements = kept
	r.Omitted += before - r.items()
}

func (r *Record) unplaced() (count int) {
	for i := range r.Placements {
		if r.Placements[i].Status != decide.Placed {
			count++
		}
	}
	return count
}

// Log is the recent decisions. It is safe for concurrent use.
type Log struct {
	// prefix tells this process's IDs from those of others.
	prefix string

	mu sync.Mutex
	// records has the decisions after number forgotten, up to number count, each at its number's remainder.
	// They do not change.
	records          [remembered]*Record
	forgotten, count uint64
	items, textBytes int
}

func newLog() *Log {
	const letters = 6
	return &Log{prefix: strings.ToLower(rand.Text()[:letters]) + "-"}
}

// add keeps a decision and returns its ID.
func (l *Log) add(r Record) string {
	r.Time = time.Now()
	r.cut(itemsOfOne)
	r.ownNames()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.items += r.items()
	l.textBytes += r.textBytes
	for l.count > l.forgotten && l.overfull() {
		l.forgotten++
		oldest := &l.records[l.forgotten%remembered]
		l.items -= (*oldest).items()
		l.textBytes -= (*oldest).textBytes
		*oldest = nil
	}
	l.count++
	r.ID = l.prefix + strconv.FormatUint(l.count, 10)
	l.records[l.count%remembered] = &r
	return r.ID
}

func (l *Log) overfull() bool {
	return l.count-l.forgotten == remembered || l.items > rememberedItems || l.textBytes > rememberedText
}

// ownNames copies the names that may point into a request, whose memory is used again.
func (r *Record) ownNames() {
	r.own(&r.Cluster)
	for i := range r.Placements {
		p := &r.Placements[i]
		r.own(&p.Task, &p.Host)
		r.textBytes += len(p.Reason)
		e := p.Explanation
		if e == nil {
			continue
		}
		r.own(&e.HeuristicHost)
		r.textBytes += len(e.Summary)
		for j := range e.Alternatives {
			r.own(&e.Alternatives[j].Host)
		}
		for j := range e.Rejected {
			r.own(&e.Rejected[j].Host)
			r.textBytes += len(e.Rejected[j].Reason)
		}
	}
	for i := range r.Moves {
		m := &r.Moves[i]
		r.own(&m.Task, &m.From, &m.To)
	}
}

func (r *Record) own(names ...*string) {
	for _, name := range names {
		r.textBytes += len(*name)
		*name = strings.Clone(*name)
	}
}

// Find returns a decision that is still remembered.
func (l *Log) Find(id string) (Record, bool) {
	n, err := strconv.ParseUint(strings.TrimPrefix(id, l.prefix), 10, 64)
	l.mu.Lock()
	defer l.mu.Unlock()
	r := l.records[n%remembered]
	if err != nil || r == nil || r.ID != id {
		return Record{}, false
	}
	return *r, true
}

// all returns the decisions that are remembered, the latest first, and counts those that no longer are.
func (l *Log) all() (records []*Record, forgotten uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for n := l.count; n > l.forgotten; n-- {
		records = append(records, l.records[n%remembered])
	}
	return records, l.forgotten
}
