package stress

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/berth/berth/tests/harness"
)

// capMB is 1 GiB. The server's peak resident memory is held to it, as a container's would be.
const capMB = 1 << 30 / 1e6

// besiegers is how many clients send abuses at once.
const besiegers = 50

// abuse is a body that must be refused. With pause, it is sent a byte at a time.
type abuse struct {
	name  string
	body  []byte
	pause time.Duration
}

func abuses() []abuse {
	hosts := harness.List(1e6, func(i int) string { return fmt.Sprintf(`{"id":"%d","capacity":{"cpu":1}}`, i) })
	tasks := harness.List(1e6, func(i int) string { return fmt.Sprintf(`{"id":"%d","request":{}}`, i) })
	return []abuse{
		{name: "oversized", body: []byte(strings.Repeat(" ", 65<<20))},
		{name: "nested", body: []byte(`{"hosts":` + strings.Repeat("[", 8<<20))},
		{name: "a million hosts", body: []byte(`{"tasks":[],"hosts":[` + hosts + `]}`)},
		{name: "a million tasks", body: []byte(`{"tasks":[],"hosts":[{"id":"a","capacity":{},"tasks":[` +
			tasks + `]}]}`)},
		{name: "slow", body: []byte(strings.Repeat(" ", 1e4)), pause: 100 * time.Millisecond},
	}
}

// send returns an error if the abuse was accepted. A connection that is cut counts as a refusal.
func (a abuse) send(ctx context.Context, server *harness.Process) error {
	conn, err := server.Dial(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	go a.write(conn)
	status, err := conn.Reply(io.Discard)
	if err == nil && (status < http.StatusBadRequest || status == http.StatusInternalServerError) {
		return fmt.Errorf("a body that is %s got the status %d", a.name, status)
	}
	return nil
}

// write sends the request, until it is all sent or the connection closes.
func (a abuse) write(conn *harness.Conn) {
	if _, err := conn.Write(conn.Head("POST /v1/placements", len(a.body))); err != nil {
		return
	}
	pieceBytes := len(a.body)
	if a.pause > 0 {
		pieceBytes = 1
	}
	for piece := range slices.Chunk(a.body, pieceBytes) {
		if _, err := conn.Write(piece); err != nil {
			return
		}
		time.Sleep(a.pause)
	}
}

// siege is abuses sent to a server until some time.
type siege struct {
	server *harness.Process
	kinds  []abuse
	end    time.Time

	mu       sync.Mutex
	refusals int
	slowest  []time.Duration // for each kind
}

// repeat sends one kind of abuse until the end.
func (s *siege) repeat(ctx context.Context, kind int) error {
	for time.Now().Before(s.end) {
		began := time.Now()
		if err := s.kinds[kind].send(ctx, s.server); err != nil {
			return err
		}
		s.mu.Lock()
		s.refusals++
		s.slowest[kind] = max(s.slowest[kind], time.Since(began))
		s.mu.Unlock()
	}
	return nil
}

// timeValidCalls makes valid calls until the end, at least one, and returns how long each took.
func (s *siege) timeValidCalls(ctx context.Context) ([]time.Duration, error) {
	conn, err := s.server.Dial(ctx)
	if err != nil {
		return nil, err
	}
	c := newCaller(conn, clusterKeepers) // the first number that keeps no cluster
	var times []time.Duration
	for time.Now().Before(s.end) || times == nil {
		began := time.Now()
		if err := c.next(); err != nil {
			return nil, err
		}
		times = append(times, time.Since(began))
	}
	return times, nil
}

// figures describes a siege that has ended.
func (s *siege) figures(peakMB float64, valid harness.Timing) string {
	var slowest []string
	for i, kind := range s.kinds {
		slowest = append(slowest, fmt.Sprintf("%s %.1f s", kind.name, s.slowest[i].Seconds()))
	}
	return fmt.Sprintf("Under siege by %d clients: %d bodies refused, peak memory %.0f MB; "+
		"%d small requests answered, p50 %s, p99 %s.\nSlowest refusals: %s.",
		besiegers, s.refusals, peakMB,
		valid.Count, valid.P50.Round(10*time.Microsecond), valid.P99.Round(time.Millisecond),
		strings.Join(slowest, "; "))
}

// besiege checks that a server refuses abuses within its memory, and meanwhile answers a valid caller.
func besiege(ctx context.Context, server *harness.Process, size Size) (string, error) {
	kinds := abuses()
	s := &siege{server: server, kinds: kinds, end: time.Now().Add(size.Siege)}
	s.slowest = make([]time.Duration, len(kinds))
	var group errgroup.Group
	for client := range besiegers {
		group.Go(func() error { return s.repeat(ctx, client%len(kinds)) })
	}
	times, callErr := s.timeValidCalls(ctx)
	abuseErr := group.Wait()
	usage, usageErr := server.Usage()
	if err := errors.Join(callErr, abuseErr, usageErr); err != nil {
		return "", err
	}
	figures := s.figures(usage.PeakMB, harness.Summarise(times, 0, 0))
	if usage.PeakMB > capMB {
		return figures, errors.New("memory passed 1 GiB")
	}
	return figures, nil
}
