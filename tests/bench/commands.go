package main

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/berth/berth/models/modeltest"
	"github.com/berth/berth/tests/harness"
)

// command times a command line, in which OUT is a new folder each time.
func (b *bench) command(line string, env ...string) harness.Timing {
	var cpu time.Duration
	var peak float64
	t := b.repeat(func() {
		var stderr strings.Builder
		cmd := b.berth.Command(b.ctx, strings.Fields(strings.ReplaceAll(line, "OUT", must(os.MkdirTemp(b.dir, ""))))...)
		cmd.Stderr, cmd.Env = &stderr, append(cmd.Env, env...)
		must(0, cmd.Start())
		// The kernel's own figure for a child starts from this process's memory, so it is watched instead.
		done := make(chan error)
		go func() { done <- cmd.Wait() }()
		for tick := time.Tick(5 * time.Millisecond); ; {
			select {
			case <-tick:
				usage, _ := (&harness.Process{Cmd: cmd}).Usage()
				peak = max(peak, usage.PeakMB)
				continue
			case err := <-done:
				if err != nil {
					must(0, fmt.Errorf("%s: %w: %s", line, err, &stderr))
				}
			}
			break
		}
		cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	})
	t.CPU, t.PeakMB = cpu/time.Duration(t.Count), peak
	return t
}

// file writes a head and so many lines, and returns the path.
func (b *bench) file(name, head string, lines int, line func(i int) string) string {
	path := filepath.Join(b.dir, name)
	must(0, os.MkdirAll(filepath.Dir(path), 0o755))
	file := must(os.Create(path))
	defer file.Close()
	w := bufio.NewWriter(file)
	must(w.WriteString(head))
	for i := range lines {
		must(w.WriteString(line(i) + "\n"))
	}
	must(0, w.Flush())
	return path
}

func (b *bench) trace(rows int) string {
	return b.file("trace.csv", "id,arrival_seconds,duration_seconds,cpu,memory,workload\n", rows, func(i int) string {
		app := rand.IntN(1000)
		return fmt.Sprintf("vm-%d,%d,%d,%d,%dGi,app-%d", i, i+rand.IntN(100), rand.IntN(1+10*app), 1<<(app%4), 2<<(app%5), app)
	})
}

func (b *bench) commands() {
	run := func(name string, sizes []int, line func(n int) string) {
		b.rows("berth "+name, sizes, func(n int) harness.Timing { return b.command(line(n)) })
	}
	flags := func(name, format string, sizes ...int) {
		run(name, sizes, func(n int) string { return fmt.Sprintf(format, n) })
	}
	b.rows("berth serve, until it listens", []int{1}, func(int) harness.Timing {
		var usage harness.Usage
		t := b.repeat(func() {
			server := must(b.berth.Serve(b.ctx))
			usage = must(server.Usage())
			_, _ = server.Stop(syscall.SIGKILL)
		})
		t.CPU, t.PeakMB = usage.CPU, usage.PeakMB
		return t
	})
	hosts, rows := []int{100, 1000, 10_000}, []int{10_000, 100_000, 1_000_000}
	run("place, hosts", hosts, func(n int) string { return "place " + b.file("in.json", placement(usedHosts(n), 1, ""), 0, nil) })
	run("plan, hosts of 20 tasks", hosts, func(n int) string { return "plan " + b.file("in.json", `{"hosts":[`+listedHosts(n)+`]}`, 0, nil) })
	run("plan, kubectl's nodes of 20 pods", hosts, func(n int) string { return "plan " + b.file("in.json", kubectlList(n), 0, nil) })
	flags("capacity, servers", "capacity --service-rate 1 --max-wait 0.001 --arrival-rate %d", 100_000)
	run("models add", []int{1}, func(int) string {
		return "models add --models OUT " + b.file("m.bin", string(modeltest.Numbered(1)), 0, nil)
	})
	flags("dump, hosts", "dump --pack-hosts %d", 10, 100)
	run("eval --report, trace rows", rows[:2], func(n int) string { return "eval --report OUT/r.html --trace " + b.trace(n) })
	b.readers(run, rows)
	eval := fmt.Sprintf("eval --seeds 1 --first-seed %d --scenario ", rand.IntN(1e6))
	run("eval pack, trace rows", rows, func(n int) string { return eval + "pack --policy pack --trace " + b.trace(n) })
	flags("eval consolidate, hosts for a day", eval+"consolidate --policy consolidate --consolidate-hosts %d", 80, 800, 8000)
	flags("eval consolidate, lr-mmt", eval+"consolidate --policy lr-mmt --consolidate-hosts %d", 800)
	flags("eval colocate, tasks", eval+"colocate --policy colocate --colocate-tasks %d", 200, 2000, 20_000)
	flags("eval dispatch, tasks", eval+"dispatch --policy dispatch --dispatch-tasks %d", 5000, 50_000, 500_000)
	flags("eval dispatch, earliest-finish", eval+"dispatch --policy earliest-finish --dispatch-tasks %d", 500_000)
	flags("eval queue, tasks", eval+"queue --policy queue --queue-tasks %d", 5000, 50_000, 500_000)
	for _, learner := range []struct {
		name, scenario string
		steps          int
	}{{"es", "pack", 1e6}, {"imitation", "pack", 1e5}, {"ppo", "pack", 1e5}, {"a2c", "colocate", 1e4}, {"reinforce", "colocate", 1e4},
		{"dqn", "dispatch", 2000}, {"ddpg", "dispatch", 2000}, {"q-learning", "queue", 1e5}} {
		flags("train "+learner.name+", decisions", train+"--scenario "+learner.scenario+" --algo "+learner.name+" --steps %d", learner.steps, 10*learner.steps)
	}
}

