package controlplane

import (
	"bytes"
	"context"
	"crypto/rand"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// logTailBytes is how much of each program's log a failed test shows.
const logTailBytes = 1000

// Programs returns the folder that BERTH_CONTROL_PLANE names, and skips the test if there is none.
func Programs(t testing.TB) string {
	folder := os.Getenv("BERTH_CONTROL_PLANE")
	if folder == "" {
		t.Skip("BERTH_CONTROL_PLANE is not set")
	}
	return folder
}

// Spawn runs a program until stop is called or the test ends.
func (p *Plane) Spawn(program string, args ...string) (stop func()) {
	var log bytes.Buffer
	ctx, kill := context.WithCancel(p.t.Context())
	cmd := exec.CommandContext(ctx, filepath.Join(p.bin, program), args...)
	cmd.Dir = p.dir
	cmd.Env = []string{"HOME=" + p.dir}
	cmd.Stdout = &log
	cmd.Stderr = &log
	p.check(cmd.Start())
	stop = func() {
		kill()
		_ = cmd.Wait() // it reports only that the program was killed
	}
	p.t.Cleanup(func() {
		stoppedEarly := cmd.ProcessState != nil
		stop()
		if p.t.Failed() && !stoppedEarly {
			p.t.Logf("%s: %s", program, log.Bytes()[max(0, log.Len()-logTailBytes):])
		}
	})
	return stop
}

// Run runs a program to its end, and returns its output.
func (p *Plane) Run(input, program string, args ...string) string {
	p.t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(p.t.Context(), filepath.Join(p.bin, program), args...)
	cmd.Env = []string{"KUBECONFIG=" + p.Admin, "HOME=" + p.dir}
	cmd.Stdin = strings.NewReader(input)
	cmd.Stderr = &stderr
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

// write puts text in a new file for the programs to read, and returns its path.
func (p *Plane) write(text string) string {
	path := filepath.Join(p.dir, rand.Text())
	p.check(os.WriteFile(path, []byte(text), 0o600))
	return path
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
