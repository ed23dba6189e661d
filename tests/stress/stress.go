// Package stress loads a real server while its model is swapped, and then besieges it.
package stress

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/berth/berth/api"
	"github.com/berth/berth/models/modeltest"
	"github.com/berth/berth/tests/harness"
)

// Size is how long a run is.
type Size struct {
	Requests, Swaps int
	Siege           time.Duration
}

const connections = 64

// Run reports its figures, and returns an error if the server fell short.
func Run(ctx context.Context, berth harness.Binary, size Size, report io.Writer) error {
	dir, err := os.MkdirTemp("", "berth-stress")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	for _, phase := range []func(context.Context, *harness.Process, Size) (string, error){swapUnderLoad, besiege} {
		server, err := berth.Serve(ctx, "--models", dir, "--admin-token", "admin")
		if err != nil {
			return err
		}
		server.Token = "admin"
		figures, err := phase(ctx, server, size)
		log, ended := server.Stop(syscall.SIGTERM)
		if _, _ = fmt.Fprintln(report, figures); err != nil || ended != nil {
			return errors.Join(err, ended, errors.New(log[max(0, len(log)-1000):]))
		}
	}
	return nil
}

func swapUnderLoad(ctx context.Context, server *harness.Process, size Size) (string, error) {
	var sent atomic.Int64
	var swapped atomic.Bool
	var usage []harness.Usage // after each swap
	var refused int
	began := time.Now()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		conn, err := server.Dial(ctx)
		broken := slices.Collect(maps.Values(modeltest.Broken()))
		for i := 0; err == nil && i < size.Swaps; i++ {
			for sent.Load() < int64(i*size.Requests/size.Swaps) && ctx.Err() == nil {
				time.Sleep(time.Millisecond)
			}
			if err = swap(conn, modeltest.Numbered(i)); err == nil && i%5 == 0 {
				refused++
				err = call(conn, harness.Request{Route: "POST /v1/models/pack/versions", Body: broken[refused%len(broken)]}, http.StatusUnprocessableEntity, new(api.Problem))
			}
			u, failure := server.Usage()
			usage, err = append(usage, u), errors.Join(err, failure, ctx.Err())
		}
		swapped.Store(true)
		return err
	})
	for client := range connections {
		group.Go(func() error {
			conn, err := server.Dial(ctx)
			for c := newCaller(conn, client); err == nil && ctx.Err() == nil && (sent.Load() < int64(size.Requests) || !swapped.Load()); sent.Add(1) {
				err = c.next()
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return "", err
	}
	level := func(part []harness.Usage) float64 {
		return slices.MaxFunc(part, func(a, b harness.Usage) int { return int(a.ResidentMB - b.ResidentMB) }).ResidentMB
	}
	n := len(usage)
	warm, last := level(usage[n/5:2*n/5]), level(usage[4*n/5:])
	figures := fmt.Sprintf("%d requests from %d connections in %.0f s, during %d swaps and %d broken models: none failed, and none was infeasible.\n"+
		"Resident memory: %.0f MB after warm-up and %.0f MB at the end. Threads: %d and %d.",
		sent.Load(), connections, time.Since(began).Seconds(), n, refused, warm, last, usage[2*n/5].Threads, usage[n-1].Threads)
	if last > 1.15*warm+10 || usage[n-1].Threads > connections+20 {
		return figures, errors.New("memory or threads did not level off")
	}
	return figures, nil
}

func swap(conn *harness.Conn, file []byte) error {
	var added api.ModelChange
	if err := call(conn, harness.Request{Route: "POST /v1/models/pack/versions", Body: file}, http.StatusOK, &added); err != nil {
		return err
	}
	return call(conn, harness.Request{Route: "POST /v1/models/pack/activate", Body: fmt.Appendf(nil, `{"version":%q}`, added.Version)}, http.StatusOK, new(api.Models))
}

func call(conn *harness.Conn, request harness.Request, want int, reply any) error {
	var body bytes.Buffer
	if status, err := conn.Do(request, &body); err != nil || status != want {
		return errors.Join(fmt.Errorf("%s: status %d, not %d: %.300s", request.Route, status, want, &body), err)
	}
	return json.Unmarshal(body.Bytes(), reply)
}
