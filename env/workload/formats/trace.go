package formats

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/env/workload/table"
)

// ReadTrace reads a file of jobs, or a folder of Google's task events. Unless a mapping is given,
// by name or path, it finds the format from the content. Rows may come in any order.
func ReadTrace(path, mapping string) (*workload.Trace, error) {
	mappings, err := candidates(mapping)
	if err != nil {
		return nil, err
	}
	asked := mapping != "" && mappings[0].Trace != nil
	mappings = slices.DeleteFunc(mappings, func(m *Mapping) bool { return m.Trace == nil })
	trace, err := readTrace(path, mappings, asked, "")
	if _, unordered := errors.AsType[*unorderedDate](err); unordered {
		// A day above 12 anywhere in the file settles it.
		dayFirst, dayErr := readTrace(path, mappings, asked, "day-first")
		monthFirst, monthErr := readTrace(path, mappings, asked, "month-first")
		if dayErr != nil {
			return monthFirst, monthErr
		}
		if monthErr != nil {
			return dayFirst, dayErr
		}
	}
	return trace, err
}

// traceFiles lists the CSV files of a folder, or else the path itself.
func traceFiles(path string) []string {
	entries, err := os.ReadDir(path)
	if err != nil {
		return []string{path}
	}
	var files []string
	for _, entry := range entries {
		if strings.Contains(entry.Name(), ".csv") && !strings.HasPrefix(entry.Name(), ".") {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	return files
}

// readTrace is one attempt at a trace. If asked, the first mapping is the user's choice, and nothing else is tried.
func readTrace(path string, mappings []*Mapping, asked bool, dateOrder string) (*workload.Trace, error) {
	b := newBuilder()
	events := googleEvents{builder: b}
	for _, file := range traceFiles(path) {
		err := table.WithFile(file, func(text *bufio.Reader) error {
			switch {
			case !asked && isGoogle(text):
				return events.read(text)
			case file != path:
				return errors.New("only Google's task events can be read as a folder")
			case !asked && isSlurm(text):
				return readSlurm(text, dateOrder, b)
			case !asked && isSWF(text):
				return readSWF(text, b)
			}
			return readMapped(text, mappings, asked, dateOrder, b)
		})
		if err != nil {
			return nil, err
		}
	}
	if err := events.finish(); err != nil {
		return nil, err
	}
	trace, err := b.finish()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return trace, nil
}
