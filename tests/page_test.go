package tests

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/berth/berth/api"
	"github.com/berth/berth/serve/kube/kubetest"
	"github.com/berth/berth/serve/kube/objects"
	"github.com/berth/berth/tests/harness"
)

func sized(id string, cores int) api.Task {
	return api.Task{ID: id, Request: api.Resources{
		"cpu": api.Quantity(fmt.Sprint(cores)), "memory": api.Quantity(fmt.Sprint(4*cores, "Gi")),
	}}
}

// registerEast registers hosts of 16 cores at 0.5 an hour. Each has a task of 4 cores, and every third's is pinned.
func registerEast(t *testing.T, server *harness.Process, count int) {
	hosts := make([]api.Host, count)
	for i := range hosts {
		task := sized(fmt.Sprint("app-", i), 4)
		task.Pinned = i%3 == 0
		hosts[i] = api.Host{
			ID: fmt.Sprintf("node-%04d", i), Capacity: sized("", 16).Request, PricePerHour: new(0.5),
			Tasks: []api.Task{task},
		}
	}
	must(server.Register(t.Context(), "east", hosts))
}

func placeOnEast(t *testing.T, server *harness.Process, dryRun bool, tasks ...api.Task) *api.PlacementReply {
	request := &api.PlacementRequest{Cluster: "east", Tasks: tasks, DryRun: dryRun, Explain: true}
	return must(server.Place(t.Context(), request))
}

func TestThePageAnswersAnOperatorsQuestions(t *testing.T) {
	server := start(t)
	registerEast(t, server, 300)
	var batch []api.Task
	for i := range 40 {
		batch = append(batch, sized(fmt.Sprint("web-", i), 1))
	}
	placed := placeOnEast(t, server, false, append(batch, sized("whale", 17))...).Placements[33]
	placeOnEast(t, server, true, sized("what-if", 2))

	page := browse(t, server.URL)
	page.sees("#cost", "150 an hour", "300 of 300 hosts are in use", "room is held for 40")
	page.sees("#prospect", "would free", "a task is pinned", "such as app-")
	page.sees("#trouble", "In 1 of the last 2 decisions, a task got no host")
	page.sees("#hosts + p", "Showing 10 of 300 hosts")
	page.sees("#decisions", "what-if → node-", "dry run", "in a batch that placed 40 of 41 tasks")

	// By keyboard alone: find the host of a task, open it, and ask why the task is there.
	page.do(chromedp.SendKeys("#host-search", "WEB-33"))
	page.sees("#hosts + p", "Showing 1 of 1 host")
	page.do(chromedp.KeyEvent(kb.Tab + kb.Tab + kb.Enter))
	page.sees("#hosts details[open]", *placed.Host, "web-33", "advised, and not yet started")
	page.do(chromedp.Focus(`[aria-label="Why is web-33 here?"]`), chromedp.KeyEvent(kb.Enter))
	page.sees("#decisions + p", "Showing 1 of the 1 that match")
	page.do(chromedp.Focus("#decisions summary"), chromedp.KeyEvent(kb.Enter))
	page.sees("#decisions details[open]", placed.Explanation.Why, "Of the other hosts:", "Show the other 40")

	// A later decision appears above the one that is being read, which keeps the focus.
	placeOnEast(t, server, true, sized("web-33-again", 1))
	page.sees("#decisions", "web-33-again")
	page.await(`document.activeElement.matches("#decisions details[open] > summary")`)
	page.do(chromedp.Click("#send"))
	page.sees("#reply", "web → ", "won over")
	page.fitsBothScreens("page")

	page.do(chromedp.Click("#decisions details[open] button"))
	page.sees("#decisions details[open]", "whale got no host", "short of cpu")
	page.do(chromedp.SendKeys("#route", kb.ArrowDown), chromedp.Click("#send"))
	page.sees("#reply", "1 move would free 1 host and save 0.4 an hour")
}

func TestThePageStaysSmallOnALargeCluster(t *testing.T) {
	server := start(t)
	registerEast(t, server, 5000)
	page := browse(t, server.URL)
	page.sees("#cost", "2,500 an hour")
	page.sees("#prospect", "would free")
	page.do(chromedp.SendKeys("#host-search", "node-4999"))
	page.sees("#hosts", "node-4999")
	page.await(`document.querySelectorAll("*").length < 500 &&
		performance.getEntriesByType("resource").every((call) => call.decodedBodySize < 20000)`)
}

