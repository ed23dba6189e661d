// Package stress loads a real server while its model is swapped, besieges it, and tries to fill its memory.
package stress

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/berth/berth/tests/harness"
)

// Size is how long a run is.
type Size struct {
	Requests, Swaps int
	Siege           time.Duration
}

// phase is one trial of a server. It returns its figures, and an error if the server fell short.
type phase func(context.Context, *harness.Process, Size) (string, error)

// logTailBytes is how much of the server's log an error holds.
const logTailBytes = 1000

// Run reports its figures, and returns an error if the server fell short.
func Run(ctx context.Context, berth harness.Binary, size Size, report io.Writer) error {
	dir, err := os.MkdirTemp("", "berth-stress")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	for _, trial := range []phase{swapUnderLoad, besiege, fillMemory} {
		server, err := berth.Serve(ctx, "--models", dir, "--admin-token", "admin")
		if err != nil {
			return err
		}
		server.Token = "admin"
		figures, err := trial(ctx, server, size)
		log, ended := server.Stop(syscall.SIGTERM)
		_, _ = fmt.Fprintln(report, figures)
		if err != nil || ended != nil {
			return errors.Join(err, ended, errors.New(log[max(0, len(log)-logTailBytes):]))
		}
	}
	return nil
}

// call sends a request, checks the reply's status, and decodes its body.
func call(conn *harness.Conn, route string, body []byte, want int, reply any) error {
	var text bytes.Buffer
	status, err := conn.Do(harness.Request{Route: route, Body: body}, &text)
	if err != nil || status != want {
		return errors.Join(fmt.Errorf("%s: status %d, not %d: %.300s", route, status, want, &text), err)
	}
	return json.Unmarshal(text.Bytes(), reply)
}
