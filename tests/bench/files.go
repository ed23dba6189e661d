package main

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// file writes a scratch file, and returns its path.
func (b *bench) file(name, text string) string { return b.lines(name, text, 0, nil) }

// lines writes a scratch file of a head and so many lines, and returns its path.
func (b *bench) lines(name, head string, count int, line func(i int) string) string {
	path := filepath.Join(b.dir, name)
	check(os.MkdirAll(filepath.Dir(path), 0o755))
	file := must(os.Create(path))
	defer file.Close()
	w := bufio.NewWriter(file)
	must(w.WriteString(head))
	for i := range count {
		must(w.WriteString(line(i) + "\n"))
	}
	check(w.Flush())
	return path
}

// trace writes a trace in Berth's own format, and returns its path.
func (b *bench) trace(in inputs, rows int) string {
	return b.lines("trace.csv", "id,arrival_seconds,duration_seconds,cpu,memory,workload\n", rows, in.traceRow)
}

// traceRow is a job of one of a thousand applications, which sets its size and its longest run time.
func (in inputs) traceRow(i int) string {
	app := in.IntN(1000)
	arrival := i + in.IntN(100)
	seconds := in.IntN(1 + 10*app)
	return fmt.Sprintf("vm-%d,%d,%d,%d,%dGi,app-%d", i, arrival, seconds, 1<<(app%4), 2<<(app%5), app)
}

const datesHeader = "id;start;end;cpu\n"

func (in inputs) datesRow(i int) string {
	start := time.Unix(1.7e9+int64(i), 0)
	end := start.Add(time.Duration(in.IntN(1e4)) * time.Second)
	return fmt.Sprintf("%d;%s;%s;0,5", i, start.Format(time.DateTime), end.Format(time.DateTime))
}

// eventRow is one of Google's task events. A job's tasks are all scheduled, and then all finish.
func (in inputs) eventRow(i int) string {
	const tasksPerJob, scheduled, finished = 100, 1, 4
	event := scheduled
	if i/tasksPerJob%2 == 1 {
		event = finished
	}
	job := i / (2 * tasksPerJob)
	return fmt.Sprintf("%d,,%d,%d,7,%d,u,0,0,0.0%d,0.01,0,0", i*1000, job, i%tasksPerJob, event, in.IntN(99))
}

func (in inputs) swfRow(i int) string {
	return fmt.Sprintf("%d %[1]d 0 %d %d -1 -1 4 99 -1 1 7 1 1 1 1 -1 -1", i, in.IntN(1e4), 1+in.IntN(64))
}

func (in inputs) planetLabRow(int) string { return fmt.Sprint(in.IntN(25)) }

const bitbrainsHeader = "Timestamp [ms];\tCPU cores;\tCPU capacity provisioned [MHZ];\t" +
	"CPU usage [MHZ];\tCPU usage [%];\tMemory capacity provisioned [KB];\tMemory usage [KB];\t" +
	"Disk read throughput [KB/s];\tDisk write throughput [KB/s];\t" +
	"Network received throughput [KB/s];\tNetwork transmitted throughput [KB/s]\n"

func (in inputs) bitbrainsRow(i int) string {
	return fmt.Sprintf("%d;\t2;\t5200;\t%d;\t20;\t4e6;\t1e6;\t1;\t1;\t1;\t1", 300*i, 500+in.IntN(2000))
}
