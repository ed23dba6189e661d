package tests

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/tests/controlplane"
	"github.com/berth/berth/tests/harness"
)

const (
	chart = "../deploy/helm/berth"
	// chartScheduler is the name that a pod gives to be scheduled by the chart's scheduler.
	chartScheduler = "berth"
	// restricted is a label of namespaces. It makes the API server warn of a pod that is not locked down.
	restricted = "pod-security.kubernetes.io/warn=restricted"
)

func kubectlGet[T any](t *testing.T, p *controlplane.Plane, kind, name string) (object T) {
	t.Helper()
	if err := json.Unmarshal([]byte(p.Kubectl("", "get", kind, name, "-o", "json")), &object); err != nil {
		t.Fatal(err)
	}
	return object
}

// installed is a release of the chart, whose programs the test runs in place of the kubelet.
type installed struct {
	*harness.Process
	// schedule starts one more replica of the scheduler.
	schedule func() (stop func())
}

// runChart installs the chart, and runs its Berth with the Deployment's arguments, files and service account.
// That Berth is ready, and has the chart's token.
func runChart(t *testing.T, p *controlplane.Plane, values ...string) installed {
	p.Run("", "helm", "install", "berth", chart, "--set", strings.Join(values, ","))
	secret := kubectlGet[corev1.Secret](t, p, "secret", "berth").Data
	args := kubectlGet[appsv1.Deployment](t, p, "deployment", "berth").Spec.Template.Spec.Containers[0].Args
	config := kubectlGet[corev1.ConfigMap](t, p, "configmap", "berth-scheduler").Data["scheduler.yaml"]
	p.Kubectl("", "delete", "deployment", "berth", "berth-scheduler")

	files := t.TempDir()
	for name, content := range secret {
		if err := os.WriteFile(filepath.Join(files, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	address := "127.0.0.1:" + controlplane.FreePort(t)
	local := strings.NewReplacer(
		"/etc/berth", files,
		"--in-cluster", "--kubeconfig="+p.As("berth"),
		"0.0.0.0:8080", address,
		"berth.default.svc:8080", address,
	)
	for i, arg := range args {
		args[i] = local.Replace(arg)
	}
	server := start(t, args[1:]...)
	authority := x509.NewCertPool()
	authority.AppendCertsFromPEM(secret["ca.crt"])
	server.URL = "https://" + address
	server.HTTP = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: authority}}}
	if status, _ := get(t, server, "/v1/clusters"); status != http.StatusUnauthorized {
		t.Errorf("with no credentials the status is %d", status)
	}
	server.Token = string(secret["token"])
	awaitReady(t, server)
	return installed{server, func() func() {
		return p.Schedule(local.Replace(config), p.As("berth-scheduler"), controlplane.DefaultQPS)
	}}
}

func TestABurstLandsWhereAdvisedUnderTheChart(t *testing.T) {
	const pods = 2000
	p := controlplane.Start(t)
	p.AddNodes(500)
	release := runChart(t, p)
	release.schedule()
	server := release.Process
	rights := p.Kubectl("", "auth", "can-i", "--list", "--as=system:serviceaccount:default:berth")
	if !regexp.MustCompile(`(?m)^pods .*\[list watch\]$`).MatchString(rights) || strings.Contains(rights, "patch") {
		t.Errorf("Berth may: %s", rights)
	}

	fewest := burst(p, pods, chartScheduler)
	used := len(p.Settle())
	landed := landedAsAdvised(t, server)
	t.Logf("%d pods landed where advised, on %d nodes; the bound is %d", landed, used, fewest)
	// The aim is 5% over the bound, or 154 nodes. As the order of pods varies, Berth and best-fit take 153 to 155.
	if landed < pods*99/100 || float64(used) > 1.07*float64(fewest) {
		t.Fail()
	}
	if seen := must(server.Cluster(t.Context(), watchedCluster)).TaskCount; seen != pods {
		t.Errorf("Berth has %d pods", seen)
	}
	log, err := server.Stop(syscall.SIGTERM)
	if err != nil || strings.Contains(log, controlplane.Secret) || strings.Contains(log, server.Token) {
		t.Errorf("Berth ended with %v: %s", err, log)
	}
}

