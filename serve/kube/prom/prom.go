// Package prom reads from Prometheus what a cluster's pods use now, and what pods and nodes it has had.
package prom

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"k8s.io/client-go/transport"
)

// Source says which Prometheus to ask.
type Source struct {
	URL string
	// TokenFile may be empty.
	TokenFile string
	// Labels has NAME=VALUE for each label that every series must have.
	Labels []string
}

// Client asks one Prometheus about one cluster.
type Client struct {
	api      promv1.API
	matchers []string
}

// Connect returns a client. It sends nothing yet.
func (s *Source) Connect() (*Client, error) {
	address, err := url.Parse(s.URL)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("--prometheus must be a URL such as http://localhost:9090")
	}
	c := new(Client)
	for _, label := range s.Labels {
		name, value, found := strings.Cut(label, "=")
		if !found || !model.LegacyValidation.IsValidLabelName(name) {
			return nil, fmt.Errorf("--prometheus-labels %q is not NAME=VALUE", label)
		}
		c.matchers = append(c.matchers, name+"="+strconv.Quote(value))
	}
	carrier := api.DefaultRoundTripper
	if s.TokenFile != "" {
		carrier, err = transport.NewBearerAuthWithRefreshRoundTripper("", s.TokenFile, carrier)
	}
	if err != nil {
		return nil, fmt.Errorf("--prometheus-token-file: %w", err)
	}
	// A redirect is not followed, since the token would go with it.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	sender := &http.Client{Transport: carrier, CheckRedirect: stay}
	client, err := api.NewClient(api.Config{Address: s.URL, Client: sender})
	c.api = promv1.NewAPI(client)
	return c, err
}

// series returns the selector of a metric in this cluster.
func (c *Client) series(metric string, matchers ...string) string {
	return metric + "{" + strings.Join(append(matchers, c.matchers...), ",") + "}"
}

// query evaluates an expression at one time.
func (c *Client) query(ctx context.Context, at time.Time, expression string) (model.Vector, error) {
	const patience = 2 * time.Minute
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	value, _, _, err := c.api.Query(ctx, expression, at)
	if err != nil {
		return nil, fmt.Errorf("asking Prometheus for %s: %w", expression, err)
	}
	vector, _ := value.(model.Vector)
	// A stale or divided series may be NaN, which is no measurement.
	return slices.DeleteFunc(vector, func(s *model.Sample) bool { return !(s.Value >= 0) }), nil
}

func label(sample *model.Sample, name model.LabelName) string { return string(sample.Metric[name]) }
