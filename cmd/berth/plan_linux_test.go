package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// openTerminal returns a new pseudo-terminal, and the file from which to read what it shows.
func openTerminal(t *testing.T) (terminal, screen *os.File) {
	t.Helper()
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = screen.Close() })
	fd := int(screen.Fd())
	index, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	if err := errors.Join(err, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0)); err != nil {
		t.Fatal(err)
	}
	terminal, err = os.OpenFile(fmt.Sprint("/dev/pts/", index), os.O_RDWR|syscall.O_NOCTTY, 0)
	if err != nil {
		t.Fatal(err)
	}
	return terminal, screen
}

func TestATerminalGetsASummaryUnlessJSONIsAskedFor(t *testing.T) {
	for line, want := range map[string]string{"plan -": "Saving", "plan - --summary=false": "{"} {
		terminal, screen := openTerminal(t)
		root := newRoot()
		root.SetIn(strings.NewReader(largeTaskRequest))
		root.SetOut(terminal)
		root.SetArgs(strings.Fields(line))
		if err := errors.Join(root.ExecuteContext(t.Context()), terminal.Close()); err != nil {
			t.Fatal(err)
		}
		shown, _ := io.ReadAll(screen) // a closed terminal ends in an error, and not in EOF
		if !strings.HasPrefix(string(shown), want) {
			t.Errorf("%s: got %s", line, shown)
		}
	}
}
