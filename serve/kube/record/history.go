package record

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/google/renameio/v2"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/kube/objects"
)

// fixed is the columns that a recording starts with. Arrivals are Unix time.
var fixed = []string{"id", "arrival_seconds", "duration_seconds", "workload", "pods"}

// The places of those columns.
const (
	colID = iota
	colArrival
	colDuration
	colWorkload
)

// row is one pod's cells. It lacks the resources that were first seen after it.
type row []string

func (r row) running() bool { return r[colDuration] == "" }

func (r row) end(at time.Time) {
	arrival, _ := strconv.ParseInt(r[colArrival], 10, 64) // checked when it was loaded
	r[colDuration] = strconv.FormatInt(max(at.Unix()-arrival, 0), 10)
}

// history is a trace file in memory.
type history struct {
	header []string
	rows   []row
	index  map[string]row
}

// load returns what a file holds, and its time. It refuses a file that is not a recording, which
// saving would spoil.
func load(path string) (*history, time.Time, error) {
	h := &history{header: slices.Clone(fixed), index: map[string]row{}}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return h, time.Time{}, nil
	} else if err != nil {
		return nil, time.Time{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || info.Size() == 0 {
		return h, time.Time{}, err
	}
	lines, err := csv.NewReader(file).ReadAll()
	if err != nil || !isRecording(lines) {
		return nil, time.Time{}, fmt.Errorf(
			"%s exists and is not a recording, so it is left as it is: choose another --out", path)
	}
	h.header = lines[0]
	for _, line := range lines[1:] {
		h.keep(line)
	}
	return h, info.ModTime(), nil
}

func isRecording(lines [][]string) bool {
	if len(lines) == 0 || len(lines[0]) < len(fixed) || !slices.Equal(lines[0][:len(fixed)], fixed) {
		return false
	}
	return !slices.ContainsFunc(lines[1:], func(line []string) bool {
		_, err := strconv.ParseInt(line[colArrival], 10, 64)
		return err != nil
	})
}

func (h *history) keep(r row) {
	h.rows = append(h.rows, r)
	h.index[r[colID]] = r
}

func (h *history) add(pod *objects.Pod) {
	for _, name := range pod.Requests.Names {
		if !slices.Contains(h.header, name) {
			h.header = append(h.header, name)
		}
	}
	r := make(row, len(h.header))
	r[colID] = pod.Key()
	r[colArrival] = strconv.FormatInt(pod.Began.Unix(), 10)
	r[colWorkload] = pod.Workload
	for i, name := range pod.Requests.Names {
		r[slices.Index(h.header, name)] = cluster.FormatAmount(pod.Requests.Values[i])
	}
	h.keep(r)
}

func (h *history) save(path string) error {
	file, err := renameio.NewPendingFile(path,
		renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o644), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }() // nothing is left to clean once it is in place
	w := csv.NewWriter(file)
	cells := slices.Clone(h.header)
	err = w.Write(cells)
	for i := 0; err == nil && i < len(h.rows); i++ {
		filled := copy(cells, h.rows[i])
		clear(cells[filled:])
		err = w.Write(cells)
	}
	w.Flush()
	if err := w.Error(); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}
