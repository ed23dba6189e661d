package guard

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/berth/berth/serve/fault"
)

// Bounds is how much the server takes on at once. A zero field takes its value from DefaultBounds.
type Bounds struct {
	// Concurrent is the most requests that are worked on at once, and Connections the most that are open.
	Concurrent, Connections int
	// BytesInFlight is the most bytes of bodies that are held at once.
	BytesInFlight int64
	// A request waits QueueTimeout for its turn, and is worked on for WorkTimeout. Its caller has ReadTimeout to send
	// it, and a second more for each MiB sent.
	QueueTimeout, WorkTimeout, ReadTimeout time.Duration
}

// DefaultBounds is the bounds of a server that is given no others.
var DefaultBounds = Bounds{
	Concurrent:    64,
	Connections:   2048,
	BytesInFlight: 160 << 20,
	QueueTimeout:  time.Second,
	ReadTimeout:   5 * time.Second,
	WorkTimeout:   30 * time.Second,
}

// Load holds the server to its bounds. Large requests have their own share of turns and of bytes,
// so a flood of them cannot keep small ones out.
type Load struct {
	Bounds
	turns, largeTurns chan struct{}
	bytes             atomic.Int64
}

const (
	// freeBytes of each body are not counted; the bound on connections bounds them.
	freeBytes = 64 << 10
	// LargeBytes is where a large request begins.
	LargeBytes = 1 << 20
)

// NewLoad returns an idle Load.
func NewLoad(b Bounds) *Load {
	b.Concurrent = max(cmp.Or(b.Concurrent, DefaultBounds.Concurrent), 1)
	b.Connections = max(cmp.Or(b.Connections, DefaultBounds.Connections), 1)
	b.BytesInFlight = cmp.Or(b.BytesInFlight, DefaultBounds.BytesInFlight)
	b.QueueTimeout = cmp.Or(b.QueueTimeout, DefaultBounds.QueueTimeout)
	b.ReadTimeout = cmp.Or(b.ReadTimeout, DefaultBounds.ReadTimeout)
	b.WorkTimeout = cmp.Or(b.WorkTimeout, DefaultBounds.WorkTimeout)
	return &Load{
		Bounds:     b,
		turns:      make(chan struct{}, b.Concurrent),
		largeTurns: make(chan struct{}, min(runtime.GOMAXPROCS(0), b.Concurrent)),
	}
}

// Body is a request's body, counted against the bytes in flight as it arrives. Counting what is
// only promised would let a slow caller hold the whole budget.
type Body struct {
	load          *Load
	from          io.Reader
	writer        http.ResponseWriter
	began         time.Time
	read, counted int64
}

// Meter starts to count a request's body. The caller must Release it.
func (l *Load) Meter(w http.ResponseWriter, r *http.Request) Body {
	return Body{load: l, from: r.Body, writer: w, began: time.Now()}
}

// Read implements io.Reader.
func (b *Body) Read(p []byte) (int, error) {
	n, err := b.from.Read(p)
	before := b.read
	b.read += int64(n)
	if b.read <= freeBytes {
		return n, err
	}
	budget := b.load.BytesInFlight
	if b.read > LargeBytes {
		budget -= budget / 5 // the last fifth is kept for small requests
	}
	b.counted += int64(n)
	if b.load.bytes.Add(int64(n)) > budget {
		return n, fault.New(fault.KindBusy,
			"Berth holds as many request bytes as it may (max-bytes-in-flight); try again")
	}
	if mebibytes := b.read >> 20; mebibytes > before>>20 && err == nil {
		deadline := b.began.Add(b.load.ReadTimeout + time.Duration(mebibytes)*time.Second)
		// A writer with no deadlines, as in a test, has none to extend.
		_ = http.NewResponseController(b.writer).SetReadDeadline(deadline)
	}
	return n, err
}

// Release gives back the bytes that have been read so far.
func (b *Body) Release() {
	b.load.bytes.Add(-b.counted)
	b.counted = 0
}

// Turn waits for a turn to work on a body of so many bytes. The caller must receive from it when done.
func (l *Load) Turn(ctx context.Context, bytes int) (done <-chan struct{}, err error) {
	turns := l.turns
	if bytes > LargeBytes {
		turns = l.largeTurns
	}
	select {
	case turns <- struct{}{}:
		return turns, nil
	default:
	}
	select {
	case turns <- struct{}{}:
		return turns, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(l.QueueTimeout):
		return nil, fault.New(fault.KindBusy,
			"Berth is working on as many requests as it may (max-concurrent); try again")
	}
}
