// Command bench times every feature of Berth through the interface that users call, on inputs that
// are drawn at random, and beside its peers. It prints a Markdown table, and needs Linux.
//
// With -against, it times two binaries by turns on the same inputs. Whole runs drift too much to be compared.
package main

import (
	"context"
	"flag"
	"fmt"
	"hash/fnv"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"syscall"
	"time"

	"github.com/berth/berth/tests/harness"
)

// bench is one run.
type bench struct {
	ctx   context.Context
	berth harness.Binary
	// other, if not empty, is the binary to compare it with.
	other harness.Binary
	// dir is for scratch files, and python has the peers' packages or is empty.
	dir, python string
	only        *regexp.Regexp
	// size, unless it is zero, is the only one to time.
	size int
	each time.Duration
	seed uint64
}

func main() {
	only := flag.String("only", "", "run only the rows whose name matches this")
	size := flag.Int("size", 0, "run only the rows of this size")
	each := flag.Duration("each", 2*time.Second, "how long to repeat each operation")
	python := flag.String("python", "", "a Python with the peers' packages (default: no peers)")
	binary := flag.String("berth", "", "the path of a binary to time (default: build one); "+
		"the simulator's and the PPO update's rows always time this source")
	other := flag.String("against", "", "the path of another binary, such as a release, to compare CPU times with")
	seed := flag.Uint64("seed", rand.Uint64(), "the seed of every row's inputs; the default is random")
	flag.Parse()
	b := &bench{ctx: context.Background(), python: *python, only: must(regexp.Compile(*only)), each: *each, seed: *seed}
	b.size = *size
	b.dir = must(os.MkdirTemp("", "berth-bench"))
	defer os.RemoveAll(b.dir)
	if *binary == "" {
		b.berth = must(harness.Build(b.ctx, b.dir))
	} else {
		b.berth = harness.Binary(must(filepath.Abs(*binary)))
	}
	fmt.Fprintln(os.Stderr, "Inputs are drawn with -seed", b.seed)
	if *other != "" {
		b.other = harness.Binary(must(filepath.Abs(*other)))
		fmt.Println("| Operation | Size | CPU | The other's | Ratio |\n|---|--:|--:|--:|--:|")
		b.routes()
		b.commands()
		return
	}
	fmt.Println("| Operation | Size | CPU | p50 | p99 | Peak MB | Note |\n|---|--:|--:|--:|--:|--:|---|")
	b.routes()
	b.commands()
	b.simulator()
	b.servingPeer()
	b.trainingPeer()
}

// check ends the run at any fault, by a panic so that servers are stopped on the way out.
func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

// must checks the error of a call that also returns a value.
func must[T any](value T, err error) T {
	check(err)
	return value
}

// inputs returns a generator that depends only on the seed, a row's name and its size.
func (b *bench) inputs(name string, size int) inputs {
	hash := fnv.New64a()
	must(fmt.Fprintf(hash, "%s|%d", name, size))
	return inputs{rand.New(rand.NewPCG(b.seed, hash.Sum64()))}
}

// wants reports whether a row was asked for.
func (b *bench) wants(name string, size int) bool {
	return b.only.MatchString(name) && (b.size == 0 || size == b.size)
}

// rows measures an operation at each size.
func (b *bench) rows(name string, sizes []int, measure func(in inputs, size int) harness.Timing) {
	var smaller harness.Timing
	for _, size := range sizes {
		if !b.wants(name, size) {
			continue
		}
		once := func() harness.Timing { return measure(b.inputs(name, size), size) }
		if b.other != "" {
			b.compare(name, size, once)
			continue
		}
		t, note := once(), ""
		if smaller.Count > 0 {
			note = fmt.Sprintf("%.2g times the p50 above", t.P50.Seconds()/smaller.P50.Seconds())
		}
		printRow(name, size, t, note)
		smaller = t
	}
}

// compare measures each binary by turns, and prints the least CPU time of each. Noise only ever adds to a time, so a
// row that looks slower gets more turns.
func (b *bench) compare(name string, size int, once func() harness.Timing) {
	const mostTurns, level = 4, 1.05
	own, others := time.Duration(math.MaxInt64), time.Duration(math.MaxInt64)
	for range mostTurns {
		own = min(own, once().CPU)
		b.berth, b.other = b.other, b.berth
		others = min(others, once().CPU)
		b.berth, b.other = b.other, b.berth
		if own.Seconds() < level*others.Seconds() {
			break
		}
	}
	fmt.Printf("| %s | %d | %s | %s | %.2f |\n", name, size, short(own), short(others), own.Seconds()/others.Seconds())
}

func printRow(name string, size int, t harness.Timing, note string) {
	const fewestForP99 = 100
	var p99, peak string
	if t.Count >= fewestForP99 {
		p99 = short(t.P99)
	}
	if t.PeakMB != 0 {
		peak = fmt.Sprintf("%.0f", t.PeakMB)
	}
	fmt.Printf("| %s | %d | %s | %s | %s | %s | %s |\n", name, size, short(t.CPU), short(t.P50), p99, peak, note)
}

// short writes a time to three digits.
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
	began := time.Now()
	for time.Since(began) < b.each {
		start := time.Now()
		operation()
		times = append(times, time.Since(start))
	}
	return harness.Summarise(times, cpuTime()-before, 0)
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
