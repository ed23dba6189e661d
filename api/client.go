package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

// Client calls a Berth server. An error reply is returned as a *Problem.
type Client struct {
	// URL is the server's address, such as "http://127.0.0.1:8080".
	URL string
	// Token, if set, is sent as a bearer token.
	Token string
	// HTTP makes the calls. Nil means http.DefaultClient.
	HTTP *http.Client
}

// Place asks where tasks should go.
func (c *Client) Place(ctx context.Context, request *PlacementRequest) (*PlacementReply, error) {
	return call[PlacementReply](ctx, c, http.MethodPost, "/v1/placements", request)
}

// Plan asks for a migration plan.
func (c *Client) Plan(ctx context.Context, request *PlanRequest) (*PlanReply, error) {
	return call[PlanReply](ctx, c, http.MethodPost, "/v1/plans", request)
}

// Capacity asks for the figures of an M/M/S queue.
func (c *Client) Capacity(ctx context.Context, request *CapacityRequest) (*CapacityReply, error) {
	return call[CapacityReply](ctx, c, http.MethodPost, "/v1/capacity", request)
}

// Savings asks what repacking has done to the watched Kubernetes cluster or, in shadow mode, would have.
func (c *Client) Savings(ctx context.Context) (*Savings, error) {
	return call[Savings](ctx, c, http.MethodGet, "/v1/savings", nil)
}

// Register makes a cluster of hosts, or replaces its hosts.
func (c *Client) Register(ctx context.Context, name string, hosts []Host) (*Cluster, error) {
	return c.register(ctx, name, hosts, nil)
}

// RegisterAt is Register for a cluster on the caller's clock. Every later request for it must give NowSeconds.
func (c *Client) RegisterAt(ctx context.Context, name string, hosts []Host, nowSeconds float64) (*Cluster, error) {
	return c.register(ctx, name, hosts, &nowSeconds)
}

func (c *Client) register(ctx context.Context, name string, hosts []Host, nowSeconds *float64) (*Cluster, error) {
	hosts = append([]Host{}, hosts...) // never nil, which would leave the field out
	change := &ClusterChange{NowSeconds: nowSeconds, Hosts: hosts}
	return call[Cluster](ctx, c, http.MethodPut, "/v1/clusters/"+url.PathEscape(name), change)
}

// Change tells the server what has happened in a cluster.
func (c *Client) Change(ctx context.Context, name string, change *ClusterChange) (*Cluster, error) {
	return call[Cluster](ctx, c, http.MethodPatch, "/v1/clusters/"+url.PathEscape(name), change)
}

// Cluster returns a cluster's hosts and held advice.
func (c *Client) Cluster(ctx context.Context, name string) (*Cluster, error) {
	return call[Cluster](ctx, c, http.MethodGet, "/v1/clusters/"+url.PathEscape(name), nil)
}

// Models lists the server's policies.
func (c *Client) Models(ctx context.Context) (*Models, error) {
	return call[Models](ctx, c, http.MethodGet, "/v1/models", nil)
}

func call[Reply any](ctx context.Context, c *Client, method, path string, body any) (*Reply, error) {
	var encoded bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&encoded).Encode(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(c.URL, "/")+path, &encoded)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	response, err := cmp.Or(c.HTTP, http.DefaultClient).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		problem := &Problem{Status: response.StatusCode, Title: http.StatusText(response.StatusCode)}
		_ = json.NewDecoder(response.Body).Decode(problem) // a proxy's error need not be JSON
		return nil, problem
	}
	reply := new(Reply)
	if err := json.NewDecoder(response.Body).Decode(reply); err != nil {
		return nil, fmt.Errorf("reading the reply of %s %s: %w", method, path, err)
	}
	return reply, nil
}
