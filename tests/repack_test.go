package tests

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/api"
	"github.com/berth/berth/tests/controlplane"
	"github.com/berth/berth/tests/harness"
)

// startRepacking starts a Berth that frees every node that it can, at once. Its log is shown if the test fails.
func startRepacking(t *testing.T, p *controlplane.Plane, flags ...string) *harness.Process {
	usual := []string{"--kubeconfig", p.Admin, "--repack", "--repack-every=500ms", "--min-node-age=0s",
		"--move-cost-hours=0"}
	server := start(t, append(usual, flags...)...)
	t.Cleanup(func() {
		if log, _ := server.Stop(syscall.SIGKILL); t.Failed() {
			t.Log(log)
		}
	})
	awaitReady(t, server)
	return server
}

func awaitSavings(t *testing.T, server *harness.Process, what string, holds func(*api.Savings) bool) *api.Savings {
	t.Helper()
	var savings *api.Savings
	controlplane.Await(t, what, func() bool {
		savings = must(server.Savings(t.Context()))
		return holds(savings)
	})
	return savings
}

func awaitState(t *testing.T, server *harness.Process, state string) *api.Savings {
	t.Helper()
	return awaitSavings(t, server, "the state "+state, func(s *api.Savings) bool { return s.Repacking.State == state })
}

// awaitRounds waits until so many more rounds have ended.
func awaitRounds(t *testing.T, server *harness.Process, more int) *api.Savings {
	t.Helper()
	wanted := must(server.Savings(t.Context())).Repacking.Rounds + more
	return awaitSavings(t, server, "rounds", func(s *api.Savings) bool { return s.Repacking.Rounds >= wanted })
}

// spreadThinly has the default scheduler spread some services over nodes, and then stops it.
func spreadThinly(p *controlplane.Plane, nodes, services, replicas int) {
	stop := p.Schedule(controlplane.DefaultScheduler, p.Admin, controlplane.DefaultQPS)
	defer stop()
	p.AddNodes(nodes)
	deploy(p, controlplane.Pod("web", 1000, 1024), services, replicas)
	p.AwaitRunning(services * replicas)
}

func scheduleBy(t *testing.T, p *controlplane.Plane, server *harness.Process) {
	p.Schedule(shippedConfig(t, server.URL), p.Admin, controlplane.DefaultQPS)
}

// mostDraining reads from the Events how many nodes were cordoned and not yet empty at once.
func mostDraining(p *controlplane.Plane) (most int) {
	draining := map[string]bool{}
	events := p.Kubectl("", "get", "events", "--field-selector=involvedObject.kind=Node,source=berth",
		"--sort-by=.metadata.resourceVersion", "--no-headers", "-o", "custom-columns=:.involvedObject.name,:.reason")
	for line := range strings.Lines(events) {
		words := strings.Fields(line)
		delete(draining, words[0])
		if words[1] == "Cordoned" {
			draining[words[0]] = true
		}
		most = max(most, len(draining))
	}
	return most
}

func TestRepackingKeepsToItsLimits(t *testing.T) {
	const nodes, services, replicas = 8, 4, 4
	p := controlplane.StartWithControllers(t)
	spreadThinly(p, nodes, services, replicas)
	p.Kubectl("", "cordon", "node-7")

	tomorrow := time.Now().UTC().AddDate(0, 0, 2).Weekday().String()
	closed := startRepacking(t, p, "--repack-window", tomorrow+" 01:00-02:00")
	awaitState(t, closed, "closed")
	young := startRepacking(t, p, "--min-node-age=1h")
	if got := awaitRounds(t, young, 2); got.BlockedNodes != nodes {
		t.Errorf("young nodes gave %+v", got)
	}
	brief := startRepacking(t, p, "--kube-mode=shadow", "--max-round-moves=4", "--repack-every=1h")
	imagined := func(s *api.Savings) bool { return s.WithRepacking != nil }
	if got := awaitSavings(t, brief, "a round", imagined).WithRepacking; got.Moves == 0 || got.Moves > 4 {
		t.Errorf("a round of at most 4 moves gave %+v", got)
	}
	_, _ = brief.Stop(syscall.SIGTERM)
	_, _ = closed.Stop(syscall.SIGTERM)
	_, _ = young.Stop(syscall.SIGTERM)

	p.Kubectl("", "annotate", "namespace", "default", "berth/pause-repack=incident")
	server := startRepacking(t, p, "--max-draining-nodes=2")
	scheduleBy(t, p, server)
	awaitState(t, server, "paused")
	expectCordoned(t, p, "while it may not act", "node-7")

	p.Kubectl("", "annotate", "namespace", "default", "berth/pause-repack-")
	got := awaitRounds(t, server, 3)
	if got.NodesInUse != 2 || got.Repacking.FailedRounds > 0 || mostDraining(p) != 2 {
		t.Errorf("%d nodes were drained at once, and it ended with %+v", mostDraining(p), got)
	}
	expectTidy(t, p)

	// Even a pause does not keep a pod from the node that it needs. The operator's cordon stays.
	p.Kubectl("", "annotate", "namespace", "default", "berth/pause-repack=incident")
	deploy(p, controlplane.Pod("large", 15_000, 0), 1, nodes-3)
	p.AwaitRunning(services*replicas + nodes - 3)
	expectCordoned(t, p, "after a burst", "node-7")

	p.Kubectl("", "annotate", "namespace", "default", "berth/pause-repack-")
	controlplane.Create(p, controlplane.Pod("homeless", 15_000, 0))
	awaitState(t, server, "pending")
}

