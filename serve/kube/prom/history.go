package prom

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"
)

// History is read an hour at a time, to stay within what Prometheus will load for one query. Within an hour, it is
// looked at once a step.
const (
	chunk = time.Hour
	step  = 30 * time.Second
)

// History is what kube-state-metrics has seen of a cluster. Its objects have only the fields that it reports.
type History struct {
	// Start is the time of the first sample.
	Start time.Time
	Pods  []*PastPod
	// Nodes is those of the moment at which there were most, and Daemons the pods that ran for their sake then.
	Nodes   []*corev1.Node
	Daemons []*corev1.Pod
}

// PastPod is a pod, and when it held room on its node. Until is zero if it still does.
type PastPod struct {
	*corev1.Pod
	From, Until time.Time
	// firstSeen and lastSeen are when it was first and last pending or running.
	firstSeen, lastSeen time.Time
}

// History reads the pods and nodes of a time that ends now.
func (c *Client) History(ctx context.Context, length time.Duration) (*History, error) {
	end := time.Now()
	r := &reading{Client: c, pods: map[podID]*PastPod{}}
	for to := end; to.After(end.Add(-length)); to = to.Add(-chunk) {
		span := model.Duration(min(chunk, max(length-end.Sub(to), step)).Round(time.Second))
		if err := r.readChunk(ctx, to, span); err != nil {
			return nil, err
		}
	}
	if len(r.pods) == 0 || r.mostNodes == 0 {
		return nil, fmt.Errorf("the Prometheus has no series of %s, or none of %s, in that time: "+
			"does it scrape kube-state-metrics?", c.series("kube_pod_status_phase"), c.series("kube_node_info"))
	}
	h := r.history()
	nodes, err := c.nodesAt(ctx, r.fullest)
	h.Nodes = nodes
	return h, err
}

// reading is the progress of one call of History.
type reading struct {
	*Client
	pods map[podID]*PastPod
	// fullest is the latest time at which there were mostNodes.
	fullest   time.Time
	mostNodes model.SampleValue
	// first and last are the times of the first and the last look that found any pod.
	first, last time.Time
}

func (r *reading) readChunk(ctx context.Context, to time.Time, span model.Duration) error {
	fresh, err := r.readTimes(ctx, to, span)
	if err != nil || len(fresh) == 0 && r.last.IsZero() {
		return err
	}
	for _, part := range podParts {
		samples, err := r.query(ctx, to, part.expression(r.Client, span))
		if err != nil {
			return err
		}
		for _, sample := range samples {
			if pod := fresh[idOf(sample)]; pod != nil {
				part.add(pod, sample)
			}
		}
	}
	return r.countNodes(ctx, to, span)
}

// readTimes notes when pods were alive in a chunk, and returns those that no later chunk had.
func (r *reading) readTimes(ctx context.Context, to time.Time, span model.Duration) (map[podID]*PastPod, error) {
	alive := fmt.Sprintf("timestamp(max by (namespace, pod, uid) (%s) == 1)[%s:%s]",
		r.series("kube_pod_status_phase", `phase=~"Pending|Running"`), span, model.Duration(step))
	fresh := map[podID]*PastPod{}
	for _, function := range []string{"max_over_time", "min_over_time"} {
		samples, err := r.query(ctx, to, function+"("+alive+")")
		if err != nil {
			return nil, err
		}
		for _, sample := range samples {
			id, seen := idOf(sample), timeOf(sample)
			if r.pods[id] == nil {
				r.pods[id] = &PastPod{Pod: id.pod(), lastSeen: seen}
				fresh[id] = r.pods[id]
			}
			r.pods[id].firstSeen = seen
			r.noteLook(seen)
		}
	}
	return fresh, nil
}

func (r *reading) noteLook(at time.Time) {
	if r.first.IsZero() || at.Before(r.first) {
		r.first = at
	}
	if at.After(r.last) {
		r.last = at
	}
}

// countNodes notes the moment of a chunk at which there were most nodes, if no later chunk had as many.
func (r *reading) countNodes(ctx context.Context, to time.Time, span model.Duration) error {
	count := fmt.Sprintf("count(count by (node) (%s))", r.series("kube_node_info"))
	looks := fmt.Sprintf("[%s:%s]", span, model.Duration(step))
	most, err := r.query(ctx, to, "max_over_time("+count+looks+")")
	if err != nil || len(most) == 0 || most[0].Value <= r.mostNodes {
		return err
	}
	when, err := r.query(ctx, to, fmt.Sprintf("max_over_time(timestamp(%s == %s)%s)", count, most[0].Value, looks))
	if len(when) > 0 {
		r.mostNodes = most[0].Value
		r.fullest = timeOf(when[0])
	}
	return err
}

// history settles each pod's times. One that ended with no time of its own is taken to have done so between two looks.
func (r *reading) history() *History {
	h := &History{Start: r.first}
	for _, pod := range r.pods {
		if pod.Spec.NodeName == "" {
			continue
		}
		if pod.From.IsZero() {
			pod.From = pod.firstSeen
		}
		switch {
		case pod.lastSeen.Equal(r.last):
			pod.Until = time.Time{}
		case pod.Until.Before(pod.lastSeen.Add(-chunk)) || pod.Until.Before(pod.From):
			pod.Until = pod.lastSeen.Add(step / 2)
		}
		h.Pods = append(h.Pods, pod)
		if !pod.firstSeen.After(r.fullest) && !pod.lastSeen.Before(r.fullest) && isDaemon(pod.Pod) {
			h.Daemons = append(h.Daemons, pod.Pod)
		}
	}
	return h
}

// timeOf reads a sample whose value is Unix time.
func timeOf(sample *model.Sample) time.Time { return time.Unix(int64(sample.Value), 0) }
