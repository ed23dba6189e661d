// Package oracle tests that Berth finds the same nodes feasible as a real kube-scheduler does.
//
// Each seed gives a random cluster and some pending pods, the probes. BERTH_ORACLE_CLUSTERS says how many seeds
// to try, and BERTH_ORACLE_SEED gives the first. With -artifacts, go test keeps each cluster that shows a mismatch.
//
// Every claim and class that a probe names exists. The scheduler calls no extender for a pod that lacks one.
package oracle

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/tests/controlplane"
	"github.com/berth/berth/tests/harness"
)

const (
	// usualClusters is also enough for every kind of constraint to decide some node.
	usualClusters = 25
	// mismatchesShown is how many of a cluster's mismatches are described.
	mismatchesShown = 5
	// watchPatience is how long a Berth that is watching has to catch up with a new cluster.
	watchPatience = 30 * time.Second
)

func TestBerthFindsTheSchedulersFeasibleNodes(t *testing.T) {
	first := setting(t, "BERTH_ORACLE_SEED", 1)
	clusters := setting(t, "BERTH_ORACLE_CLUSTERS", usualClusters)
	o := newOracle(t)
	decided := map[string]bool{}
	for seed := first; seed < first+clusters; seed++ {
		c := newCluster(seed)
		c.create(o.plane)
		o.scheduler.judge(t, o.plane, c.probes)
		o.compare(c)
		for _, p := range c.probes {
			if p.kindDecided() {
				decided[p.kind.name] = true
			}
		}
		c.delete(o.plane)
	}
	for _, k := range slices.Concat(families...) {
		if clusters >= usualClusters && !decided[k.name] {
			t.Errorf("%q never decided a node, so it was not tested", k.name)
		}
	}
}

func setting(t *testing.T, name string, usual uint64) uint64 {
	text := os.Getenv(name)
	if text == "" {
		return usual
	}
	value, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return value
}

// oracle is what stays from one cluster to the next.
type oracle struct {
	t         *testing.T
	plane     *controlplane.Plane
	scheduler *scheduler
	berth     harness.Binary
	// watcher is a Berth that learns of every cluster through its watches.
	watcher *harness.Process
}

func newOracle(t *testing.T) *oracle {
	const (
		// With no cache in the API server, a program that has listed the cluster has seen every earlier write.
		noCache = "--watch-cache=false"
		// The scheduler then writes its events one at a time, and is stopped before it has spent much on them.
		oldEvents = "--runtime-config=events.k8s.io/v1=false"
	)
	plane := controlplane.Start(t, noCache, oldEvents, controlplane.PlainLists)
	controlplane.Create(plane, slices.Concat(namespaces(), runtimeClasses(), deviceClasses())...)
	berth, err := harness.Build(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	o := &oracle{t: t, plane: plane, scheduler: newScheduler(t), berth: berth}
	o.watcher = o.startBerth()
	return o
}

// startBerth returns a Berth that has listed the cluster.
func (o *oracle) startBerth() *harness.Process {
	server, err := o.berth.Serve(o.t.Context(), "--kubeconfig", o.plane.Admin)
	if err != nil {
		o.t.Fatal(err)
	}
	o.t.Cleanup(func() { _, _ = server.Stop(syscall.SIGKILL) })
	controlplane.Await(o.t, "Berth", func() bool { return server.Ready(o.t.Context()) })
	return server
}

// compare checks a Berth that has just listed the cluster. On the probes that it gets right, the Berth that has
// watched the cluster being made must then come to agree.
func (o *oracle) compare(c *cluster) {
	fresh := o.startBerth()
	agreed, mismatches := o.ask(fresh, c.probes, c.nodeNames())
	_, _ = fresh.Stop(syscall.SIGKILL)
	o.report(c, "listing", mismatches)

	controlplane.Within(watchPatience, func() bool {
		_, mismatches = o.ask(o.watcher, agreed, c.nodeNames())
		return len(mismatches) == 0
	})
	o.report(c, "watching", mismatches)
}

// ask returns the probes on which Berth agrees with the scheduler, and a description of each of the others.
func (o *oracle) ask(server *harness.Process, probes []*probe, nodes []string) (agreed []*probe, mismatches []string) {
	const mismatch = "%s (%s): only Berth takes %q, and only the scheduler %q, which says: %s"
	for _, p := range probes {
		feasible := o.feasible(server, p.pod, nodes)
		if slices.Equal(feasible, p.feasible) {
			agreed = append(agreed, p)
			continue
		}
		extra := without(feasible, p.feasible)
		missing := without(p.feasible, feasible)
		mismatches = append(mismatches, fmt.Sprintf(mismatch, p.pod.Name, p.about, extra, missing, p.message))
	}
	return agreed, mismatches
}

// feasible returns the nodes that Berth scores above zero. Every probe goes under the same name and UID, so that
// the room held for one does not count against the next.
func (o *oracle) feasible(server *harness.Process, pod *corev1.Pod, nodes []string) []string {
	pod = pod.DeepCopy()
	pod.Name = "probe"
	pod.UID = "probe"
	scores, err := server.Prioritize(o.t.Context(), pod, nodes)
	if err != nil {
		o.t.Fatal(err)
	}
	return slices.DeleteFunc(slices.Clone(nodes), func(node string) bool { return scores[node] == 0 })
}

func without(nodes, others []string) []string {
	return slices.DeleteFunc(slices.Clone(nodes), func(node string) bool { return slices.Contains(others, node) })
}

func (o *oracle) report(c *cluster, how string, mismatches []string) {
	if len(mismatches) == 0 {
		return
	}
	o.t.Errorf("seed %d, after %s: %d of %d probes differ", c.seed, how, len(mismatches), len(c.probes))
	for _, mismatch := range mismatches[:min(len(mismatches), mismatchesShown)] {
		o.t.Log(mismatch)
	}
	name := fmt.Sprintf("seed-%d-%s.json", c.seed, how)
	text, err := json.MarshalIndent(map[string]any{"mismatches": mismatches, "objects": c.objects}, "", " ")
	if err == nil {
		err = os.WriteFile(filepath.Join(o.t.ArtifactDir(), name), text, 0o644)
	}
	if err != nil {
		o.t.Error(err)
	}
}
