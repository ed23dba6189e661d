package tests

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"net/http"
	"os"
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

// runChart installs the chart and stands in for the kubelet. It runs the programs of the two Deployments with
// their arguments, files and service accounts. The Berth that it returns is ready, and has the chart's token.
func runChart(t *testing.T, p *controlplane.Plane) *harness.Process {
	p.Run("", "helm", "install", "berth", chart)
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
	p.Schedule(local.Replace(config), p.As("berth-scheduler"), controlplane.DefaultQPS)
	return server
}

func TestABurstLandsWhereAdvisedUnderTheChart(t *testing.T) {
	const pods = 2000
	p := controlplane.Start(t)
	p.AddNodes(500)
	server := runChart(t, p)
	rights := p.Kubectl("", "auth", "can-i", "--list", "--as=system:serviceaccount:default:berth")
	if !regexp.MustCompile(`(?m)^pods .*\[list watch\]$`).MatchString(rights) {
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
	for _, values := range []string{"mode=service,modelsClaim=models", "allowUnauthenticated=true,runsFull=true"} {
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