func TestThePageShowsAWatchedCluster(t *testing.T) {
	const node = `{"metadata": {"name": %q}, "status": {"allocatable": {"cpu": "4", "memory": "16Gi", "pods": "9"}}}`
	const pod = `{"metadata": {"name": "on-%s", "namespace": "shop", "uid": %[1]q, "ownerReferences": [%s]},
		"spec": {"nodeName": %[1]q, "containers": [{"resources": {"requests": {"cpu": "1", "memory": "1Gi"}}}]}}`
	cluster := kubetest.Cluster{objects.Budgets: nil}
	const replicaSet = `{"kind": "ReplicaSet", "uid": "web", "controller": true}`
	for name, owner := range map[string]string{"a": "", "b": replicaSet} {
		cluster[objects.Nodes] = append(cluster[objects.Nodes], fmt.Sprintf(node, name))
		cluster[objects.Pods] = append(cluster[objects.Pods], fmt.Sprintf(pod, name, owner))
	}
	kubeconfig, stop, err := kubetest.Serve(cluster, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	server := start(t, "--kubeconfig", kubeconfig, "--kube-mode", "shadow", "--allow", "sole-replicas")
	awaitReady(t, server)
	page := browse(t, server.URL)
	page.sees("#cost", "2 average hosts", "This is an estimate", "Watched")
	page.sees("#prospect", "1 move would free 1 host", "such as shop/on-a on a")
	page.do(chromedp.Click("#hosts summary"))
	page.sees("#hosts details[open]", "shop/on-a", "1 cpu")
	page.fitsBothScreens("watched")
}

func TestThePageAsksForATokenAndKeepsIt(t *testing.T) {
	page := browse(t, start(t, "--token", "caller").URL)
	page.sees("#login", "Berth needs a token")
	page.do(chromedp.KeyEvent("wrong" + kb.Enter))
	page.sees("#login", "Berth refused that token")
	page.do(chromedp.KeyEvent("caller" + kb.Enter))
	page.sees("#models", "shipped")
	page.do(chromedp.Reload())
	page.sees("main", "No cluster is registered or watched", "Nothing that Berth can see")
}

func TestThePageSaysWhenItsDataIsStale(t *testing.T) {
	server := start(t, "--max-cluster-age", "1s")
	registerEast(t, server, 3)
	page := browse(t, server.URL)
	page.sees("#trouble", "The cluster east is stale")
	page.sees("#cost", "These figures are stale")

	signal := func(s syscall.Signal) {
		if err := server.Cmd.Process.Signal(s); err != nil {
			t.Error(err)
		}
	}
	signal(syscall.SIGSTOP)
	defer signal(syscall.SIGCONT)
	page.sees("#outage", "Berth is not answering. What you see is from")
	page.fitsBothScreens("paused")
	signal(syscall.SIGCONT)
	page.await(`document.getElementById("outage").hidden && !document.querySelector(".outdated")`)
}

func TestThePageShowsMarkupAsText(t *testing.T) {
	const name = `<img src=x onerror="document.title='owned'">`
	server := start(t)
	must(server.Register(t.Context(), "east", []api.Host{
		{ID: name, Capacity: sized("", 4).Request, Labels: map[string]string{name: name}},
	}))
	placeOnEast(t, server, false, sized(name, 3))
	page := browse(t, server.URL)
	page.sees("#decisions", name+" → "+name)
	page.do(chromedp.Click("#hosts summary"), chromedp.Click("#decisions summary"))
	page.sees("#hosts details[open]", name+"="+name, "cpu 75%")
	page.await(`document.title == "Berth" && document.images.length == 0`)
}

func TestEveryKindOfReportFitsAPhone(t *testing.T) {
	for name, line := range map[string]string{
		"eval":      "eval --pack-hosts 20 --seeds 2",
		"queue":     "eval --scenario queue --queue-tasks 2000",
		"train":     "train --scenario queue --algo q-learning --steps 5000 --queue-tasks 2000 --out " + t.TempDir(),
		"reproduce": "reproduce qtprl --size smoke",
	} {
		file := filepath.Join(t.TempDir(), "report.html")
		run(t, append(strings.Fields(line), "--report", file)...)
		page := browse(t, "file://"+file)
		page.sees(".verdict", "Berth, which advises where computing jobs should run")
		page.fitsBothScreens(name)
	}
}
