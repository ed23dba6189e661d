package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/berth/berth/models/modeltest"
	"github.com/berth/berth/tests/harness"
)

// train is the start of every command that trains.
const train = "train --out OUT --validations 1 --validation-episodes 2 "

var traceSizes = []int{10_000, 100_000, 1_000_000}

// command times a command line, in which OUT is a new folder each time. It may end in "< FILE", for its input.
func (b *bench) command(line string, env ...string) harness.Timing {
	var cpu time.Duration
	var peakMB float64
	line, inputFile, hasInput := strings.Cut(line, " < ")
	t := b.repeat(func() {
		out := must(os.MkdirTemp(b.dir, ""))
		var stderr strings.Builder
		cmd := b.berth.Command(b.ctx, strings.Fields(strings.ReplaceAll(line, "OUT", out))...)
		if hasInput {
			cmd.Stdin = bytes.NewReader(must(os.ReadFile(inputFile)))
		}
		cmd.Stderr = &stderr
		cmd.Env = append(cmd.Env, env...)
		check(cmd.Start())
		usedMB, err := watchMemory(cmd)
		if err != nil {
			log.Panicf("%s: %v: %s", line, err, &stderr)
		}
		peakMB = max(peakMB, usedMB)
		cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	})
	t.CPU = cpu / time.Duration(t.Count)
	t.PeakMB = peakMB
	return t
}

// watchMemory waits for a started command, and samples its peak memory. The kernel's own figure for
// a child will not do, since it starts from this process's memory.
func watchMemory(cmd *exec.Cmd) (peakMB float64, err error) {
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	process := &harness.Process{Cmd: cmd}
	tick := time.Tick(5 * time.Millisecond)
	for {
		select {
		case <-tick:
			usage, _ := process.Usage() // it may have just ended
			peakMB = max(peakMB, usage.PeakMB)
		case err := <-done:
			return peakMB, err
		}
	}
}

// commandRows times the command line that is made for each size.
func (b *bench) commandRows(name string, sizes []int, line func(in inputs, n int) string) {
	b.rows("berth "+name, sizes, func(in inputs, n int) harness.Timing { return b.command(line(in, n)) })
}

// flagRows times a command line that ends in a flag, with each size as that flag's value.
func (b *bench) flagRows(name, line string, sizes ...int) {
	b.commandRows(name, sizes, func(_ inputs, n int) string { return fmt.Sprint(line, " ", n) })
}

func (b *bench) commands() {
	b.rows("berth serve, until it listens", []int{1}, func(inputs, int) harness.Timing { return b.startUp() })
	request := func(name, command string, body func(inputs, int) string) {
		b.commandRows(name, []int{100, 1000, 10_000}, func(in inputs, n int) string {
			return command + " " + b.file("in.json", body(in, n))
		})
	}
	request("place, hosts", "place", inputs.onePlacement)
	request("plan, hosts of 20 tasks", "plan", inputs.plan)
	request("plan, kubectl's nodes of 20 pods", "plan", inputs.kubectlList)
	b.flagRows("capacity, servers", "capacity --service-rate 1 --max-wait 0.001 --arrival-rate", 100_000)
	b.commandRows("models add", []int{1}, func(inputs, int) string {
		return "models add --models OUT " + b.file("m.bin", string(modeltest.Numbered(1)))
	})
	b.flagRows("dump, hosts", "dump --pack-hosts", 10, 100)
	b.commandRows("eval --report, trace rows", []int{10_000, 100_000}, func(in inputs, n int) string {
		return "eval --report OUT/r.html --trace " + b.trace(in, n)
	})
	b.featureCommands()
	b.importRows()
	b.traceReaders()
	b.usageReaders()
	b.evaluations()
	b.learners()
}

// startUp times a server from its launch until it listens.
func (b *bench) startUp() harness.Timing {
	var usage harness.Usage
	t := b.repeat(func() {
		server := must(b.berth.Serve(b.ctx))
		usage = must(server.Usage())
		_, _ = server.Stop(syscall.SIGKILL)
	})
	t.CPU = usage.CPU
	t.PeakMB = usage.PeakMB
	return t
}

func (b *bench) traceReaders() {
	b.commandRows("trace info, rows of CSV", []int{100_000, 1_000_000, 10_000_000}, func(in inputs, n int) string {
		return "trace info " + b.trace(in, n)
	})
	read := func(name, head string, row func(inputs, int) string) {
		b.commandRows("trace info, rows of "+name, traceSizes, func(in inputs, n int) string {
			return "trace info " + b.lines("rows", head, n, func(i int) string { return row(in, i) })
		})
	}
	read("dates", datesHeader, inputs.datesRow)
	read("task events", "", inputs.eventRow)
	read("SWF", "", inputs.swfRow)
}

func (b *bench) usageReaders() {
	const samplesPerDay = 288
	read := func(name, extension, head string, row func(inputs, int) string) {
		b.commandRows("eval, VM-days of "+name, []int{100, 1000}, func(in inputs, n int) string {
			dir := fmt.Sprint(name, n)
			for vm := range n {
				file := filepath.Join(dir, fmt.Sprint(vm, extension))
				b.lines(file, head, samplesPerDay, func(i int) string { return row(in, i) })
			}
			return "eval --scenario consolidate --policy mean-headroom --seeds 1 --trace " + filepath.Join(b.dir, dir)
		})
	}
	read("PlanetLab", "", "", inputs.planetLabRow)
	read("Bitbrains", ".csv", bitbrainsHeader, inputs.bitbrainsRow)
}

// evaluations times one episode of each scenario. All share a seed, so that policies meet the same load.
func (b *bench) evaluations() {
	eval := fmt.Sprintf("eval --seeds 1 --first-seed %d --scenario ", b.inputs("eval", 0).IntN(1e6))
	b.commandRows("eval pack, trace rows", traceSizes, func(in inputs, n int) string {
		return eval + "pack --policy pack --trace " + b.trace(in, n)
	})
	rows := func(name, flags string, sizes ...int) { b.flagRows("eval "+name, eval+flags, sizes...) }
	rows("consolidate, hosts for a day", "consolidate --policy consolidate --consolidate-hosts", 80, 800, 8000)
	rows("consolidate, lr-mmt", "consolidate --policy lr-mmt --consolidate-hosts", 800)
	rows("colocate, tasks", "colocate --policy colocate --colocate-tasks", 200, 2000, 20_000)
	rows("dispatch, tasks", "dispatch --policy dispatch --dispatch-tasks", 5000, 50_000, 500_000)
	rows("dispatch, earliest-finish", "dispatch --policy earliest-finish --dispatch-tasks", 500_000)
	rows("queue, tasks", "queue --policy queue --queue-tasks", 5000, 50_000, 500_000)
}

func (b *bench) learners() {
	for _, learner := range []struct {
		name, scenario string
		steps          int
	}{
		{"es", "pack", 1e6},
		{"imitation", "pack", 1e5},
		{"ppo", "pack", 1e5},
		{"a2c", "colocate", 1e4},
		{"reinforce", "colocate", 1e4},
		{"dqn", "dispatch", 2000},
		{"ddpg", "dispatch", 2000},
		{"q-learning", "queue", 1e5},
	} {
		line := train + "--scenario " + learner.scenario + " --algo " + learner.name + " --steps"
		b.flagRows("train "+learner.name+", decisions", line, learner.steps, 10*learner.steps)
	}
}
