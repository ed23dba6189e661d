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
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", strings.TrimPrefix(p.URL, "http://"))
	return &Conn{conn, bufio.NewReaderSize(conn, 1<<16), p.Token}, err
}

// Head is the start of a request whose body has so many bytes.
func (c *Conn) Head(route string, bytes int) []byte {
	return fmt.Appendf(nil, "%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n", route, c.Token, bytes)
}

// Do sends a request, and copies the reply's body to out.
func (c *Conn) Do(r Request, out io.Writer) (status int, err error) {
	if _, err := (&net.Buffers{c.Head(r.Route, len(r.Body)), r.Body}).WriteTo(c.Conn); err != nil {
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
	return Timing{cpu / time.Duration(n), times[n/2], times[n*99/100], peakMB, n}
}

// Measure times a load, after a tenth as long of warming up.
func (p *Process) Measure(ctx context.Context, load Load) (_ Timing, err error) {
	conns := make([]*Conn, max(load.Connections, 1))
	for i := range conns {
		if conns[i], err = p.Dial(ctx); err != nil {
			return Timing{}, err
		}
		defer func() { _ = conns[i].Close() }()
	}
	var before Usage
	var sent atomic.Int64
	times := make([][]time.Duration, len(conns))
	for _, load.For = range []time.Duration{load.For / 10, load.For} {
		if before, err = p.Usage(); err != nil {
			return Timing{}, err
		}
		var group errgroup.Group
		for i, conn := range conns {
			group.Go(func() (err error) {
				times[i], err = load.send(conn, &sent)
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return Timing{}, err
		}
	}
	after, err := p.Usage()
	return Summarise(slices.Concat(times...), after.CPU-before.CPU, after.PeakMB), err
}

func (load *Load) send(conn *Conn, sent *atomic.Int64) (times []time.Duration, err error) {
	for began := time.Now(); time.Since(began) < load.For || len(times) == 0; {
		request := load.Next(int(sent.Add(1)) - 1)
		time.Sleep(time.Until(began.Add(time.Duration(len(times)) * load.Every)))
		start := time.Now()
		if status, err := conn.Do(request, io.Discard); err != nil || status >= http.StatusMultipleChoices {
			var reply strings.Builder
			_, _ = conn.Do(request, &reply)
			return nil, errors.Join(fmt.Errorf("%s: status %d %.300s", request.Route, status, &reply), err)
		} else if !request.Untimed {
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

// ExtenderCalls returns kube-scheduler's calls for ever other pods, on the nodes node-0, node-1 and so on.
func ExtenderCalls(nodes int) func(int) Request {
	order := rand.Perm(nodes)
	names := List(nodes, func(i int) string { return fmt.Sprintf(`"node-%d"`, order[i]) })
	return func(i int) Request {
		return Request{Route: "POST /v1/kubernetes/prioritize", Body: fmt.Appendf(nil, `{"Pod":{"metadata":{"name":"p","namespace":"n","uid":"%d"},"spec":{"containers":[`+
			`{"name":"c","image":"app","resources":{"requests":{"cpu":"%dm","memory":"%dMi"}}}]}},"Nodes":null,"NodeNames":[%s]}`, i%nodes, 50+rand.IntN(500), 50+rand.IntN(2000), names)}
	}
}
