package oracle

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/berth/berth/tests/controlplane"
)

// schedulerConfig turns off the plugins that would evict pods or free devices for a probe.
const schedulerConfig = controlplane.DefaultScheduler + `
percentageOfNodesToScore: 100
profiles: [{plugins: {postFilter: {disabled: [{name: "*"}]}}}]
extenders: [{urlPrefix: %q, filterVerb: filter, nodeCacheCapable: true, httpTimeout: 1m}]
`

// scheduler finds out which nodes kube-scheduler takes to be feasible. It is a filter extender that notes the
// nodes on offer and rejects them all, so every probe stays pending and the cluster stays as it is.
type scheduler struct {
	config string

	mutex   sync.Mutex
	offered map[types.UID][]string
}

func newScheduler(t *testing.T) *scheduler {
	s := &scheduler{offered: map[types.UID][]string{}}
	extender := httptest.NewServer(s)
	t.Cleanup(extender.Close)
	s.config = fmt.Sprintf(schedulerConfig, extender.URL)
	return s
}

func (s *scheduler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var call struct {
		Pod       corev1.Pod
		NodeNames []string
	}
	if err := json.NewDecoder(r.Body).Decode(&call); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.offered[call.Pod.UID] = slices.Sorted(slices.Values(call.NodeNames))
	_, _ = io.WriteString(w, `{"NodeNames": []}`)
}

// judge gives each probe its feasible nodes. It runs a new kube-scheduler, which tries no pod until it has listed
// the whole cluster.
func (s *scheduler) judge(t *testing.T, plane *controlplane.Plane, probes []*probe) {
	stop := plane.Schedule(s.config, plane.Admin, controlplane.UnlimitedQPS)
	defer stop()
	var verdicts map[types.UID]corev1.PodCondition
	controlplane.Await(t, "the scheduler's verdicts", func() bool {
		verdicts = verdictsOf(plane.Pods("spec.nodeName="))
		return len(verdicts) == len(probes)
	})
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, p := range probes {
		verdict := verdicts[p.pod.UID]
		if verdict.Reason != corev1.PodReasonUnschedulable {
			t.Fatalf("the scheduler failed on %s: %s", p.about, verdict.Message)
		}
		p.message = verdict.Message
		p.feasible = s.offered[p.pod.UID] // the extender is not called if there is none
	}
}

// verdictsOf returns what the scheduler has written on each pod that it has tried.
func verdictsOf(pods []corev1.Pod) map[types.UID]corev1.PodCondition {
	verdicts := map[types.UID]corev1.PodCondition{}
	for _, pod := range pods {
		for _, condition := range pod.Status.Conditions {
			if condition.Type == corev1.PodScheduled {
				verdicts[pod.UID] = condition
			}
		}
	}
	return verdicts
}
