package harness

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// Request is one HTTP request. Route is a method and a path.
type Request struct {
	Route string
	Body  []byte
	// Untimed is for a request that only sets up the next.
	Untimed bool
}

// Conn is one connection to a server. It costs less than an http.Client, which shares the cores
// with the server that it times.
type Conn struct {
	net.Conn
	replies *bufio.Reader
	// Token, if set, is sent as a bearer token.
	Token string
}

// Dial connects to the server.
func (p *Process) Dial(ctx context.Context) (*Conn, error) {
	const bufferBytes = 1 << 16
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", strings.TrimPrefix(p.URL, "http://"))
	return &Conn{Conn: conn, replies: bufio.NewReaderSize(conn, bufferBytes), Token: p.Token}, err
}

// Head is the start of a request whose body has so many bytes.
func (c *Conn) Head(route string, bytes int) []byte {
	const head = "%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n"
	return fmt.Appendf(nil, head, route, c.Token, bytes)
}

// Do sends a request, and copies the reply's body to out.
func (c *Conn) Do(r Request, out io.Writer) (status int, err error) {
	message := net.Buffers{c.Head(r.Route, len(r.Body)), r.Body}
	if _, err := message.WriteTo(c.Conn); err != nil {
		return 0, err
	}
	return c.Reply(out)
}

// Reply reads one reply.
func (c *Conn) Reply(out io.Writer) (status int, err error) {
	reply, err := http.ReadResponse(c.replies, nil)
	if err != nil {
		return 0, err
	}
	defer reply.Body.Close()
	_, err = io.Copy(out, reply.Body)
	return reply.StatusCode, err
}

// Load is requests, one after another on each connection.
type Load struct {
	// Next returns the i-th request. All must succeed.
	Next func(i int) Request
	For  time.Duration
	// Every, if set, is the time from the start of one request to the next.
	Every time.Duration
	// Connections is how many send at once. Zero means one.
	Connections int
}

// Timing is what one operation costs. CPU includes that of untimed requests.
type Timing struct {
	CPU, P50, P99 time.Duration
	PeakMB        float64
	Count         int
}

// Summarise returns the timing of operations that took these times, and so much CPU in all.
func Summarise(times []time.Duration, cpu time.Duration, peakMB float64) Timing {
	slices.Sort(times)
	n := len(times)
	return Timing{CPU: cpu / time.Duration(n), P50: times[n/2], P99: times[n*99/100], PeakMB: peakMB, Count: n}
}

// Measure times a load, after a tenth as long of warming up.
func (p *Process) Measure(ctx context.Context, load Load) (Timing, error) {
	var conns []*Conn
	for range max(load.Connections, 1) {
		conn, err := p.Dial(ctx)
		if err != nil {
			return Timing{}, err
		}
		defer func() { _ = conn.Close() }()
		conns = append(conns, conn)
	}
	var sent atomic.Int64
	warmUp := load
	warmUp.For /= 10
	if _, err := warmUp.sendOnAll(conns, &sent); err != nil {
		return Timing{}, err
	}
	before, err := p.Usage()
	if err != nil {
		return Timing{}, err
	}
	times, err := load.sendOnAll(conns, &sent)
	if err != nil {
		return Timing{}, err
	}
	after, err := p.Usage()
	return Summarise(times, after.CPU-before.CPU, after.PeakMB), err
}

// sendOnAll sends on every connection at once. They number their requests by the shared count.
func (load *Load) sendOnAll(conns []*Conn, sent *atomic.Int64) ([]time.Duration, error) {
	times := make([][]time.Duration, len(conns))
	var group errgroup.Group
	for i, conn := range conns {
		group.Go(func() (err error) {
			times[i], err = load.send(conn, sent)
			return err
		})
	}
	err := group.Wait()
	return slices.Concat(times...), err
}

// send returns how long each timed request took. It times at least one.
func (load *Load) send(conn *Conn, sent *atomic.Int64) (times []time.Duration, err error) {
	began := time.Now()
	for time.Since(began) < load.For || len(times) == 0 {
		request := load.Next(int(sent.Add(1)) - 1)
		due := began.Add(time.Duration(len(times)) * load.Every)
		time.Sleep(time.Until(due))
		start := time.Now()
		status, err := conn.Do(request, io.Discard)
		if err != nil || status >= http.StatusMultipleChoices {
			var reply strings.Builder
			_, _ = conn.Do(request, &reply) // the first reply was discarded, so ask again for the reason
			return nil, errors.Join(fmt.Errorf("%s: status %d %.300s", request.Route, status, &reply), err)
		}
		if !request.Untimed {
			times = append(times, time.Since(start))
		}
	}
	return times, nil
}

// List joins n items with commas.
func List(n int, item func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ",")
}

// ExtenderCalls returns kube-scheduler's calls, each for a pod of a random size, on the nodes node-0,
// node-1 and so on.
func ExtenderCalls(nodes int) func(int) Request {
	return ExtenderCallsFrom(rand.New(sharedSource{}), nodes)
}

// sharedSource is math/rand's own source, which is safe for concurrent use.
type sharedSource struct{}

func (sharedSource) Uint64() uint64 { return rand.Uint64() }

// ExtenderCallsFrom is ExtenderCalls with a given generator, which each call draws from.
func ExtenderCallsFrom(r *rand.Rand, nodes int) func(int) Request {
	const call = `{"Pod":{"metadata":{"name":"p","namespace":"n","uid":"%d"},"spec":{"containers":[` +
		`{"name":"c","image":"app","resources":{"requests":{"cpu":"%dm","memory":"%dMi"}}}]}},` +
		`"Nodes":null,"NodeNames":[%s]}`
	order := r.Perm(nodes)
	names := List(nodes, func(i int) string { return fmt.Sprintf(`"node-%d"`, order[i]) })
	return func(i int) Request {
		body := fmt.Appendf(nil, call, i%nodes, 50+r.IntN(500), 50+r.IntN(2000), names)
		return Request{Route: "POST /v1/kubernetes/prioritize", Body: body}
	}
}
