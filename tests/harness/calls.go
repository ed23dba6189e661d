package harness

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
)

// Call sends one request with the server's token, for the routes that api.Client lacks. The body may be nil.
func (p *Process) Call(ctx context.Context, method, path string, body []byte) (status int, text string, err error) {
	request, err := http.NewRequestWithContext(ctx, method, p.URL+path, bytes.NewReader(body))
	if err != nil {
		return 0, "", err
	}
	request.Header.Set("Authorization", "Bearer "+p.Token)
	reply, err := cmp.Or(p.HTTP, http.DefaultClient).Do(request)
	if err != nil {
		return 0, "", err
	}
	defer reply.Body.Close()
	content, err := io.ReadAll(reply.Body)
	return reply.StatusCode, string(content), err
}

// Ready reports whether the server says that it is ready.
func (p *Process) Ready(ctx context.Context) bool {
	status, _, err := p.Call(ctx, http.MethodGet, "/readyz", nil)
	return err == nil && status == http.StatusOK
}

// Metric returns the value of a series, which is named as /metrics prints it.
func (p *Process) Metric(ctx context.Context, series string) (float64, error) {
	_, text, err := p.Call(ctx, http.MethodGet, "/metrics", nil)
	if err != nil {
		return 0, err
	}
	for line := range strings.Lines(text) {
		if value, found := strings.CutPrefix(line, series+" "); found {
			return strconv.ParseFloat(strings.TrimSpace(value), 64)
		}
	}
	return 0, fmt.Errorf("the metrics lack %s", series)
}

// Prioritize calls the extender as kube-scheduler does, and returns the score of each node.
func (p *Process) Prioritize(ctx context.Context, pod any, nodes []string) (map[string]int, error) {
	body, err := json.Marshal(map[string]any{"Pod": pod, "NodeNames": nodes})
	if err != nil {
		return nil, err
	}
	status, text, err := p.Call(ctx, http.MethodPost, "/v1/kubernetes/prioritize", body)
	if err != nil {
		return nil, err
	}
	var entries []struct {
		Host  string
		Score int
	}
	if status != http.StatusOK || json.Unmarshal([]byte(text), &entries) != nil {
		return nil, fmt.Errorf("the extender answered %d %s", status, text)
	}
	scores := map[string]int{}
	for _, entry := range entries {
		scores[entry.Host] = entry.Score
	}
	return scores, nil
}
