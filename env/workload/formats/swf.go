package formats

import (
	"bufio"
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/berth/berth/env/workload"
)

// These are the positions of the fields that are read, and the number of all.
const (
	swfID        = 0
	swfSubmit    = 1
	swfRunTime   = 3
	swfAllocated = 4
	swfRequested = 7
	swfUser      = 11
	swfFields    = 18
)

// swfMaxValue bounds the numbers that are read. The lowest is -1, which stands for unknown.
const swfMaxValue = 1e12

// isSWF looks for the Standard Workload Format's 18 numbers below any comments.
func isSWF(text *bufio.Reader) bool {
	head, _ := text.Peek(text.Size())
	for line := range bytes.Lines(head) {
		if fields := bytes.Fields(line); len(fields) > 0 && fields[0][0] != ';' {
			return len(fields) == swfFields && len(bytes.Trim(line, "0123456789-. \t\r\n")) == 0
		}
	}
	return false
}

// readSWF makes each job ask for its processors as "cpu" on one host. Its workload is its user.
func readSWF(text *bufio.Reader, b *builder) error {
	b.Format = "Standard Workload Format"
	b.Resources = []string{"cpu"}
	lines := bufio.NewScanner(text)
	for number := 1; lines.Scan(); number++ {
		fields := strings.Fields(lines.Text())
		if len(fields) == 0 || fields[0][0] == ';' {
			continue
		}
		b.Rows++
		if err := addSWFJob(b, number, fields); err != nil {
			return err
		}
	}
	return lines.Err()
}

func addSWFJob(b *builder, line int, fields []string) error {
	if len(fields) != swfFields {
		return fmt.Errorf("line %d: it has %d fields, not %d", line, len(fields), swfFields)
	}
	var values [swfRequested + 1]float64
	for _, i := range [...]int{swfSubmit, swfRunTime, swfAllocated, swfRequested} {
		value, err := strconv.ParseFloat(fields[i], 64)
		if err != nil || !(value >= -1 && value <= swfMaxValue) {
			return fmt.Errorf("line %d: field %d, %.40q, is not a number from -1 to 1e12", line, i+1, fields[i])
		}
		values[i] = value
	}
	processors := values[swfAllocated]
	if processors <= 0 {
		processors = values[swfRequested]
	}
	switch {
	case values[swfSubmit] < 0 || values[swfRunTime] < 0:
		return b.skip("unknown submit or run time")
	case processors <= 0:
		return b.skip("no requests")
	}
	job := workload.Job{ID: fields[swfID], Arrival: values[swfSubmit], Seconds: values[swfRunTime]}
	spec := wants{Request: workload.Amounts(processors), Workload: strings.TrimPrefix(fields[swfUser], "-1")}
	return b.add(job, &spec)
}
