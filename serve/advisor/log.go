package advisor

import (
	"crypto/rand"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/api"
)

const (
	// remembered is how many decisions are kept, and detailed how many placements or moves of each.
	remembered, detailed = 1000, 8
)

// Log is the recent decisions. It is safe for concurrent use.
type Log struct {
	// run tells this process's ids from those of others.
	run string

	mu        sync.Mutex
	decisions [remembered]api.Decision
	count     uint64
}

func newLog() *Log { return &Log{run: strings.ToLower(rand.Text()[:6]) + "-"} }

// add keeps a decision and returns its id. It copies the names that still point into a request.
func (l *Log) add(d api.Decision) string {
	d.Placements, d.Moves = slices.Clone(d.Placements[:min(len(d.Placements), detailed)]), slices.Clone(d.Moves[:min(len(d.Moves), detailed)])
	for i := range d.Placements {
		p := &d.Placements[i]
		if p.Task = strings.Clone(p.Task); p.Host != nil {
			p.Host = new(strings.Clone(*p.Host))
		}
	}
	for i, m := range d.Moves {
		d.Moves[i] = api.Move{Task: strings.Clone(m.Task), From: strings.Clone(m.From), To: strings.Clone(m.To)}
	}
	d.Time = time.Now()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.count++
	d.ID = l.run + strconv.FormatUint(l.count, 10)
	l.decisions[l.count%remembered] = d
	return d.ID
}

// Find returns a decision that is still remembered.
func (l *Log) Find(id string) (api.Decision, bool) {
	n, err := strconv.ParseUint(strings.TrimPrefix(id, l.run), 10, 64)
	l.mu.Lock()
	defer l.mu.Unlock()
	d := l.decisions[n%remembered]
	return d, err == nil && d.ID == id
}

// Latest returns up to n decisions, the latest first.
func (l *Log) Latest(n uint64) api.Decisions {
	l.mu.Lock()
	defer l.mu.Unlock()
	list := api.Decisions{Decisions: make([]api.Decision, min(n, l.count, remembered))}
	for i := range list.Decisions {
		list.Decisions[i] = l.decisions[(l.count-uint64(i))%remembered]
	}
	return list
}
