// Package controlplane runs a real Kubernetes control plane on loopback for a test.
package controlplane

import (
	"bytes"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/berth/berth/serve/kube"
)

// Plane is etcd and kube-apiserver, and an administrator's client of them.
type Plane struct {
	*kube.Client
	// Admin is the path of that administrator's kubeconfig.
	Admin string

	t             testing.TB
	bin, dir, url string
}

// Start skips the test unless BERTH_CONTROL_PLANE names a folder with etcd, Kubernetes' programs and helm.
func Start(t testing.TB) *Plane {
	p := &Plane{t: t, bin: os.Getenv("BERTH_CONTROL_PLANE"), dir: t.TempDir()}
	if p.bin == "" {
		t.Skip("BERTH_CONTROL_PLANE is not set")
	}
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	p.check(err)
	signer, token := p.write(string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))), rand.Text()
	client, peer, port := "http://127.0.0.1:"+FreePort(t), "http://127.0.0.1:"+FreePort(t), FreePort(t)
	p.url = "https://127.0.0.1:" + port
	p.Spawn("etcd", "--data-dir=etcd", "--unsafe-no-fsync", "--listen-client-urls="+client, "--advertise-client-urls="+client,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
	p.Spawn("kube-apiserver", "--etcd-servers="+client, "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+port,
		"--endpoint-reconciler-type=none", "--cert-dir=certs", "--token-auth-file="+p.write(token+",admin,admin,system:masters"), "--authorization-mode=RBAC",
		"--service-cluster-ip-range=10.96.0.0/24", "--service-account-issuer="+p.url, "--service-account-key-file="+signer,
		"--service-account-signing-key-file="+signer, "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition")
	p.Admin = p.kubeconfig(token)
	Await(t, "the API server", func() bool {
		p.Client, err = (&kube.Target{Kubeconfig: p.Admin}).Connect()
		return err == nil && p.Core.Get().AbsPath("/readyz").Do(t.Context()).Error() == nil && p.Core.Get().Resource("namespaces").Name("default").Do(t.Context()).Error() == nil
	})
	return p
}

func (p *Plane) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

// FreePort returns a port of loopback that was free a moment ago.
func FreePort(t testing.TB) string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return strings.TrimPrefix(listener.Addr().String(), "127.0.0.1:")
}

// Await waits for a condition. Its patience only ends a test that would hang.
func Await(t testing.TB, what string, done func() bool) {
	t.Helper()
	for began := time.Now(); !done(); time.Sleep(200 * time.Millisecond) {
		if time.Since(began) > 3*time.Minute {
			t.Fatal("gave up waiting for", what)
		}
	}
}

func (p *Plane) write(text string) string {
	path := filepath.Join(p.dir, rand.Text())
	p.check(os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (p *Plane) kubeconfig(token string) string {
	return p.write(fmt.Sprintf(`{"apiVersion":"v1","kind":"Config","current-context":"c","contexts":[{"name":"c","context":{"cluster":"c","user":"u"}}],
		"clusters":[{"name":"c","cluster":{"server":%q,"certificate-authority":"certs/apiserver.crt"}}],"users":[{"name":"u","user":{"token":%q}}]}`, p.url, token))
}

// As returns a kubeconfig for a service account of the default namespace.
func (p *Plane) As(account string) string {
	return p.kubeconfig(strings.TrimSpace(p.Kubectl("", "create", "token", account)))
}

// Spawn runs a program until the test ends, and shows the end of its log if that failed.
func (p *Plane) Spawn(program string, args ...string) {
	var log bytes.Buffer
	cmd := exec.CommandContext(p.t.Context(), filepath.Join(p.bin, program), args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = p.dir, &log, &log
	p.check(cmd.Start())
	p.t.Cleanup(func() {
		if _ = cmd.Wait(); p.t.Failed() {
			p.t.Logf("%s: %s", program, log.Bytes()[max(0, log.Len()-1000):])
		}
	})
}

// Schedule runs kube-scheduler with a YAML config, to which it adds the connection. A qps of 0 is the default.
func (p *Plane) Schedule(config, kubeconfig string, qps int) {
	if config += fmt.Sprintf("\nclientConnection: {kubeconfig: %s, qps: %d, burst: %d}\n", kubeconfig, qps, 2*qps); !strings.Contains(config, "leaderElection:") {
		config += "leaderElection: {leaderElect: false}\n"
	}
	p.Spawn("kube-scheduler", "--config="+p.write(config), "--secure-port=0")
}

// Run runs a program to its end, and returns its output.
func (p *Plane) Run(input, program string, args ...string) string {
	p.t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(p.t.Context(), filepath.Join(p.bin, program), args...)
	cmd.Stdin, cmd.Stderr, cmd.Env = strings.NewReader(input), &stderr, []string{"KUBECONFIG=" + p.Admin, "HOME=" + p.dir}
	output, err := cmd.Output()
	if err != nil {
		p.t.Fatalf("%s %q: %v: %s%s", program, args, err, output, &stderr)
	}
	return string(output)
}

// Kubectl runs kubectl as the administrator.
func (p *Plane) Kubectl(input string, args ...string) string {
	p.t.Helper()
	return p.Run(input, "kubectl", args...)
}

// Do sends a request of the administrator's client, as fast as the server takes it.
func (p *Plane) Do(request *rest.Request) error {
	return request.Throttle(nil).Do(p.t.Context()).Error()
}
