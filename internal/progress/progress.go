// Package progress draws a training run's progress bar.
package progress

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/berth/berth/trainer/checkpoint"
)

const (
	barWidth       = 25
	terminalRedraw = 200 * time.Millisecond
	// logRedraw is long because a log file keeps every drawing.
	logRedraw = 10 * time.Second
)

// Bar shows steps done, time left and the best validation cost. Failing to draw it is not an error.
type Bar struct {
	out   io.Writer
	steps int64
	bar   *progressbar.ProgressBar
}

// New returns the bar of a run of so many steps.
func New(out io.Writer, steps int64) *Bar { return &Bar{out: out, steps: steps} }

// Update redraws the bar.
func (b *Bar) Update(c *checkpoint.Checkpoint) {
	if b.bar == nil {
		b.bar = newBar(b.out, b.steps)
	}
	done := min(c.Steps, b.steps)
	// The checkpoint's own clock gives the right time left on a resumed run too.
	left := time.Duration(c.Seconds*float64(b.steps-done)/float64(done)) * time.Second
	b.bar.Describe(fmt.Sprintf("best cost %.5g, %s left", c.BestCost, left))
	_ = b.bar.Set64(done)
}

func newBar(out io.Writer, steps int64) *progressbar.ProgressBar {
	redraw := logRedraw
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		redraw = terminalRedraw
	}
	return progressbar.NewOptions64(steps,
		progressbar.OptionSetWriter(out),
		progressbar.OptionThrottle(redraw),
		progressbar.OptionSetWidth(barWidth),
		progressbar.OptionSetPredictTime(false),
		progressbar.OptionSetElapsedTime(false),
	)
}

// Close ends the bar's line.
func (b *Bar) Close() {
	if b.bar != nil {
		_, _ = fmt.Fprintln(b.out)
	}
}
