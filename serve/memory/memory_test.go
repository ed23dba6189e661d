package memory

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/berth/berth/serve/fault"
)

const mib = 1 << 20

func TestEachSortOfHolderHasItsShare(t *testing.T) {
	b := NewBudget(120 * mib) // 100 for all, 90 for large requests, and 60 for clusters
	cluster, first, second := &Holding{Budget: b}, &Claim{Budget: b}, &Claim{Budget: b}
	for i, step := range []struct {
		err  error
		want fault.Kind
	}{
		{cluster.Resize(61 * mib), fault.KindUnprocessable},
		{cluster.Resize(50 * mib), fault.None},
		{first.Take(41 * mib), fault.KindTooLarge},
		{first.Take(40 * mib), fault.None},
		{second.Take(9 * mib), fault.KindBusy},
		{second.Take(8 * mib), fault.None},
		{cluster.Resize(53 * mib), fault.KindBusy},
		{cluster.Resize(49 * mib), fault.None},
	} {
		if fault.KindOf(step.err) != step.want {
			t.Errorf("step %d: got %v", i, step.err)
		}
	}
	cluster.Insist(1000 * mib)
	if b.Taken() != 108*mib {
		t.Errorf("%d MiB are taken", b.Taken()/mib)
	}
	first.Release()
	second.Release()
	cluster.Close()
	cluster.Insist(mib) // a request may still have a cluster that has been deleted
	if b.Taken() != 0 || b.kept.Load() != 0 {
		t.Errorf("%d bytes are still taken", b.Taken())
	}
}

func TestTakeStopsWorkThatIsOutOfTime(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := Take(ctx, 1); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestABufferClaimsWhatArrivesAndNotWhatIsPromised(t *testing.T) {
	for _, length := range []int{0, 1, 4096, 70_000} {
		for _, promised := range []int{-1, length, 60 * mib} {
			claim, text := &Claim{Budget: NewBudget(DefaultTarget)}, strings.Repeat("a", length)
			var b Buffer
			b.Reset(claim, int64(promised))
			_, err := b.ReadFrom(iotest.HalfReader(strings.NewReader(text)))
			claimed := int(claim.Budget.Taken())
			if err != nil || !bytes.Equal(b.Bytes(), []byte(text)) || claimed != b.Cap() || claimed > 4096+3*length {
				t.Errorf("%d bytes of %d claim %d: %v", length, promised, claimed, err)
			}
		}
	}
}

func TestBehindByHand(t *testing.T) {
	type named struct {
		name  string
		other *int64
	}
	// Two structs of 24 bytes, three bytes of text, and one number.
	if got := Behind([]named{{"abc", new(int64(1))}, {}}); got != 2*24+3+8 {
		t.Errorf("got %d", got)
	}
}
