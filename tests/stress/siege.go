package stress

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/berth/berth/tests/harness"
)

// capMB is 1 GiB. The server's peak resident memory is held to it, as a container's would be.
const capMB = 1 << 30 / 1e6

// abuse is a body that must be refused. With pause, it is sent a byte at a time.
type abuse struct {
	name  string
	body  []byte
	pause time.Duration
}

func abuses() []abuse {
	return []abuse{
		{name: "oversized", body: []byte(strings.Repeat(" ", 65<<20))},
		{name: "nested", body: []byte(`{"hosts":` + strings.Repeat("[", 8<<20))},
		{name: "a million hosts", body: []byte(`{"tasks":[],"hosts":[` + harness.List(1e6, func(i int) string { return fmt.Sprintf(`{"id":"%d","capacity":{"cpu":1}}`, i) }) + `]}`)},
		{name: "a million tasks", body: []byte(`{"tasks":[],"hosts":[{"id":"a","capacity":{},"tasks":[` + harness.List(1e6, func(i int) string { return fmt.Sprintf(`{"id":"%d","request":{}}`, i) }) + `]}]}`)},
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
	go func() {
		_, err := conn.Write(conn.Head("POST /v1/placements", len(a.body)))
		for rest := a.body; err == nil && len(rest) > 0; time.Sleep(a.pause) {
			n := len(rest)
			if a.pause > 0 {
				n = 1
			}
			_, err = conn.Write(rest[:n])
			rest = rest[n:]
		}
	}()
	if status, err := conn.Reply(io.Discard); err == nil && (status < http.StatusBadRequest || status == http.StatusInternalServerError) {
		return fmt.Errorf("a body that is %s got the status %d", a.name, status)
	}
	return nil
}

func besiege(ctx context.Context, server *harness.Process, size Size) (string, error) {
	kinds, end := abuses(), time.Now().Add(size.Siege)
	var mu sync.Mutex
	var answered []time.Duration
	refusals, slowest := 0, make([]time.Duration, len(kinds))
	var group errgroup.Group
	for client := range 50 {
		group.Go(func() (err error) {
			for kind := client % len(kinds); err == nil && time.Now().Before(end); {
				began := time.Now()
				err = kinds[kind].send(ctx, server)
				mu.Lock()
				refusals, slowest[kind] = refusals+1, max(slowest[kind], time.Since(began))
				mu.Unlock()
			}
			return err
		})
	}
	conn, err := server.Dial(ctx)
	for c := newCaller(conn, 99); err == nil && (time.Now().Before(end) || answered == nil); {
		began := time.Now()
		err = c.next()
		answered = append(answered, time.Since(began))
	}
	err = errors.Join(err, group.Wait())
	usage, failure := server.Usage()
	if err := errors.Join(err, failure); err != nil {
		return "", err
	}
	small := harness.Summarise(answered, 0, 0)
	figures := fmt.Sprintf("Under siege by 50 clients: %d bodies refused, peak memory %.0f MB; %d small requests answered, p50 %s, p99 %s.\nSlowest refusals:",
		refusals, usage.PeakMB, small.Count, small.P50.Round(10*time.Microsecond), small.P99.Round(time.Millisecond))
	for i, kind := range kinds {
		figures += fmt.Sprintf(" %s %.1f s;", kind.name, slowest[i].Seconds())
	}
	if usage.PeakMB > capMB {
		err = errors.New("memory passed 1 GiB")
	}
	return strings.TrimSuffix(figures, ";") + ".", err
}
