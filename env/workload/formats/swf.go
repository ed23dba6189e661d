package formats

import (
	"bufio"
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/berth/berth/env/workload"
)

const swfFields = 18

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
	const submit, runTime, allocated, requested, user = 1, 3, 4, 7, 11
	b.Format, b.Resources = "Standard Workload Format", []string{"cpu"}
	lines := bufio.NewScanner(text)
	for number := 1; lines.Scan(); number++ {
		fields := strings.Fields(lines.Text())
		if len(fields) == 0 || fields[0][0] == ';' {
			continue
		}
		if b.Rows++; len(fields) != swfFields {
			return fmt.Errorf("line %d: it has %d fields, not %d", number, len(fields), swfFields)
		}
		var values [requested + 1]float64
		for _, i := range [...]int{submit, runTime, allocated, requested} {
			var err error
			if values[i], err = strconv.ParseFloat(fields[i], 64); err != nil || !(values[i] >= -1 && values[i] <= 1e12) {
				return fmt.Errorf("line %d: field %d, %.40q, is not a number from -1 to 1e12", number, i+1, fields[i])
			}
		}
		if values[allocated] <= 0 {
			values[allocated] = values[requested]
		}
		var err error
		switch {
		case values[submit] < 0 || values[runTime] < 0:
			err = b.skip("unknown submit or run time")
		case values[allocated] <= 0:
			err = b.skip("no requests")
		default:
			err = b.add(workload.Job{ID: fields[0], Arrival: values[submit], Seconds: values[runTime]},
				&workload.Spec{Request: workload.Amounts(values[allocated]), Workload: strings.TrimPrefix(fields[user], "-1")})
		}
		if err != nil {
			return err
		}
	}
	return lines.Err()
}
