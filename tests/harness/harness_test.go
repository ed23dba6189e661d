package harness

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/berth/berth/api"
)

func TestSummarise(t *testing.T) {
	var times []time.Duration
	for i := range 200 {
		times = append(times, time.Duration(199-i))
	}
	want := Timing{CPU: 5, P50: 100, P99: 198, PeakMB: 7, Count: 200}
	if got := Summarise(times, 1000, 7); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestACommandKeepsOnlyTheRuntimesSettings(t *testing.T) {
	t.Setenv("BERTH_STEPS", "1")
	t.Setenv("BERTH_OFFLINE", "1")
	env := Binary("berth").Command(t.Context()).Env
	if slices.Contains(env, "BERTH_STEPS=1") || !slices.Contains(env, "BERTH_OFFLINE=1") {
		t.Error("BERTH_STEPS should be dropped, and BERTH_OFFLINE kept")
	}
}

func TestBuildTakesAReadyBinary(t *testing.T) {
	ready, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("BERTH_BIN", ready)
	binary, err := Build(t.Context(), t.TempDir())
	if target, _ := os.Readlink(string(binary)); err != nil || target != ready {
		t.Errorf("it links to %q: %v", target, err)
	}
	t.Setenv("BERTH_BIN", ready+"-missing")
	if _, err := Build(t.Context(), t.TempDir()); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("for a missing binary, got %v", err)
	}
}

// dialEcho connects to a server that replies with the request's token and body, and refuses a DELETE.
func dialEcho(t *testing.T) *Conn {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Method == http.MethodDelete {
			w.WriteHeader(http.StatusConflict)
		}
		_, _ = fmt.Fprintf(w, "%s %s", r.Header.Get("Authorization"), body)
	}))
	t.Cleanup(server.Close)
	process := &Process{Client: api.Client{URL: server.URL, Token: "t"}}
	conn, err := process.Dial(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func TestALoadGoesOnUntilItHasTimedARequest(t *testing.T) {
	load := Load{Next: func(i int) Request { return Request{Route: "GET /", Untimed: i < 2} }}
	var sent atomic.Int64
	times, err := load.send(dialEcho(t), &sent)
	if err != nil || len(times) != 1 || sent.Load() != 3 {
		t.Errorf("timed %d of %d requests: %v", len(times), sent.Load(), err)
	}
}

func TestARefusalEndsALoadWithItsReason(t *testing.T) {
	load := Load{For: time.Minute, Next: func(int) Request { return Request{Route: "DELETE /", Body: []byte("x")} }}
	_, err := load.send(dialEcho(t), new(atomic.Int64))
	if err == nil || err.Error() != "DELETE /: status 409 Bearer t x" {
		t.Errorf("got %v", err)
	}
}

func TestExtenderCallsNameEveryNodeAndFollowTheirGenerator(t *testing.T) {
	first := ExtenderCallsFrom(rand.New(rand.NewPCG(1, 2)), 3)(0).Body
	again := ExtenderCallsFrom(rand.New(rand.NewPCG(1, 2)), 3)(0).Body
	var call struct{ NodeNames []string }
	if err := json.Unmarshal(first, &call); err != nil {
		t.Fatal(err)
	}
	slices.Sort(call.NodeNames)
	if !bytes.Equal(first, again) || !slices.Equal(call.NodeNames, []string{"node-0", "node-1", "node-2"}) {
		t.Errorf("got %s and %s", first, again)
	}
}
