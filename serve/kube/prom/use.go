package prom

import (
	"context"
	"fmt"
	"time"

	"github.com/berth/berth/serve/kube/drain"
)

// useOf has, for each resource, the kubelet's metric and the function that gives a container's use lately.
var useOf = []struct{ resource, function, metric string }{
	{"cpu", "rate", "container_cpu_usage_seconds_total"},
	{"memory", "max_over_time", "container_memory_working_set_bytes"},
}

// Use returns each pod's mean use of cores, and its peak use of memory, over the last ten minutes.
func (c *Client) Use(ctx context.Context) (map[string]drain.Use, error) {
	// A container that has restarted, or is scraped twice, has several series. The pod's own total has no container.
	const expression = "sum by (namespace, pod) (max by (namespace, pod, container) (%s(%s[10m])))"
	pods := map[string]drain.Use{}
	for _, of := range useOf {
		containers := c.series(of.metric, `container!=""`, `container!="POD"`)
		samples, err := c.query(ctx, time.Now(), fmt.Sprintf(expression, of.function, containers))
		if err != nil {
			return nil, err
		}
		if len(samples) == 0 { // to go on would take every node to be cool
			return nil, fmt.Errorf("the Prometheus has no recent series of %s", containers)
		}
		for _, sample := range samples {
			name := label(sample, "namespace") + "/" + label(sample, "pod")
			if pods[name] == nil {
				pods[name] = drain.Use{}
			}
			pods[name][of.resource] = float64(sample.Value)
		}
	}
	return pods, nil
}
