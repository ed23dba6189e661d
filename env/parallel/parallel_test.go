package parallel

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"
)

func TestResultsKeepTheirOrder(t *testing.T) {
	got, err := Map(t.Context(), 5, func(_ context.Context, i int) (int, error) {
		time.Sleep(time.Duration(5-i) * time.Millisecond) // later calls end sooner
		return i * i, nil
	})
	if want := []int{0, 1, 4, 9, 16}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestTheFirstErrorStopsTheRest(t *testing.T) {
	broken := errors.New("broken")
	cores := runtime.GOMAXPROCS(0)
	var calls atomic.Int64
	_, err := Map(t.Context(), 10*cores, func(ctx context.Context, i int) (int, error) {
		calls.Add(1)
		if i == 0 {
			return 0, broken
		}
		<-ctx.Done()
		return 0, ctx.Err()
	})
	if !errors.Is(err, broken) || calls.Load() > int64(cores) {
		t.Errorf("got %v after %d calls on %d cores", err, calls.Load(), cores)
	}
}
