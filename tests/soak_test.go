package tests

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/berth/berth/tests/controlplane"
	"github.com/berth/berth/tests/harness"
)

// longestPending is how long a pod may be without a node. The soak's cluster always has room.
const longestPending = 30 * time.Second

// soak is a cluster in chaos, with two replicas of Berth that repack it.
type soak struct {
	*chaos
	leader, standby *harness.Process
	// extender is the replica that the scheduler's calls reach, as they would through a Service.
	extender atomic.Pointer[url.URL]
	// unbound says when each pod was first seen with no node, and longestWait how long any has been.
	unbound     map[types.UID]time.Time
	longestWait time.Duration
	stopWatch   func()
	rollouts    int
}

func startSoak(t *testing.T) *soak {
	p := controlplane.StartWithControllers(t)
	s := &soak{
		chaos:   &chaos{Plane: p, t: t, rng: rand.New(rand.NewPCG(1, 0)), sizes: map[string]int{}},
		unbound: map[types.UID]time.Time{},
	}
	stopScheduler := p.Schedule(controlplane.DefaultScheduler, p.Admin, controlplane.DefaultQPS)
	s.fill()
	stopScheduler()
	s.watch()

	// The first leader weighs each move, as by default. The second makes every move that saves anything.
	flags := []string{"--repack-lease=default/berth", "--repack-every=1s", "--allow=jobs", "--ready-timeout=30s"}
	s.leader = startRepacking(t, p, append(flags, "--move-cost-hours=0.001")...)
	s.extender.Store(must(url.Parse(s.leader.URL)))
	service := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(s.extender.Load()) },
	})
	t.Cleanup(service.Close)
	p.Schedule(shippedConfig(t, service.URL), p.Admin, controlplane.DefaultQPS)
	awaitRounds(t, s.leader, 1)
	s.standby = startRepacking(t, p, flags...)
	awaitState(t, s.standby, "standby")
	return s
}

// watch checks every moment of the pods from now on.
func (s *soak) watch() {
	sizes := maps.Clone(s.sizes)
	s.stopWatch = s.WatchPods(func(pods []*corev1.Pod) {
		s.checkMoment(sizes, pods)
		for _, pod := range pods {
			since, waited := s.unbound[pod.UID]
			if waited {
				s.longestWait = max(s.longestWait, time.Since(since))
			}
			if pod.Spec.NodeName != "" {
				delete(s.unbound, pod.UID)
			} else if !waited {
				s.unbound[pod.UID] = time.Now()
			}
		}
	})
}

// churnFor scales, deletes and rolls out in bursts, with lulls in which Berth can act.
func (s *soak) churnFor(length time.Duration) {
	const burstChanges, lull = 6, 4 * time.Second
	for end := time.Now().Add(length); time.Now().Before(end); time.Sleep(lull) {
		for range burstChanges {
			s.churn()
		}
		s.rollouts++
		s.Kubectl("", "set", "env", "deployment", s.elastic[s.rng.IntN(len(s.elastic))].Name,
			fmt.Sprint("ROLLOUT=", s.rollouts))
	}
}

// loseNode deletes a node and its pods. It adds that node first, so that its loss breaks no budget and fails no Job.
func (s *soak) loseNode() {
	const replicas = 4
	node := controlplane.Node(100, 8, 32)
	node.Annotations = map[string]string{"cluster-autoscaler.kubernetes.io/scale-down-disabled": "true"}
	node.Spec.Taints = []corev1.Taint{{Key: "doomed", Effect: corev1.TaintEffectNoSchedule}}
	node.Labels["doomed"] = "yes"
	pod := s.pod("doomed", replicas)
	pod.Spec.Tolerations = []corev1.Toleration{{Key: "doomed", Operator: corev1.TolerationOpExists}}
	isDoomed := corev1.NodeSelectorRequirement{Key: "doomed", Operator: corev1.NodeSelectorOpExists}
	pod.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
		PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{{
			Weight:     100,
			Preference: corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{isDoomed}},
		}},
	}}
	controlplane.Create(s.Plane, node)
	controlplane.Create(s.Plane, controlplane.Deployment(pod, replicas))
	controlplane.Await(s.t, "pods on the node", func() bool { return controlplane.PerNode(s.Running())[node.Name] > 0 })
	s.Kubectl("", "delete", "node", node.Name)
	s.Kubectl("", "delete", "pods", "--force", "--field-selector=spec.nodeName="+node.Name)
}

func (s *soak) restartAPIServer() {
	s.stopWatch()
	s.RestartAPIServer()
	s.watch()
}

func (s *soak) killLeader() {
	if must(s.standby.Savings(s.t.Context())).Repacking.State != "standby" { // the restart cost the first its Lease
		s.leader, s.standby = s.standby, s.leader
	}
	_, _ = s.leader.Stop(syscall.SIGKILL)
	s.leader = s.standby
	s.extender.Store(must(url.Parse(s.leader.URL)))
}

// movedTwice returns the replacements that were themselves evicted, and counts all the evictions.
func (s *soak) movedTwice() (pods []string, evictions int) {
	podsWith := func(reason string) []string {
		return strings.Fields(s.Kubectl("", "get", "events", "--field-selector=source=berth,reason="+reason,
			"-o", "jsonpath={.items[*].involvedObject.uid}"))
	}
	evicted := podsWith("Evicted")
	return slices.DeleteFunc(podsWith("Moved"), func(uid string) bool { return !slices.Contains(evicted, uid) }),
		len(evicted)
}

// awaitQuiet waits until some rounds in a row have moved nothing.
func (s *soak) awaitQuiet() (moves int) {
	const quietRounds = 3
	for moves = -1; ; {
		now := awaitRounds(s.t, s.leader, quietRounds).Repacking.Moves
		if now == moves {
			return moves
		}
		moves = now
	}
}

func TestRepackingHarmsNothingInASoak(t *testing.T) {
	fifth := must(time.ParseDuration(cmp.Or(os.Getenv("BERTH_SOAK"), "40s"))) / 5
	s := startSoak(t)
	s.churnFor(fifth)
	s.loseNode()
	s.churnFor(fifth)
	s.restartAPIServer()
	s.churnFor(fifth)
	s.killLeader()
	early := must(s.leader.Usage())
	s.churnFor(fifth)

	s.awaitAllRunning()
	moves := s.awaitQuiet()
	time.Sleep(fifth)
	if now := awaitRounds(t, s.leader, 1).Repacking; now.Moves != moves {
		t.Errorf("under steady load, %d pods moved", now.Moves-moves)
	}
	s.stopWatch()
	s.checkEnd()
	late := must(s.leader.Usage())
	twice, evictions := s.movedTwice()
	t.Logf("%d rollouts, %d evictions; a pod was pending for %s at most; memory went from %.0f to %.0f MB",
		s.rollouts, evictions, s.longestWait.Round(time.Second), early.ResidentMB, late.ResidentMB)
	if len(twice) > 0 || evictions == 0 {
		t.Errorf("these pods moved twice: %q", twice)
	}
	// The model is loaded, and the heap first grows, when a replica begins to lead.
	if s.longestWait > longestPending || late.ResidentMB > 1.5*early.ResidentMB {
		t.Fail()
	}
}