func TestTheShippedManifestsAreAcceptedAsRestricted(t *testing.T) {
	p := controlplane.Start(t)
	p.Kubectl("", "label", "namespace", "default", restricted)
	for _, values := range []string{
		"mode=service,modelsClaim=models",
		"allowUnauthenticated=true,runsFull=true",
		"repack.enabled=true,repack.surge=true,routeNamespaces=true,prices=a,priorityClassName=high," +
			"tolerations[0].operator=Exists,imagePullSecrets[0].name=pull",
	} {
		manifests := p.Run("", "helm", "template", "other", chart, "--set", values)
		if strings.Contains(manifests, "--runs-full") != strings.Contains(values, "runsFull") {
			t.Errorf("with %s, the manifests are %s", values, manifests)
		}
		p.Kubectl(manifests, "apply", "--dry-run=server", "--warnings-as-errors", "-f", "-")
	}
	p.Kubectl("", "apply", "--warnings-as-errors", "-f", "../deploy/sweep-job.yaml")
	const fields = "jsonpath={.spec.completionMode} {.spec.completions} {.spec.template.spec.containers[0].args[3]}"
	if got := p.Kubectl("", "get", "job", "berth-sweep", "-o", fields); got != "Indexed 3 --indexes=3" {
		t.Errorf("the sweep's Job has %s", got)
	}
}

func TestTheChartRendersAlikeWithCredentialsFromElsewhere(t *testing.T) {
	render := func(values string) string {
		helm := filepath.Join(controlplane.Programs(t), "helm")
		args := []string{"template", "berth", chart, "--kube-version=v1.33.4-eks-1", "--set", values}
		return string(must(exec.CommandContext(t.Context(), helm, args...).Output()))
	}
	for _, values := range []string{
		"routeNamespaces=true,credentials.certManager=true",
		"routeNamespaces=true,credentials.existingSecret=mine,credentials.caCertificate=pem",
	} {
		first, second := render(values), render(values)
		if first != second || strings.Contains(first, "kind: Secret") {
			t.Errorf("with %s, the chart makes something at random", values)
		}
		if !strings.Contains(first, `/kube-scheduler:v1.33.4"`) {
			t.Error("the scheduler's version is not the cluster's")
		}
	}
}

// schedulerOfNewPod returns the scheduler that the API server would give a new pod of a namespace.
func schedulerOfNewPod(p *controlplane.Plane, namespace string) string {
	return p.Kubectl("", "run", "trial", "--namespace", namespace, "--image=none", "--dry-run=server",
		"-o", "jsonpath={.spec.schedulerName}")
}

func TestUnderTheChartANamespaceIsRoutedRepackedAndNeverStranded(t *testing.T) {
	const nodes, replicas = 4, 8
	p := controlplane.StartWithControllers(t)
	p.AddNodes(nodes)
	release := runChart(t, p, "routeNamespaces=true", "repack.enabled=true", "repack.surge=true",
		"repack.every=1s", "repack.minNodeAge=0s", "repack.moveCostHours=0")
	// With no kube-proxy, the API server cannot reach a Service.
	p.Kubectl("", "patch", "mutatingwebhookconfiguration", "default-berth", "--patch", fmt.Sprintf(
		`{"webhooks": [{"name": "scheduler.berth.default.svc", "clientConfig": {"service": null, "url": %q}}]}`,
		release.URL+"/v1/kubernetes/admit"))
	p.Kubectl("", "create", "namespace", "shop")
	p.Kubectl("", "label", "namespace", "shop", "default", "berth/schedule=true")
	if got := schedulerOfNewPod(p, "shop"); got != corev1.DefaultSchedulerName {
		t.Errorf("before its scheduler runs, a pod is sent to %s", got)
	}
	stopLeader := release.schedule()
	controlplane.Await(t, "the webhook", func() bool { return schedulerOfNewPod(p, "shop") == chartScheduler })
	if got := schedulerOfNewPod(p, "default"); got != corev1.DefaultSchedulerName {
		t.Errorf("a pod of Berth's own namespace is sent to %s", got)
	}

	release.schedule()
	stopLeader()
	pod := controlplane.Pod("web", 1000, 1024)
	pod.Namespace = "shop"
	controlplane.Create(p, controlplane.Deployment(pod, replicas))
	p.AwaitRunning(replicas) // the other scheduler has taken over, and Berth has had the right to reopen nodes
	savings := awaitRounds(t, release.Process, 2)
	if r := savings.Repacking; r.FailedRounds > 0 || r.CordonedNodes == 0 || r.ReopenedNodes == 0 {
		t.Errorf("with the chart's rights, repacking gives %+v", r)
	}

	_, _ = release.Stop(syscall.SIGKILL)
	if got := schedulerOfNewPod(p, "shop"); got != corev1.DefaultSchedulerName {
		t.Errorf("with Berth down, a pod is sent to %s", got)
	}
}
