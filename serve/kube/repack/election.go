package repack

import (
	"context"
	"crypto/rand"
	"log/slog"
	"os"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/berth/berth/serve/kube"
)

// election says whether this replica is the one that repacks. With no Lease, it always is.
type election struct {
	lease *kube.Lease
	log   *slog.Logger
	// until is when its lead ends, unless that is renewed. fault is why the last claim failed, if it did.
	until atomic.Pointer[time.Time]
	fault atomic.Pointer[error]
}

func (e *election) leads() bool {
	until := e.until.Load()
	return e.lease == nil || until != nil && time.Now().Before(*until)
}

// lastFault returns the error of the last claim, or nil.
func (e *election) lastFault() error {
	if fault := e.fault.Load(); fault != nil {
		return *fault
	}
	return nil
}

// run claims the Lease until ctx ends, and then releases it.
func (e *election) run(ctx context.Context) {
	if e.lease == nil {
		return
	}
	host, _ := os.Hostname() // it is only there for people to read
	identity := host + "_" + rand.Text()
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		until, err := e.lease.Claim(ctx, identity)
		e.fault.Store(&err)
		if err == nil {
			e.until.Store(&until)
		}
	}, kube.LeaseLookEvery)

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), kube.LeaseLookEvery)
	defer cancel()
	if err := e.lease.Release(ctx, identity); err != nil {
		e.log.Warn("the Lease was not released, so another replica must wait for it to lapse", "error", err)
	}
}