const train = "train --out OUT --validations 1 --validation-episodes 2 "

func (b *bench) readers(run func(string, []int, func(int) string), rows []int) {
	read := func(name, head string, line func(i int) string) {
		run("trace info, rows of "+name, rows, func(n int) string { return "trace info " + b.file("rows", head, n, line) })
	}
	run("trace info, rows of CSV", append(rows[1:], 10_000_000), func(n int) string { return "trace info " + b.trace(n) })
	read("dates", "id;start;end;cpu\n", func(i int) string {
		at := time.Unix(1.7e9+int64(i), 0)
		return fmt.Sprintf("%d;%s;%s;0,5", i, at.Format(time.DateTime), at.Add(time.Duration(rand.IntN(1e4))*time.Second).Format(time.DateTime))
	})
	read("task events", "", func(i int) string {
		return fmt.Sprintf("%d,,%d,%d,7,%d,u,0,0,0.0%d,0.01,0,0", i*1000, i/200, i%100, 1+i/100%2*3, rand.IntN(99))
	})
	read("SWF", "", func(i int) string {
		return fmt.Sprintf("%d %[1]d 0 %d %d -1 -1 4 99 -1 1 7 1 1 1 1 -1 -1", i, rand.IntN(1e4), 1+rand.IntN(64))
	})
	series := func(name, extension, head string, line func(i int) string) {
		run("eval, VM-days of "+name, []int{100, 1000}, func(n int) string {
			dir := fmt.Sprint(name, n)
			for vm := range n {
				b.file(filepath.Join(dir, fmt.Sprint(vm, extension)), head, 288, line)
			}
			return "eval --scenario consolidate --policy mean-headroom --seeds 1 --trace " + filepath.Join(b.dir, dir)
		})
	}
	series("PlanetLab", "", "", func(int) string { return fmt.Sprint(rand.IntN(25)) })
	series("Bitbrains", ".csv", "Timestamp [ms];\tCPU cores;\tCPU capacity provisioned [MHZ];\tCPU usage [MHZ];\tCPU usage [%];\tMemory capacity provisioned [KB];\t"+
		"Memory usage [KB];\tDisk read throughput [KB/s];\tDisk write throughput [KB/s];\tNetwork received throughput [KB/s];\tNetwork transmitted throughput [KB/s]\n",
		func(i int) string {
			return fmt.Sprintf("%d;\t2;\t5200;\t%d;\t20;\t4e6;\t1e6;\t1;\t1;\t1;\t1", 300*i, 500+rand.IntN(2000))
		})
}
