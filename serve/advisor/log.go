package advisor

import (
	"crypto/rand"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	// remembered is how many decisions are kept.
	remembered = 1000
	// detailed is how many placements or moves of each are kept.
	detailed = 8
)

// Record is one decision as the log keeps it.
type Record struct {
	ID      string
	Time    time.Time
	Source  string
	Decider Decider
	Summary string
	// Timed is as in a PlaceResult.
	Timed bool
	// Placements and Moves are the first few.
	Placements []Placement
	Moves      []Move
}

// Log is the recent decisions. It is safe for concurrent use.
type Log struct {
	// prefix tells this process's IDs from those of others.
	prefix string

	mu      sync.Mutex
	records [remembered]Record
	count   uint64
}

func newLog() *Log {
	const letters = 6
	return &Log{prefix: strings.ToLower(rand.Text()[:letters]) + "-"}
}

// add keeps a decision and returns its ID.
func (l *Log) add(r Record) string {
	r.Time = time.Now()
	r.Placements = slices.Clone(r.Placements[:min(len(r.Placements), detailed)])
	r.Moves = slices.Clone(r.Moves[:min(len(r.Moves), detailed)])
	r.ownNames()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.count++
	r.ID = l.prefix + strconv.FormatUint(l.count, 10)
	l.records[l.count%remembered] = r
	return r.ID
}

// ownNames copies the names that may point into a request, whose memory is used again.
func (r *Record) ownNames() {
	for i := range r.Placements {
		p := &r.Placements[i]
		own(&p.Task, &p.Host)
		e := p.Explanation
		if e == nil {
			continue
		}
		own(&e.HeuristicHost)
		for j := range e.Alternatives {
			own(&e.Alternatives[j].Host)
		}
		for j := range e.Rejected {
			own(&e.Rejected[j].Host)
		}
	}
	for i := range r.Moves {
		m := &r.Moves[i]
		own(&m.Task, &m.From, &m.To)
	}
}

func own(names ...*string) {
	for _, name := range names {
		*name = strings.Clone(*name)
	}
}

// Find returns a decision that is still remembered.
func (l *Log) Find(id string) (Record, bool) {
	n, err := strconv.ParseUint(strings.TrimPrefix(id, l.prefix), 10, 64)
	l.mu.Lock()
	defer l.mu.Unlock()
	r := l.records[n%remembered]
	return r, err == nil && r.ID == id
}

// Latest returns up to n decisions, the latest first.
func (l *Log) Latest(n uint64) []Record {
	l.mu.Lock()
	defer l.mu.Unlock()
	records := make([]Record, min(n, l.count, remembered))
	for i := range records {
		records[i] = l.records[(l.count-uint64(i))%remembered]
	}
	return records
}
