// Package harness builds the berth binary and runs it as users do, for tests and benchmarks.
package harness

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/prometheus/procfs"

	"github.com/berth/berth/api"
)

// Binary is the path of a berth executable.
type Binary string

// Build compiles berth into a folder. If BERTH_BIN names a ready binary, it links to that instead.
func Build(ctx context.Context, dir string) (Binary, error) {
	path := filepath.Join(dir, "berth")
	if ready := os.Getenv("BERTH_BIN"); ready != "" {
		return Binary(path), link(ready, path)
	}
	cmd := exec.CommandContext(ctx, "go", "build", "-o", path, "github.com/berth/berth/cmd/berth")
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building berth: %w: %s", err, output)
	}
	return Binary(path), nil
}

func link(ready, path string) error {
	if _, err := os.Stat(ready); err != nil {
		return fmt.Errorf("BERTH_BIN: %w", err)
	}
	target, err := filepath.Abs(ready)
	if err != nil {
		return err
	}
	return os.Symlink(target, path)
}

// Command returns a command that the caller's BERTH_* variables do not reach, but for those that
// say where ONNX Runtime is.
func (b Binary) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, string(b), args...)
	kept := regexp.MustCompile(`^BERTH_(ONNXRUNTIME|CACHE_DIR|OFFLINE)=`)
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "BERTH_") || kept.MatchString(variable) {
			cmd.Env = append(cmd.Env, variable)
		}
	}
	return cmd
}

// Run returns a command's standard output. Its error holds the standard error.
func (b Binary) Run(ctx context.Context, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := b.Command(ctx, args...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("berth %s: %w: %s", strings.Join(args, " "), err, &stderr)
	}
	return string(output), err
}

// Process is a running server.
type Process struct {
	api.Client
	Cmd *exec.Cmd

	logged sync.WaitGroup
	log    bytes.Buffer
}

// Serve starts berth serve on a free port of loopback, unless args say where.
func (b Binary) Serve(ctx context.Context, args ...string) (*Process, error) {
	return Listen(b.Command(ctx, append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...))
}

// Listen starts a server and waits until it logs the loopback address that it listens on.
func Listen(cmd *exec.Cmd) (*Process, error) {
	p := &Process{Cmd: cmd}
	stderr, err := cmd.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	lines := bufio.NewReader(io.TeeReader(stderr, &p.log))
	listening := regexp.MustCompile(`listening.*?(127\.0\.0\.1:\d+)`)
	for {
		line, err := lines.ReadString('\n')
		if err != nil {
			return nil, fmt.Errorf("the server did not start: %w: %s", cmd.Wait(), &p.log)
		}
		if match := listening.FindStringSubmatch(line); match != nil {
			p.URL = "http://" + match[1]
			p.logged.Go(func() { _, _ = io.Copy(io.Discard, lines) })
			return p, nil
		}
	}
}

// Stop sends a signal, waits for the end, and returns the log.
func (p *Process) Stop(signal syscall.Signal) (log string, err error) {
	_ = p.Cmd.Process.Signal(signal) // it may have ended already
	p.logged.Wait()
	return p.log.String(), p.Cmd.Wait()
}

// Usage is what a process has used so far. It is read from /proc, so only on Linux.
type Usage struct {
	CPU                time.Duration
	ResidentMB, PeakMB float64
	Threads            int
}

// Usage reads the process's use.
func (p *Process) Usage() (u Usage, err error) {
	pid := p.Cmd.Process.Pid
	process, err := procfs.NewProc(pid)
	if err != nil {
		return u, err
	}
	status, err := process.NewStatus()
	if err != nil {
		return u, err
	}
	const bytesPerMB = 1e6
	u.ResidentMB = float64(status.VmRSS) / bytesPerMB
	u.PeakMB = float64(status.VmHWM) / bytesPerMB
	stat, err := process.Stat()
	u.CPU = time.Duration(stat.CPUTime() * float64(time.Second))
	u.Threads = stat.NumThreads
	return u, err
}
