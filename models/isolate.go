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
	defer time.AfterFunc(trialTimeout, func() { stop(fmt.Errorf("is too slow: its trial run took over %s", trialTimeout)) }).Stop()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, self, "models", "trial", "--onnxruntime", ort.Path(), "--", name)
	// It gets none of the server's secrets.
	cmd.Stdin, cmd.Stderr, cmd.Env = bytes.NewReader(file), &stderr, []string{"LD_LIBRARY_PATH=" + os.Getenv("LD_LIBRARY_PATH")}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { // where there is no /proc, only the time is bounded
		for process, err := procfs.NewProc(cmd.Process.Pid); err == nil && ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
			var stat procfs.ProcStat
			if stat, err = process.Stat(); stat.ResidentMemory() > trialBytes {
				stop(fmt.Errorf("is too large: its trial run took over %d MiB", trialBytes>>20))
			}
		}
	}()
	err = cmd.Wait()
	if message, reported := strings.CutPrefix(strings.TrimSpace(stderr.String()), "berth: "); err == nil {
		return nil
	} else if reported {
		return errors.New(message)
	} else if ctx.Err() != nil {
		return fmt.Errorf("model %q %w", name, context.Cause(ctx))
	}
	return fmt.Errorf("model %q crashed its trial run: %w", name, err)
}
