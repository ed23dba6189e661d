// Package controlplane runs a real Kubernetes control plane on loopback for a test.
package controlplane

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	_ "embed"
	"encoding/pem"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
)

// Plane is etcd and kube-apiserver, and an administrator's client of them. Any fault ends the test.
type Plane struct {
	// Admin is the path of that administrator's kubeconfig.
	Admin string

	t testing.TB
	// bin holds the programs, and dir is the folder that they run in.
	bin, dir string
	url      string
	client   *http.Client

	stopKubelets, stopServer func()
	serverFlags              []string
}

// Start runs etcd and the API server alone, so that objects stay exactly as the test writes them.
func Start(t testing.TB, serverFlags ...string) *Plane {
	p := &Plane{t: t, bin: Programs(t), dir: t.TempDir()}
	token := rand.Text()
	p.startAPIServer(p.startEtcd(), token, serverFlags)
	p.Admin = p.kubeconfig(token)
	p.awaitServer()
	return p
}

func (p *Plane) awaitServer() {
	Await(p.t, "the API server", func() bool {
		return p.connect() == nil &&
			p.send(http.MethodGet, "/readyz", nil, nil) == nil &&
			p.send(http.MethodGet, "/api/v1/namespaces/default", nil, nil) == nil
	})
}

// RestartAPIServer kills the API server and starts it again, which breaks every watch.
func (p *Plane) RestartAPIServer() {
	p.stopServer()
	p.stopServer = p.Spawn("kube-apiserver", p.serverFlags...)
	p.awaitServer()
}

// PlainLists is a flag that keeps the API server from streaming its lists, which can stall on etcd 3.4.
const PlainLists = "--feature-gates=WatchList=false"

//go:embed kwok.yaml
var kwokStages string

var controllers = []string{
	"deployment", "replicaset", "statefulset", "daemonset", "job",
	"disruption", "garbagecollector", "resource-claim-controller",
}

// StartWithControllers also runs kube-controller-manager, and KWOK in place of the kubelets.
func StartWithControllers(t testing.TB) *Plane {
	p := Start(t, PlainLists)
	p.Spawn("kube-controller-manager",
		"--kubeconfig="+p.Admin,
		"--controllers="+strings.Join(controllers, ","),
		"--leader-elect=false",
		"--secure-port=0",
		"--kube-api-qps=200",
		"--kube-api-burst=400",
	)
	p.StartKubelets()
	return p
}

// StartKubelets runs KWOK, which makes nodes and bound pods Ready.
func (p *Plane) StartKubelets() {
	p.stopKubelets = p.Spawn("kwok", "--kubeconfig="+p.Admin, "--manage-all-nodes", "--config="+p.write(kwokStages))
}

// StopKubelets ends KWOK, so that no new pod becomes Ready.
func (p *Plane) StopKubelets() { p.stopKubelets() }

// startEtcd returns the URL for etcd's clients.
func (p *Plane) startEtcd() string {
	client := "http://127.0.0.1:" + FreePort(p.t)
	peer := "http://127.0.0.1:" + FreePort(p.t)
	p.Spawn("etcd",
		"--data-dir=etcd",
		"--unsafe-no-fsync",
		"--listen-client-urls="+client,
		"--advertise-client-urls="+client,
		"--listen-peer-urls="+peer,
		"--initial-advertise-peer-urls="+peer,
		"--initial-cluster=default="+peer,
	)
	return client
}

func (p *Plane) startAPIServer(etcd, adminToken string, flags []string) {
	const keyBits = 2048
	key, err := rsa.GenerateKey(rand.Reader, keyBits)
	p.check(err)
	signer := p.write(string(pem.EncodeToMemory(&pem.Block{
		Type:  "RSA PRIVATE KEY",
		Bytes: x509.MarshalPKCS1PrivateKey(key),
	})))
	port := FreePort(p.t)
	p.url = "https://127.0.0.1:" + port
	p.serverFlags = append(slices.Clone(flags),
		"--etcd-servers="+etcd,
		"--bind-address=127.0.0.1",
		"--advertise-address=127.0.0.1",
		"--secure-port="+port,
		"--endpoint-reconciler-type=none",
		"--cert-dir=certs",
		"--token-auth-file="+p.write(adminToken+",admin,admin,system:masters"),
		"--authorization-mode=RBAC",
		"--service-cluster-ip-range=10.96.0.0/24",
		"--service-account-issuer="+p.url,
		"--service-account-key-file="+signer,
		"--service-account-signing-key-file="+signer,
		// Each of these plugins leaves work for a controller that is not run here.
		"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition,StorageObjectInUseProtection",
	)
	p.stopServer = p.Spawn("kube-apiserver", p.serverFlags...)
}

func (p *Plane) kubeconfig(token string) string {
	return p.write(fmt.Sprintf(`
apiVersion: v1
kind: Config
current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters: [{name: test, cluster: {server: %q, certificate-authority: certs/apiserver.crt}}]
users: [{name: test, user: {token: %q}}]
`, p.url, token))
}

// As returns a kubeconfig for a service account of the default namespace.
func (p *Plane) As(account string) string {
	return p.kubeconfig(strings.TrimSpace(p.Kubectl("", "create", "token", account)))
}

// DefaultScheduler is the config of a kube-scheduler with nothing changed.
const DefaultScheduler = "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\n"

// Requests a second that a scheduler may send to the API server.
const (
	DefaultQPS   = 0
	UnlimitedQPS = 5000
)

// Schedule runs kube-scheduler with a YAML config, to which it adds the connection.
// The scheduler runs until stop is called or the test ends.
func (p *Plane) Schedule(config, kubeconfig string, qps int) (stop func()) {
	config += fmt.Sprintf("\nclientConnection: {kubeconfig: %s, qps: %d, burst: %d}\n", kubeconfig, qps, 2*qps)
	if !strings.Contains(config, "leaderElection:") {
		config += "leaderElection: {leaderElect: false}\n"
	}
	return p.Spawn("kube-scheduler", "--config="+p.write(config), "--secure-port=0")
}

func (p *Plane) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}
