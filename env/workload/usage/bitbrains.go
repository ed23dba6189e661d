package usage

import (
	"bufio"
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/berth/berth/env/workload/table"
)

// These are the fields of a bitbrainsRow.
const (
	colTime = iota
	colCores
	colCPU
	colMemory
	colDiskRead
	colDiskWrite
	colReceived
	colTransmitted
	bitbrainsFields
)

var bitbrainsColumns = [bitbrainsFields]string{
	colTime:        "timestamp_[ms]",
	colCores:       "cpu_cores",
	colCPU:         "cpu_usage_[mhz]",
	colMemory:      "memory_usage_[kb]",
	colDiskRead:    "disk_read_throughput_[kb/s]",
	colDiskWrite:   "disk_write_throughput_[kb/s]",
	colReceived:    "network_received_throughput_[kb/s]",
	colTransmitted: "network_transmitted_throughput_[kb/s]",
}

type bitbrainsRow [bitbrainsFields]float64

const (
	maxValue = 1e13
	kbPerMB  = 1e3
)

// readBitbrains reads one VM's file. Its timestamps are seconds, whatever the header says.
func readBitbrains(text *bufio.Reader) (Series, error) {
	rows, err := readBitbrainsRows(text)
	if err != nil || len(rows) == 0 {
		return Series{}, err
	}
	slices.SortStableFunc(rows, func(a, b bitbrainsRow) int { return cmp.Compare(a[colTime], b[colTime]) })
	if span := rows[len(rows)-1][colTime] - rows[0][colTime]; span > maxSamples*Seconds {
		return Series{}, fmt.Errorf("its timestamps span %g, which is too long for seconds", span)
	}
	return resample(rows), nil
}

// readBitbrainsRows drops the rows with no cores, which were logged while the VM was off.
func readBitbrainsRows(text *bufio.Reader) ([]bitbrainsRow, error) {
	t, err := table.New(text, bitbrainsColumns[:]...)
	if err != nil {
		return nil, err
	}
	var columns [bitbrainsFields]int
	for i, name := range bitbrainsColumns {
		columns[i] = t.Index(name)
	}
	var rows []bitbrainsRow
	err = t.Each(func() error {
		var row bitbrainsRow
		for i, column := range columns {
			value, err := t.Float(column)
			if err != nil {
				return err
			}
			if value < 0 || value > maxValue {
				return t.Errorf(column, "is out of range")
			}
			row[i] = value
		}
		if row[colCores] > 0 {
			rows = append(rows, row)
		}
		return checkSamples(len(rows))
	})
	return rows, err
}

// resample puts sorted rows on an even grid. Rows in one step are averaged, and a gap holds the last value.
func resample(rows []bitbrainsRow) Series {
	var s Series
	var nth float32 // the row's place among those of its step, from 1
	for _, row := range rows {
		step := int(math.Round((row[colTime] - rows[0][colTime]) / Seconds))
		if step >= len(s.CPU) {
			nth = 0
		}
		nth++
		s.CPU = averageIn(s.CPU, step, nth, row[colCPU])
		s.MemoryMB = averageIn(s.MemoryMB, step, nth, row[colMemory]/kbPerMB)
		s.DiskMBps = averageIn(s.DiskMBps, step, nth, (row[colDiskRead]+row[colDiskWrite])/kbPerMB)
		s.NetworkMBps = averageIn(s.NetworkMBps, step, nth, (row[colReceived]+row[colTransmitted])/kbPerMB)
	}
	return s
}

// averageIn takes the nth value of a step into that step's mean, after filling any gap before it.
func averageIn(samples []float32, step int, nth float32, value float64) []float32 {
	for len(samples) < step {
		samples = append(samples, samples[len(samples)-1])
	}
	if nth == 1 {
		samples = append(samples, 0)
	}
	samples[step] += (float32(value) - samples[step]) / nth
	return samples
}