func TestAServiceWhoseNewPodsCannotStartLosesOneReplica(t *testing.T) {
	const replicas = 6
	p := controlplane.StartWithControllers(t)
	spreadThinly(p, replicas, 1, replicas)
	p.StopKubelets()
	server := startRepacking(t, p, "--ready-timeout=2s")
	scheduleBy(t, p, server)
	got := awaitRounds(t, server, 4).Repacking
	if got.Moves != 1 || got.FailedRounds != 1 || len(p.Running()) != replicas-1 {
		t.Errorf("%d pods run, after %+v", len(p.Running()), got)
	}
}

func TestASoleReplicaIsNeverDown(t *testing.T) {
	p := controlplane.StartWithControllers(t)
	stop := p.Schedule(controlplane.DefaultScheduler, p.Admin, controlplane.DefaultQPS)
	p.AddNodes(3)
	var sole []*appsv1.Deployment
	for i := range 3 {
		sole = append(sole, controlplane.Deployment(controlplane.Pod(fmt.Sprint("sole-", i), 4000, 0), 1))
	}
	sole[2].Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType
	controlplane.Create(p, sole...)
	p.Kubectl("", "create", "pdb", "all-up", "--selector=app=sole-0", "--min-available=1")
	before := p.AwaitRunning(3)
	stop()

	defer p.WatchPods(func(pods []*corev1.Pod) {
		for _, d := range sole {
			if serving(pods, d.Name) == 0 {
				t.Errorf("%s is down", d.Name)
			}
		}
	})()
	server := startRepacking(t, p, "--surge")
	scheduleBy(t, p, server)
	got := awaitRounds(t, server, 3)
	after := p.AwaitRunning(3)
	if got.NodesInUse != 1 || got.Repacking.Moves != 2 || before[2].UID != after[2].UID {
		t.Errorf("two pods should have joined the one that cannot surge: %+v", got)
	}
}

// serving counts the pods of some apps that run and are not being deleted.
func serving(pods []*corev1.Pod, apps ...string) (count int) {
	for _, pod := range pods {
		serves := pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil
		if serves && slices.Contains(apps, pod.Labels[controlplane.AppLabel]) {
			count++
		}
	}
	return count
}

func TestShadowModeChangesNothingAndSaysWhatItWouldSave(t *testing.T) {
	const nodes = 12
	p := controlplane.StartWithControllers(t)
	spreadThinly(p, nodes, 1, 4)
	prices := write(t, "prices.csv", "instance_type,price_per_hour\nc16-m64,2\n")
	server := startRepacking(t, p, "--kube-mode=shadow", "--prices", prices)
	scheduleBy(t, p, server)
	awaitSavings(t, server, "a first look", func(s *api.Savings) bool { return s.WithAdvice != nil })
	deploy(p, controlplane.Pod("later", 1000, 1024), 4, 4)
	p.AwaitRunning(20)
	now := time.Now()
	isLater := func(s *api.Savings) bool { return s.Measured.Sub(now) > time.Second }
	got := awaitSavings(t, server, "a later look", isLater)

	// Advice fills the 4 nodes that were in use. 20 cores would fit on 2, for the 2 moves that empty the others.
	advice, repacking := got.WithAdvice, got.WithRepacking
	if got.CostPerHour != 2*nodes || advice.CostPerHour != 2*4 || advice.Moves != 0 || advice.Saved <= 0 {
		t.Errorf("%+v, with advice %+v", got, advice)
	}
	if repacking.CostPerHour != 2*2 || repacking.Moves != 2 || repacking.Saved <= advice.Saved {
		t.Errorf("with repacking %+v", repacking)
	}
	if cost := must(server.Metric(t.Context(), `berth_shadow_cost_per_hour{with="repacking"}`)); cost != 4 {
		t.Errorf("the metric says %v", cost)
	}
	expectCordoned(t, p, "in shadow mode")
}
