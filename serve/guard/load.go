package guard

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/spf13/pflag"

	"github.com/berth/berth/serve/fault"
)

// Bounds is how much the server takes on at once. A zero field takes the default of its flag.
type Bounds struct {
	Concurrent, Connections                int
	BytesInFlight                          int64
	QueueTimeout, ReadTimeout, WorkTimeout time.Duration
}

var defaults = Bounds{Concurrent: 64, Connections: 2048, BytesInFlight: 160 << 20, QueueTimeout: time.Second, ReadTimeout: 5 * time.Second, WorkTimeout: 30 * time.Second}

// Flags binds the settings.
func (b *Bounds) Flags(f *pflag.FlagSet) {
	f.IntVar(&b.Concurrent, "max-concurrent", defaults.Concurrent, "most requests worked on at once; of those over 1 MiB, one for each core")
	f.IntVar(&b.Connections, "max-connections", defaults.Connections, "most open connections")
	f.Int64Var(&b.BytesInFlight, "max-bytes-in-flight", defaults.BytesInFlight, "most bytes of request bodies held at once, past the first 64 KiB of each")
	f.DurationVar(&b.QueueTimeout, "queue-timeout", defaults.QueueTimeout, "how long a request waits for its turn before a 503")
	f.DurationVar(&b.ReadTimeout, "read-timeout", defaults.ReadTimeout, "how long a caller has to send a request, plus a second for each MiB sent")
	f.DurationVar(&b.WorkTimeout, "work-timeout", defaults.WorkTimeout, "how long Berth works on one request")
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
	b.Concurrent, b.Connections = max(cmp.Or(b.Concurrent, defaults.Concurrent), 1), max(cmp.Or(b.Connections, defaults.Connections), 1)
	b.BytesInFlight, b.QueueTimeout = cmp.Or(b.BytesInFlight, defaults.BytesInFlight), cmp.Or(b.QueueTimeout, defaults.QueueTimeout)
	b.ReadTimeout, b.WorkTimeout = cmp.Or(b.ReadTimeout, defaults.ReadTimeout), cmp.Or(b.WorkTimeout, defaults.WorkTimeout)
	return &Load{Bounds: b, turns: make(chan struct{}, b.Concurrent), largeTurns: make(chan struct{}, min(runtime.GOMAXPROCS(0), b.Concurrent))}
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
	if b.read += int64(n); b.read <= freeBytes {
		return n, err
	}
	budget := b.load.BytesInFlight
	if b.read > LargeBytes {
		budget -= budget / 5
	}
	b.counted += int64(n)
	if b.load.bytes.Add(int64(n)) > budget {
		return n, fault.New(http.StatusServiceUnavailable, "Berth holds as many request bytes as it may (max-bytes-in-flight); try again")
	}
	if mebibytes := b.read >> 20; mebibytes > before>>20 && err == nil {
		// A writer with no deadlines, as in a test, has none to extend.
		_ = http.NewResponseController(b.writer).SetReadDeadline(b.began.Add(b.load.ReadTimeout + time.Duration(mebibytes)*time.Second))
	}
	return n, err
}

// Release gives the body's bytes back.
func (b *Body) Release() { b.load.bytes.Add(-b.counted) }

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
		return nil, fault.New(http.StatusServiceUnavailable, "Berth is working on as many requests as it may (max-concurrent); try again")
	}
}
