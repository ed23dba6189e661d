package tests

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// The widths of a desktop's window and of a phone's screen.
const desktop, phone = 1280, 390

// tab is a page in Chromium, used as a person would use it.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func browse(t *testing.T, url string) tab {
	browser := os.Getenv("BERTH_CHROMIUM")
	if browser == "" {
		t.Skip("BERTH_CHROMIUM is not set")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, _ = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(browser), chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true))...)
	ctx, closeBrowser := chromedp.NewContext(ctx)
	t.Cleanup(closeBrowser)
	page := tab{t, ctx}
	page.do(chromedp.EmulateViewport(desktop, 900), chromedp.Navigate(url))
	return page
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// await waits for an expression of JavaScript to be true.
func (b tab) await(format string, args ...any) {
	b.t.Helper()
	condition := fmt.Sprintf(format, args...)
	poll := chromedp.Poll[bool]("Boolean("+condition+")", chromedp.WithPollingInterval(50*time.Millisecond))
	if _, err := chromedp.Run(b.ctx, poll); err != nil {
		text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText"))
		b.t.Fatalf("%s: %v; the page says:\n%.3000s", condition, err, text)
	}
}

// sees waits until an element shows each of some texts.
func (b tab) sees(selector string, texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.await(`((node) => node?.checkVisibility() && node.innerText.includes(%q))(document.querySelector(%q))`,
			text, selector)
	}
}

// fitsBothScreens checks that the page needs no scrolling sideways. If BERTH_SCREENSHOTS names a folder, it saves
// pictures there for a person to look at.
func (b tab) fitsBothScreens(name string) {
	b.t.Helper()
	for _, width := range []int64{phone, desktop} {
		b.do(chromedp.EmulateViewport(width, 900))
		b.await(`innerWidth == %d && document.documentElement.scrollWidth <= innerWidth`, width)
		if dir := os.Getenv("BERTH_SCREENSHOTS"); dir != "" {
			picture := must(chromedp.Run(b.ctx, chromedp.FullScreenshot(100)))
			file := filepath.Join(dir, fmt.Sprintf("%s-%d.png", name, width))
			if err := os.WriteFile(file, picture, 0o644); err != nil {
				b.t.Fatal(err)
			}
		}
	}
}
