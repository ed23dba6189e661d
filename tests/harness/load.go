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
	"time"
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

// Load is requests on one connection, one after another.
type Load struct {
	// Next returns the i-th request. All must succeed.
	Next func(i int) Request
	For  time.Duration
	// Every, if set, is the time from the start of one request to the next.
	Every time.Duration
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
func (p *Process) Measure(ctx context.Context, load Load) (Timing, error) {
	conn, err := p.Dial(ctx)
	if err != nil {
		return Timing{}, err
	}
	defer func() { _ = conn.Close() }()
	var times []time.Duration
	var before Usage
	i := 0
	for _, length := range []time.Duration{load.For / 10, load.For} {
		if before, err = p.Usage(); err != nil {
			return Timing{}, err
		}
		times = times[:0]
		for began := time.Now(); time.Since(began) < length || len(times) == 0; i++ {
			request := load.Next(i)
			time.Sleep(time.Until(began.Add(time.Duration(len(times)) * load.Every)))
			sent := time.Now()
			if status, err := conn.Do(request, io.Discard); err != nil || status >= http.StatusMultipleChoices {
				var reply strings.Builder
				_, _ = conn.Do(request, &reply)
				return Timing{}, errors.Join(fmt.Errorf("%s: status %d %.300s", request.Route, status, &reply), err)
			} else if !request.Untimed {
				times = append(times, time.Since(sent))
			}
		}
	}
	after, err := p.Usage()
	return Summarise(times, after.CPU-before.CPU, after.PeakMB), err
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
