package kube

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/berth/berth/serve/kube/objects"
)

// connect returns a client of a stand-in for the API server.
func connect(t *testing.T, handler http.HandlerFunc) *Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	config := `{current-context: c, contexts: [{name: c, context: {cluster: c}}],
		clusters: [{name: c, cluster: {server: "` + server.URL + `"}}]}`
	target := Target{Kubeconfig: filepath.Join(t.TempDir(), "kubeconfig")}
	if err := os.WriteFile(target.Kubeconfig, []byte("# for a test\n"+config), 0o600); err != nil {
		t.Fatal(err)
	}
	client, err := target.Connect(new(objects.Converter))
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func refuse(w http.ResponseWriter, code int, reason string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_, _ = fmt.Fprintf(w, `{"kind":"Status","apiVersion":"v1","status":"Failure","code":%d,"reason":%q}`, code, reason)
}

// resets is a Sink that passes on the size of each listing.
type resets chan int

func (resets) Set(objects.Object)                            {}
func (resets) Remove(objects.Object)                         {}
func (r resets) Reset(_ *objects.Kind, all []objects.Object) { r <- len(all) }

func firstListing(t *testing.T, client *Client, kind *objects.Kind) (*Follower, int) {
	sink := make(resets, 100)
	follower := client.Follow(kind, sink, slog.New(slog.DiscardHandler))
	go follower.Run(t.Context())
	return follower, <-sink
}

func TestAListWhoseContinueTokenExpiresIsStillWhole(t *testing.T) {
	const nodes = 1200
	client := connect(t, func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		if query.Has("watch") { // as a server does that cannot stream its lists
			refuse(w, http.StatusUnprocessableEntity, "Invalid")
			return
		}
		if query.Has("continue") {
			refuse(w, http.StatusGone, "Expired")
			return
		}
		count, token := nodes, ""
		if limit, _ := strconv.Atoi(query.Get("limit")); limit > 0 && limit < nodes {
			count, token = limit, "more"
		}
		items := make([]string, count)
		for i := range items {
			items[i] = fmt.Sprintf(`{"metadata":{"name":"n%d"}}`, i)
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"kind":"NodeList","apiVersion":"v1","metadata":{"continue":%q},"items":[%s]}`,
			token, strings.Join(items, ","))
	})
	all, err := client.List(t.Context(), objects.Nodes, "")
	if err != nil || len(all) != nodes {
		t.Errorf("a list has %d nodes: %v", len(all), err)
	}
	if _, got := firstListing(t, client, objects.Nodes); got != nodes {
		t.Errorf("a follower has %d nodes", got)
	}
}

func TestAnOptionalKindThatIsForbiddenDoesNotHoldBerthUp(t *testing.T) {
	client := connect(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/apis/policy/v1/poddisruptionbudgets" {
			t.Errorf("asked for %s", r.URL.Path)
		}
		refuse(w, http.StatusForbidden, "Forbidden")
	})
	follower, count := firstListing(t, client, objects.Budgets)
	if count != 0 || !follower.Synced() || follower.Current() {
		t.Errorf("%d objects, synced %t, current %t", count, follower.Synced(), follower.Current())
	}
}
