// Command bench times every feature of Berth through the interface that users call, on inputs that
// are drawn afresh for each run, and beside its peers. It prints a Markdown table, and needs Linux.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"syscall"
	"time"

	"github.com/berth/berth/tests/harness"
)

// bench is one run.
type bench struct {
	ctx   context.Context
	berth harness.Binary
	// dir is for scratch files, and python has the peers' packages or is empty.
	dir, python string
	only        *regexp.Regexp
	each        time.Duration
}

func main() {
	only := flag.String("only", "", "run only the rows whose name matches this")
	each := flag.Duration("each", 2*time.Second, "how long to repeat each operation")
	python := flag.String("python", "", "a Python with the peers' packages (default: no peers)")
	flag.Parse()
	b := &bench{ctx: context.Background(), dir: must(os.MkdirTemp("", "berth-bench")), python: *python, only: must(regexp.Compile(*only)), each: *each}
	defer os.RemoveAll(b.dir)
	b.berth = must(harness.Build(b.ctx, b.dir))
	fmt.Println("| Operation | Size | CPU | p50 | p99 | Peak MB |\n|---|--:|--:|--:|--:|--:|")
	b.routes()
	b.commands()
	b.simulator()
	b.servingPeer()
	b.trainingPeer()
}

// must ends the run at any fault, by a panic so that servers are stopped on the way out.
func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

// rows measures an operation at each size.
func (b *bench) rows(name string, sizes []int, measure func(size int) harness.Timing) {
	for i := 0; i < len(sizes) && b.only.MatchString(name); i++ {
		t := measure(sizes[i])
		p99, peak := short(t.P99), fmt.Sprintf("%.0f", t.PeakMB)
		if t.Count < 100 { // too few for a percentile
			p99 = ""
		}
		if t.PeakMB == 0 {
			peak = ""
		}
		fmt.Printf("| %s | %d | %s | %s | %s | %s |\n", name, sizes[i], short(t.CPU), short(t.P50), p99, peak)
	}
}

func short(d time.Duration) string {
	if d >= 999*time.Millisecond {
		return fmt.Sprintf("%.3g s", d.Seconds())
	}
	return fmt.Sprintf("%.3g ms", d.Seconds()*1000)
}

// repeat times an operation in this process, at least once.
func (b *bench) repeat(operation func()) harness.Timing {
	var times []time.Duration
	before := cpuTime()
	for began := time.Now(); time.Since(began) < b.each; {
		start := time.Now()
		operation()
		times = append(times, time.Since(start))
	}
	return harness.Summarise(times, cpuTime()-before, 0)
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
