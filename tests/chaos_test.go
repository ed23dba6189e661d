package tests

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/tests/controlplane"
)

const (
	chaosNodes = 15
	// chaosKills is how many runs are killed, each within chaosLife of its start.
	chaosKills = 4
	chaosLife  = 3 * time.Second
	// churnEvery is the pause between two changes to the cluster.
	churnEvery = 250 * time.Millisecond
)

// chaos is a cluster whose pods come and go while plans are applied to it.
type chaos struct {
	*controlplane.Plane
	t   *testing.T
	rng *rand.Rand
	// sizes has the number of pods that each workload should have.
	sizes map[string]int
	// guarded has the workloads under each disruption budget. The churn leaves them alone.
	guarded [][]string
	// elastic and bare are what the churn changes.
	elastic []*appsv1.Deployment
	bare    []*corev1.Pod
}

func (c *chaos) pod(name string, count int) *corev1.Pod {
	c.sizes[name] = count
	milliCPUs := 250 * (1 + c.rng.IntN(5))
	pod := controlplane.Pod(name, milliCPUs, milliCPUs*(1+c.rng.IntN(4)))
	pod.Spec.TerminationGracePeriodSeconds = new(int64(30)) // so that it holds its room for a moment when it is deleted
	return pod
}

// fill makes about 50 pods, which take about a third of the cluster.
func (c *chaos) fill() {
	c.AddNodesOfSize(chaosNodes, 8, 32)
	for i := range 6 {
		replicas := 2 + c.rng.IntN(4)
		controlplane.Create(c.Plane, controlplane.Deployment(c.pod(fmt.Sprint("web-", i), replicas), replicas))
	}
	for i := range 5 {
		c.elastic = append(c.elastic, controlplane.Deployment(c.pod(fmt.Sprint("elastic-", i), 4), 4))
	}
	controlplane.Create(c.Plane, c.elastic...)
	for i := range 2 {
		controlplane.Create(c.Plane, controlplane.StatefulSet(c.pod(fmt.Sprint("db-", i), 3), 3))
		controlplane.Create(c.Plane, controlplane.FragileJob(c.pod(fmt.Sprint("job-", i), 2), 2))
	}
	c.guarded = [][]string{{"web-0", "web-1"}, {"web-2"}, {"web-3"}, {"web-4"}, {"db-0"}, {"db-1"}}
	for _, apps := range c.guarded {
		controlplane.Create(c.Plane, controlplane.Budget(apps...))
	}
	c.awaitAllRunning()
	c.Kubectl("", "wait", "pdb", "--all", "--timeout=3m", "--for=jsonpath={.status.disruptionsAllowed}=1")
}

func (c *chaos) wanted() (pods int) {
	for _, size := range c.sizes {
		pods += size
	}
	return pods
}

func (c *chaos) awaitAllRunning() { c.AwaitRunning(c.wanted()) }

// churn makes one change: it scales a Deployment, deletes one of its pods, or adds or deletes a bare pod.
func (c *chaos) churn() {
	deployment := c.elastic[c.rng.IntN(len(c.elastic))]
	switch choice := c.rng.IntN(6); {
	case choice < 3:
		c.sizes[deployment.Name] = 2 + c.rng.IntN(7)
		c.Patch(deployment, map[string]any{"spec": map[string]int{"replicas": c.sizes[deployment.Name]}})
	case choice == 3:
		pods := c.Running()
		belongs := func(pod corev1.Pod) bool { return pod.Labels[controlplane.AppLabel] == deployment.Name }
		if i := slices.IndexFunc(pods, belongs); i >= 0 {
			_ = c.Delete(&pods[i]) // Berth may have evicted it first
		}
	case len(c.bare) < 3:
		pod := c.pod(fmt.Sprint("bare-", len(c.sizes)), 1)
		pod.Spec.Containers[0].Resources.Requests = controlplane.Resources(5000, 0) // it will often need a freed node
		controlplane.Create(c.Plane, pod)
		c.bare = append(c.bare, pod)
	default:
		c.sizes[c.bare[0].Name] = 0
		if err := c.Delete(c.bare[0]); err != nil {
			c.t.Errorf("a pod with no controller was lost: %v", err)
		}
		c.bare = c.bare[1:]
	}
}

