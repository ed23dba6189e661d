// Package memory holds all that a server keeps, and all that its requests take, to one bound. Each holder claims what
// it is about to use, by an estimate that errs on the high side, and is refused if that is not there.
package memory

import (
	"context"
	"sync/atomic"

	"github.com/berth/berth/serve/fault"
)

// DefaultTarget is a size of heap that leaves room, within 1 GiB, for the program and for ONNX Runtime.
const DefaultTarget = 768 << 20

// Budget is what may be claimed. It is safe for concurrent use.
type Budget struct {
	// Each is a most: for all claims, for those of large requests with the rest, and for the clusters'.
	forAll, forLarge, forClusters int64
	// taken is all that is claimed, and kept the clusters' part of it.
	taken, kept atomic.Int64
}

// smallBytes is the most that a small request claims. A tenth of the budget is for those alone.
const smallBytes = 8 << 20

// NewBudget returns the budget for a size of heap. A sixth of that is left for what nobody claims: garbage,
// connections and the log of decisions.
func NewBudget(target int64) *Budget {
	all := target / 6 * 5
	return &Budget{forAll: all, forLarge: all / 10 * 9, forClusters: all / 5 * 3}
}

// Taken is all that is claimed now.
func (b *Budget) Taken() int64 { return b.taken.Load() }

// add adds to a count, unless that would pass a most.
func add(count *atomic.Int64, bytes, most int64) bool {
	if count.Add(bytes) > most && bytes > 0 {
		count.Add(-bytes)
		return false
	}
	return true
}

func mebibytes(bytes int64) int64 { return bytes >> 20 }

var errBusy = fault.New(fault.KindBusy, "Berth is using as much memory as it may (memory-target); try again")

// Claim is one request's part of a budget. It is not safe for concurrent use.
type Claim struct {
	Budget *Budget
	bytes  int64
}

// Take adds to the claim, or says why it cannot.
func (c *Claim) Take(bytes int) error {
	b, wanted := c.Budget, c.bytes+int64(bytes)
	most := b.forAll
	if wanted > smallBytes {
		most = b.forLarge
	}
	if add(&b.taken, int64(bytes), most) {
		c.bytes = wanted
		return nil
	}
	if left := most - b.kept.Load(); wanted > left {
		return fault.New(fault.KindTooLarge, "the request needs more than the %d MiB of memory "+
			"that one may have beside the kept clusters (memory-target)", mebibytes(left))
	}
	return errBusy
}

// Release gives back all that has been taken.
func (c *Claim) Release() {
	c.Budget.taken.Add(-c.bytes)
	c.bytes = 0
}

type claimKey struct{}

// With returns the context of a request that has a claim.
func With(ctx context.Context, c *Claim) context.Context {
	return context.WithValue(ctx, claimKey{}, c)
}

// Take adds to the claim of a context, if it has one. It also fails if the context has ended, so work that claims as
// it goes stops in time too.
func Take(ctx context.Context, bytes int) error {
	c, claims := ctx.Value(claimKey{}).(*Claim)
	if err := ctx.Err(); err != nil || !claims {
		return err
	}
	return c.Take(bytes)
}

// Holding is one cluster's part of a budget. One with no Budget is never refused. It is not safe for concurrent use.
type Holding struct {
	Budget *Budget
	bytes  int64
}

// Resize changes the holding, or says why it cannot. It can always shrink.
func (h *Holding) Resize(bytes int) error {
	b, more := h.Budget, int64(bytes)-h.bytes
	if b == nil || more == 0 {
		return nil
	}
	if !add(&b.kept, more, b.forClusters) {
		return fault.Unprocessable("the kept clusters would take more than their %d MiB of memory (memory-target)",
			mebibytes(b.forClusters))
	}
	if !add(&b.taken, more, b.forAll) {
		b.kept.Add(-more)
		return errBusy
	}
	h.bytes = int64(bytes)
	return nil
}

// Insist is Resize for what cannot be refused. It counts no more than the clusters have left, since that would leave no
// room to answer from them.
func (h *Holding) Insist(bytes int) {
	b := h.Budget
	if b == nil {
		return
	}
	more := min(int64(bytes)-h.bytes, max(b.forClusters-b.kept.Load(), 0))
	b.kept.Add(more)
	b.taken.Add(more)
	h.bytes += more
}

// Close gives the holding back for good.
func (h *Holding) Close() {
	h.Insist(0)
	h.Budget = nil
}
