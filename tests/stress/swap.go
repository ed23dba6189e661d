package stress

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/berth/berth/api"
	"github.com/berth/berth/models/modeltest"
	"github.com/berth/berth/tests/harness"
)

const (
	connections = 64
	// brokenEvery is the number of swaps for each broken model that is offered.
	brokenEvery = 5
	// After warm-up, memory may grow by this factor and then by this many MB.
	memoryGrowth  = 1.15
	memorySlackMB = 10
	maxThreads    = connections + 20

	addVersion = "POST /v1/models/pack/versions"
)

// swapping is a server under load while its model is swapped.
type swapping struct {
	server  *harness.Process
	size    Size
	sent    atomic.Int64
	swapped atomic.Bool // all swaps are over

	// Only swapModels writes these.
	usage   []harness.Usage // after each swap
	refused int
}

// swapUnderLoad checks that no call fails while models are swapped, and that the server does not grow.
func swapUnderLoad(ctx context.Context, server *harness.Process, size Size) (string, error) {
	s := &swapping{server: server, size: size}
	began := time.Now()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.swapModels(ctx) })
	for client := range connections {
		group.Go(func() error { return s.keepCalling(ctx, client) })
	}
	if err := group.Wait(); err != nil {
		return "", err
	}
	return s.judge(time.Since(began))
}

// swapModels spreads the swaps evenly among the requests.
func (s *swapping) swapModels(ctx context.Context) error {
	defer s.swapped.Store(true)
	conn, err := s.server.Dial(ctx)
	if err != nil {
		return err
	}
	broken := slices.Collect(maps.Values(modeltest.Broken()))
	for i := range s.size.Swaps {
		due := int64(i * s.size.Requests / s.size.Swaps)
		for s.sent.Load() < due && ctx.Err() == nil {
			time.Sleep(time.Millisecond)
		}
		err := swap(conn, modeltest.Numbered(i))
		if err == nil && i%brokenEvery == 0 {
			s.refused++
			file := broken[s.refused%len(broken)]
			err = call(conn, addVersion, file, http.StatusUnprocessableEntity, new(api.Problem))
		}
		usage, usageErr := s.server.Usage()
		if err := errors.Join(err, usageErr, ctx.Err()); err != nil {
			return err
		}
		s.usage = append(s.usage, usage)
	}
	return nil
}

// swap stores a model and activates it.
func swap(conn *harness.Conn, file []byte) error {
	var added api.ModelChange
	if err := call(conn, addVersion, file, http.StatusOK, &added); err != nil {
		return err
	}
	body := fmt.Appendf(nil, `{"version":%q}`, added.Version)
	return call(conn, "POST /v1/models/pack/activate", body, http.StatusOK, new(api.Models))
}

// keepCalling calls on one connection until enough requests have been sent and the swaps are over.
func (s *swapping) keepCalling(ctx context.Context, client int) error {
	conn, err := s.server.Dial(ctx)
	if err != nil {
		return err
	}
	c := newCaller(conn, client)
	for ctx.Err() == nil && (s.sent.Load() < int64(s.size.Requests) || !s.swapped.Load()) {
		if err := c.next(); err != nil {
			return err
		}
		s.sent.Add(1)
	}
	return nil
}

// judge compares the last fifth of the swaps with the second. The first is warm-up.
func (s *swapping) judge(took time.Duration) (string, error) {
	n := len(s.usage)
	warmMB := highestResidentMB(s.usage[n/5 : 2*n/5])
	lastMB := highestResidentMB(s.usage[4*n/5:])
	warmThreads := s.usage[2*n/5].Threads
	lastThreads := s.usage[n-1].Threads
	figures := fmt.Sprintf("%d requests from %d connections in %.0f s, during %d swaps and %d broken models: "+
		"none failed, and none was infeasible.\n", s.sent.Load(), connections, took.Seconds(), n, s.refused)
	figures += fmt.Sprintf("Resident memory: %.0f MB after warm-up and %.0f MB at the end. Threads: %d and %d.",
		warmMB, lastMB, warmThreads, lastThreads)
	if lastMB > memoryGrowth*warmMB+memorySlackMB || lastThreads > maxThreads {
		return figures, errors.New("memory or threads did not level off")
	}
	return figures, nil
}

// highestResidentMB takes readings within 1 MB of each other as equal.
func highestResidentMB(usage []harness.Usage) float64 {
	return slices.MaxFunc(usage, func(a, b harness.Usage) int { return int(a.ResidentMB - b.ResidentMB) }).ResidentMB
}
