package guard

import (
	"context"
	"errors"
	"io"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/serve/fault"
)

// send reads a body of so many bytes through a meter, which it does not release.
func send(t *testing.T, l *Load, bytes int) (*Body, error) {
	request := httptest.NewRequestWithContext(t.Context(), "POST", "/", strings.NewReader(strings.Repeat(" ", bytes)))
	body := l.Meter(httptest.NewRecorder(), request)
	_, err := io.Copy(io.Discard, &body)
	return &body, err
}

func TestLargeBodiesLeaveRoomForSmallOnes(t *testing.T) {
	const mebibyte = 1 << 20
	l := NewLoad(Bounds{BytesInFlight: 10 * mebibyte}) // of which large bodies may have 8
	first, err := send(t, l, 7*mebibyte)
	if err != nil {
		t.Fatal(err)
	}
	second, err := send(t, l, 2*mebibyte)
	if fault.KindOf(err) != fault.KindBusy {
		t.Errorf("7 + 2 MiB of large bodies: %v", err)
	}
	if _, err := send(t, l, mebibyte); err != nil {
		t.Errorf("a small body beside them: %v", err)
	}
	first.Release()
	second.Release()
	if _, err := send(t, l, 6*mebibyte); err != nil {
		t.Errorf("1 + 6 MiB, once the others are released: %v", err)
	}
}

func TestLargeAndSmallRequestsTakeTurnsApart(t *testing.T) {
	l := NewLoad(Bounds{Concurrent: 1, QueueTimeout: time.Nanosecond})
	large, err := l.Turn(t.Context(), LargeBytes+1)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := l.Turn(t.Context(), LargeBytes+1); fault.KindOf(err) != fault.KindBusy {
		t.Errorf("a second large request: %v", err)
	}
	if _, err := l.Turn(t.Context(), LargeBytes); err != nil {
		t.Errorf("a small request: %v", err)
	}
	<-large
	if _, err := l.Turn(t.Context(), LargeBytes+1); err != nil {
		t.Errorf("a large request after the first: %v", err)
	}
}

func TestACallerThatHasGoneStopsWaiting(t *testing.T) {
	l := NewLoad(Bounds{Concurrent: 1, QueueTimeout: time.Hour})
	ctx, leave := context.WithCancel(t.Context())
	if _, err := l.Turn(ctx, 0); err != nil {
		t.Fatal(err)
	}
	leave()
	if _, err := l.Turn(ctx, 0); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
