package models

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	"github.com/berth/berth/models/ort"
)

// Limits on a trial in a process of its own.
const (
	trialTimeout = 10 * time.Second
	trialBytes   = 400 << 20
	// memoryPoll is how often its memory is measured.
	memoryPoll = 10 * time.Millisecond
)

// IsolatedTrial runs "berth models trial" on a file, so that a model which crashes ONNX Runtime,
// never returns or takes all memory cannot harm this process. ONNX Runtime must have been started.
func IsolatedTrial(ctx context.Context, name string, file []byte) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	timeout := time.AfterFunc(trialTimeout, func() {
		stop(fmt.Errorf("is too slow: its trial run took over %s", trialTimeout))
	})
	defer timeout.Stop()

	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, self, "models", "trial", "--onnxruntime", ort.Path(), "--", name)
	cmd.Stdin = bytes.NewReader(file)
	cmd.Stderr = &stderr
	cmd.Env = []string{"LD_LIBRARY_PATH=" + os.Getenv("LD_LIBRARY_PATH")} // it gets none of the server's secrets
	if err := cmd.Start(); err != nil {
		return err
	}
	go watchMemory(ctx, cmd.Process.Pid, stop)
	err = cmd.Wait()
	if err == nil {
		return nil
	}
	if message, reported := strings.CutPrefix(strings.TrimSpace(stderr.String()), "berth: "); reported {
		return errors.New(message)
	}
	if ctx.Err() != nil {
		return fmt.Errorf("model %q %w", name, context.Cause(ctx))
	}
	return fmt.Errorf("model %q crashed its trial run: %w", name, err)
}

// watchMemory calls stop if a process takes more than trialBytes before ctx ends. Where there is no
// /proc it does nothing, and only the time is bounded.
func watchMemory(ctx context.Context, pid int, stop context.CancelCauseFunc) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return
	}
	for ctx.Err() == nil {
		stat, err := process.Stat()
		if err != nil {
			return
		}
		if stat.ResidentMemory() > trialBytes {
			stop(fmt.Errorf("is too large: its trial run took over %d MiB", trialBytes>>20))
		}
		time.Sleep(memoryPoll)
	}
}
