package kube

import (
	"fmt"
	"log/slog"
	"net/http"
	"testing"

	"github.com/berth/berth/serve/kube/kubetest"
	"github.com/berth/berth/serve/kube/objects"
)

// connect returns a client of a stand-in for the API server.
func connect(t *testing.T, handler http.HandlerFunc) *Client {
	t.Helper()
	kubeconfig, stop, err := kubetest.Serve(handler, t.TempDir())
	t.Cleanup(stop)
	if err != nil {
		t.Fatal(err)
	}
	client, err := (&Target{Kubeconfig: kubeconfig}).Connect(new(objects.Converter))
	if err != nil {
		t.Fatal(err)
	}
	return client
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
	cluster := kubetest.Cluster{}
	for i := range nodes {
		cluster[objects.Nodes] = append(cluster[objects.Nodes], fmt.Sprintf(`{"metadata":{"name":"n%d"}}`, i))
	}
	client := connect(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("continue") {
			kubetest.Refuse(w, http.StatusGone, "Expired")
		} else {
			cluster.ServeHTTP(w, r)
		}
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
		kubetest.Refuse(w, http.StatusForbidden, "Forbidden")
	})
	follower, count := firstListing(t, client, objects.Budgets)
	if count != 0 || !follower.Synced() || follower.Current() {
		t.Errorf("%d objects, synced %t, current %t", count, follower.Synced(), follower.Current())
	}
}