// checkMoment fails the test if a budget is broken, or a Job has lost a pod.
func (c *chaos) checkMoment(sizes map[string]int, pods []*corev1.Pod) {
	down := func(apps ...string) (count int) {
		for _, app := range apps {
			count += sizes[app]
		}
		return count - serving(pods, apps...)
	}
	for _, apps := range c.guarded {
		if count := down(apps...); count > 1 {
			c.t.Errorf("%d pods of %q are down at once", count, apps)
		}
	}
	if count := down("job-0", "job-1"); count > 0 {
		c.t.Errorf("the Jobs have lost %d pods", count)
	}
}

// applyInChurn changes the cluster until a run ends. It kills the run if that outlives its life.
func (c *chaos) applyInChurn(life time.Duration) error {
	a := startApply(c.t, c.Admin, "--allow=sole-replicas,jobs", "--ready-timeout=15s")
	kill := time.After(life)
	for {
		select {
		case <-a.ended:
			return a.wait()
		case <-kill:
			_ = a.stop(syscall.SIGKILL)
			return nil
		case <-time.After(churnEvery):
			c.churn()
		}
	}
}

func (c *chaos) checkEnd() {
	if !controlplane.Within(time.Minute, func() bool { return len(c.Running()) == c.wanted() }) {
		c.t.Errorf("%d of %d pods run: %s", len(c.Running()), c.wanted(), c.Kubectl("", "get", "pods,nodes"))
	}
	expectTidy(c.t, c.Plane)
	if len(cordonedNodes(c.Plane)) == 0 {
		c.t.Error("no node was freed")
	}
	if failed := c.Kubectl("", "get", "jobs", "-o", "jsonpath={.items[*].status.failed}"); failed != "" {
		c.t.Errorf("pods of Jobs have failed: %s", failed)
	}
}

// runChaos has Berth as the extender if the seed is odd.
func runChaos(t *testing.T, seed uint64) {
	p := controlplane.StartWithControllers(t)
	c := &chaos{Plane: p, t: t, rng: rand.New(rand.NewPCG(seed, 0)), sizes: map[string]int{}}
	stopScheduler := p.Schedule(controlplane.DefaultScheduler, p.Admin, controlplane.DefaultQPS)
	c.fill()
	if seed%2 == 1 {
		stopScheduler()
		startAdvising(t, p)
	}
	sizes := maps.Clone(c.sizes)
	defer p.WatchPods(func(pods []*corev1.Pod) { c.checkMoment(sizes, pods) })()

	for kills := range chaosKills + 1 {
		life := time.Duration(c.rng.Int64N(int64(chaosLife)))
		if kills == chaosKills {
			life = time.Hour
		}
		// A Deployment that shrinks in the middle of a move makes no replacement, which rightly stops a run.
		if err := c.applyInChurn(life); err != nil && !strings.Contains(err.Error(), "no replacement became ready") {
			t.Error(err)
		}
	}
	if err := startApply(t, p.Admin, "--allow=sole-replicas,jobs").wait(); err != nil {
		t.Error(err)
	}
	c.checkEnd()
}

func TestAppliesHarmNothingInChaos(t *testing.T) {
	number := func(variable, otherwise string) uint64 {
		return must(strconv.ParseUint(cmp.Or(os.Getenv(variable), otherwise), 10, 64))
	}
	first := number("BERTH_CHAOS_SEED", "1")
	for i := range number("BERTH_CHAOS_RUNS", "2") {
		t.Run(fmt.Sprint("seed ", first+i), func(t *testing.T) { runChaos(t, first+i) })
	}
}
