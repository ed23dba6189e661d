package serve_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/models"
	"github.com/berth/berth/models/modeltest"
	"github.com/berth/berth/serve"
	"github.com/berth/berth/serve/guard"
	"github.com/berth/berth/serve/servetest"
)

func TestACallerWithoutCredentialsReadsAndChangesNothing(t *testing.T) {
	s := servetest.Start(t, serve.Config{
		Catalog: servetest.Catalog(t, t.TempDir()),
		Access:  guard.Access{Token: "caller", AdminToken: "admin"},
	})
	caller := []string{"Authorization", "Bearer caller"}
	for _, route := range s.Handler.Router().Routes() {
		path := strings.NewReplacer(":name", "c", ":id", "1", ":file", "main.js").Replace(route.Path)
		if slices.Contains([]string{"/", "/status/main.js", "/healthz", "/readyz", "/openapi.json"}, path) {
			status, _ := s.Do("GET", path, "")
			expect(t, path, status, 200)
			continue
		}
		s.Refused(route.Method, path, `{"hosts":[]}`, 401, "token")
		s.Refused(route.Method, path, `{"hosts":[]}`, 401, "token", "Authorization", "Bearer ")
		if strings.HasPrefix(path, "/v1/models/") {
			s.Refused(route.Method, path, "", 401, "admin token", caller...)
		}
	}
	expect(t, "clusters", len(servetest.Call[api.Clusters](s, "GET", "/v1/clusters", "", caller...).Clusters), 0)
	s = servetest.Start(t, serve.Config{})
	s.Refused("POST", "/v1/models/pack/rollback", "", 403, "are off", "Authorization", "Bearer ")
}

func TestAWebPageCanNeitherChangeNorReadState(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	const body = `{"hosts":[],"tasks":[]}`
	s.Refused("POST", "/v1/placements", body, 403, "another site", "Sec-Fetch-Site", "cross-site")
	s.Refused("POST", "/v1/placements", body, 403, "another site", "Origin", "http://localhost:3000")
	s.Refused("GET", "/v1/clusters", "", 403, "allowed-hosts", "Host", "rebound.example:8080")
	s.Refused("POST", "/v1/placements", body, 403, "allowed-hosts",
		"Host", "rebound.example", "Sec-Fetch-Site", "same-origin")
	servetest.Call[api.PlacementReply](s, "POST", "/v1/placements", body,
		"Host", "localhost:8080", "Origin", "http://localhost:8080")
}

// running serves on a real listener, with its time-outs. stop begins the drain, and waits for its end.
func running(t *testing.T, config serve.Config) (address string, stop func() error) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	done, handler := make(chan error, 1), servetest.Start(t, config).Handler
	go func() { done <- handler.Run(ctx, listener) }()
	return listener.Addr().String(), func() error {
		cancel()
		return <-done
	}
}

// begin sends a request's head and the start of its body. finish sends the rest and returns the reply.
func begin(t *testing.T, address string, length int, start string) (finish func(rest string) string) {
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	const head = "POST /v1/placements HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
	_, _ = io.WriteString(conn, fmt.Sprintf(head, length)+start)
	return func(rest string) string {
		_, _ = io.WriteString(conn, rest)
		reply, err := http.ReadResponse(bufio.NewReader(conn), nil)
		if err != nil {
			return err.Error()
		}
		defer reply.Body.Close()
		return fmt.Sprint(reply.StatusCode, " ", reply.Header.Get("Retry-After"))
	}
}

const nothing = `{"hosts":[],"tasks":[]}`

func TestSlowAndLargeCallersAreCutOffWhileSmallOnesAreAnswered(t *testing.T) {
	address, _ := running(t, serve.Config{Bounds: guard.Bounds{ReadTimeout: time.Second, BytesInFlight: 1000}})
	slow := begin(t, address, 100, "{")
	expect(t, "past the bytes in flight", begin(t, address, 100_000, strings.Repeat(" ", 100_000))(""), "503 1")
	expect(t, "past the largest body", begin(t, address, 1<<30, "")(""), "413 ")
	expect(t, "a small request", begin(t, address, len(nothing), nothing)(""), "200 ")
	expect(t, "a slow one", slow(""), "408 ")
}

func TestWorkWaitsForATurnAndStopsWhenTheCallerHasGone(t *testing.T) {
	entered, left := make(chan bool), make(chan bool)
	s := servetest.Start(t, serve.Config{
		Catalog: servetest.Catalog(t, t.TempDir()),
		Access:  guard.Access{AdminToken: "admin"},
		Bounds:  guard.Bounds{Concurrent: 1, QueueTimeout: time.Millisecond, WorkTimeout: time.Hour},
		Gate: func(ctx context.Context, _, _ *models.Model) error {
			close(entered)
			<-ctx.Done()
			close(left)
			return ctx.Err()
		},
	})
	ctx, leave := context.WithCancel(t.Context())
	body := strings.NewReader(`{"gate":true,"version":"` + add(s, modeltest.Numbered(1)) + `"}`)
	request := httptest.NewRequestWithContext(ctx, "POST", "http://localhost/v1/models/pack/activate", body)
	request.Header.Set(admin[0], admin[1])
	go s.Handler.ServeHTTP(httptest.NewRecorder(), request)
	<-entered
	s.Refused("POST", "/v1/placements", nothing, 503, "max-concurrent")
	leave()
	<-left

	// A long batch looks at its context too.
	s = servetest.Start(t, serve.Config{Bounds: guard.Bounds{WorkTimeout: time.Nanosecond}})
	batch := `{"hosts":[],"tasks":[` + repeat(100, `{"id":"t%d","request":{}}`) + `]}`
	s.Refused("POST", "/v1/placements", batch, 503, "work-timeout")
}

func TestACallInFlightOutlivesTheDrain(t *testing.T) {
	address, stop := running(t, serve.Config{DrainDelay: 200 * time.Millisecond})
	finish, stopped := begin(t, address, len(nothing), nothing[:5]), make(chan error)
	expect(t, "a later call", begin(t, address, len(nothing), nothing)(""), "200 ")
	go func() { stopped <- stop() }()
	for listening := error(nil); listening == nil; time.Sleep(10 * time.Millisecond) {
		_, listening = (&api.Client{URL: "http://" + address}).Models(t.Context())
	}
	expect(t, "the call in flight", finish(nothing[5:]), "200 ")
	expect(t, "the server's end", <-stopped, nil)
}
