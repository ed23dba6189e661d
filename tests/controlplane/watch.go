package controlplane

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
)

// WatchPods calls look with all the pods after every change to one, so that no moment is missed. It does so on a
// goroutine of its own, until stop is called. If the watch breaks before then, the test fails.
func (p *Plane) WatchPods(look func([]*corev1.Pod)) (stop func()) {
	p.t.Helper()
	var list corev1.PodList
	p.check(p.send(http.MethodGet, "/api/v1/pods", nil, &list))
	ctx, cancel := context.WithCancel(p.t.Context())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		if err := p.followPods(ctx, &list, look); ctx.Err() == nil {
			p.t.Errorf("the watch of pods broke: %v", err)
		}
	}()
	return func() {
		cancel()
		<-ended
	}
}

func (p *Plane) followPods(ctx context.Context, list *corev1.PodList, look func([]*corev1.Pod)) error {
	pods := map[types.UID]*corev1.Pod{}
	for _, pod := range list.Items {
		pods[pod.UID] = &pod
	}
	url := p.url + "/api/v1/pods?watch=true&resourceVersion=" + list.ResourceVersion
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := p.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	changes := json.NewDecoder(response.Body)
	for {
		var change struct {
			Type   watch.EventType
			Object *corev1.Pod
		}
		if err := changes.Decode(&change); err != nil {
			return err
		}
		pods[change.Object.UID] = change.Object
		if change.Type == watch.Deleted {
			delete(pods, change.Object.UID)
		}
		look(slices.Collect(maps.Values(pods)))
	}
}
