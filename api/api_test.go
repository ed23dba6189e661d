package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestAQuantityIsANumberOrAString(t *testing.T) {
	var got Resources
	err := json.Unmarshal([]byte(`{"a":0.10,"b":"2Gi","c":1e3}`), &got)
	if want := (Resources{"a": "0.10", "b": "2Gi", "c": "1e3"}); err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	if err := json.Unmarshal([]byte(`{"a":true}`), &got); err == nil {
		t.Error("true was read as a quantity")
	}
}

// answering returns a client of a server that gives one reply, and where it writes down the last request.
func answering(t *testing.T, status int, reply string) (*Client, *string) {
	seen := new(string)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		*seen = strings.TrimSpace(fmt.Sprintln(r.Header.Get("Authorization"), r.Method, r.RequestURI, string(body)))
		w.WriteHeader(status)
		_, _ = io.WriteString(w, reply)
	}))
	t.Cleanup(server.Close)
	return &Client{URL: server.URL + "/", Token: "t"}, seen
}

func errorOf[T any](_ T, err error) error { return err }

func TestWhatTheClientSends(t *testing.T) {
	c, seen := answering(t, http.StatusOK, `{}`)
	ctx := t.Context()
	check := func(err error, want string) {
		t.Helper()
		if err != nil || *seen != "Bearer t "+want {
			t.Errorf("sent %s with %v, want %s", *seen, err, want)
		}
	}
	check(errorOf(c.Place(ctx, &PlacementRequest{Hosts: []Host{}, Tasks: []Task{}})),
		`POST /v1/placements {"hosts":[],"tasks":[]}`)
	check(errorOf(c.Plan(ctx, &PlanRequest{Cluster: "c", MaxMoves: new(0)})),
		`POST /v1/plans {"cluster":"c","max_moves":0}`)
	check(errorOf(c.Capacity(ctx, &CapacityRequest{ArrivalRate: 1, ServiceRate: 2})),
		`POST /v1/capacity {"arrival_rate":1,"service_rate":2}`)
	check(errorOf(c.Register(ctx, "a/b", nil)), `PUT /v1/clusters/a%2Fb {"hosts":[]}`)
	check(errorOf(c.Change(ctx, "c", &ClusterChange{Ended: []string{"x"}})), `PATCH /v1/clusters/c {"ended":["x"]}`)
	check(errorOf(c.RegisterAt(ctx, "c", nil, 0)), `PUT /v1/clusters/c {"now_seconds":0,"hosts":[]}`)
	check(errorOf(c.Change(ctx, "c", &ClusterChange{Moved: []Move{{Task: "x", To: "a"}}})),
		`PATCH /v1/clusters/c {"moved":[{"task":"x","to":"a"}]}`)
	check(errorOf(c.Cluster(ctx, "c")), `GET /v1/clusters/c`)
	check(errorOf(c.Models(ctx)), `GET /v1/models`)
}

func TestAnErrorReplyIsAProblem(t *testing.T) {
	for reply, want := range map[string]string{
		`{"title":"Bad Gateway","status":502,"detail":"it is down"}`: "it is down (502 Bad Gateway)",
		`<html>a proxy's page</html>`:                                " (502 Bad Gateway)",
	} {
		c, _ := answering(t, http.StatusBadGateway, reply)
		_, err := c.Models(t.Context())
		if _, ok := errors.AsType[*Problem](err); !ok || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func jsonNames(value any) (names []string) {
	for field := range reflect.TypeOf(value).Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

func TestTheTypesHaveTheFieldsOfTheOpenAPIDocument(t *testing.T) {
	var document struct {
		Components struct {
			Schemas map[string]struct{ Properties map[string]any }
		}
	}
	text, err := OpenAPI()
	if err := errors.Join(err, json.Unmarshal(text, &document)); err != nil {
		t.Fatal(err)
	}
	for _, value := range []any{
		Task{}, Host{}, Power{}, Constraints{}, Selector{}, Requirement{}, TaskAffinity{}, Term{}, Spread{}, Taint{},
		Toleration{}, Port{}, Volume{}, PlacementRequest{}, PlacementReply{}, Placement{}, Explanation{}, Policy{},
		PlanRequest{}, PlanReply{}, CapacityRequest{}, CapacityReply{}, ClusterChange{}, Cluster{}, Clusters{},
		Models{}, Model{}, ModelChange{}, Decision{}, Decisions{}, Health{}, Problem{},
		Overview{}, HostSummary{}, HostDetail{}, TaskSummary{}, Prospect{},
	} {
		name := reflect.TypeOf(value).Name()
		documented := slices.Sorted(maps.Keys(document.Components.Schemas[name].Properties))
		if fields := jsonNames(value); !slices.Equal(fields, documented) {
			t.Errorf("%s has %v, and the document %v", name, fields, documented)
		}
	}
}
