package record

import (
	"crypto/sha256"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/google/renameio/v2"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/workload/formats"
	"github.com/berth/berth/serve/kube/objects"
	"github.com/berth/berth/serve/wire"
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

func (r row) arrival() time.Time {
	seconds, _ := strconv.ParseFloat(r[colArrival], 64) // checked when it was loaded
	return time.UnixMicro(int64(math.Round(seconds * microsInSecond)))
}

const microsInSecond = float64(time.Second / time.Microsecond)

func formatSeconds(d time.Duration) string {
	return strconv.FormatFloat(float64(d.Microseconds())/microsInSecond, 'f', -1, 64)
}

// history is a trace file in memory.
type history struct {
	header []string
	rows   []row
	index  map[string]row
	// start is the earliest arrival. Of the time before it, only the pods that have outlived it are known, and a replay
	// of those alone would be of a cluster that never was. So they count as having arrived at the start.
	start time.Time
	// defined has the IDs of the constraints that some row spells out.
	defined map[string]bool
	// events counts the arrivals and ends of each second.
	events map[int64]int
}

func newHistory(start time.Time) *history {
	return &history{
		header: slices.Clone(fixed), start: start,
		index: map[string]row{}, defined: map[string]bool{}, events: map[int64]int{},
	}
}

// load returns what a file holds, and its time. It refuses a file that is not a recording, which
// saving would spoil.
func load(path string) (*history, time.Time, error) {
	h := newHistory(time.Now())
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
		arrival := row(line).arrival()
		h.follow(arrival)
		if seconds, err := strconv.ParseFloat(line[colDuration], 64); err == nil {
			h.follow(arrival.Add(time.Duration(seconds * float64(time.Second))))
		}
		if arrival.Before(h.start) {
			h.start = arrival
		}
	}
	return h, info.ModTime(), nil
}

func isRecording(lines [][]string) bool {
	if len(lines) == 0 || len(lines[0]) < len(fixed) || !slices.Equal(lines[0][:len(fixed)], fixed) {
		return false
	}
	return !slices.ContainsFunc(lines[1:], func(line []string) bool {
		_, err := strconv.ParseFloat(line[colArrival], 64)
		return err != nil
	})
}

func (h *history) keep(r row) {
	h.rows = append(h.rows, r)
	h.index[r[colID]] = r
}

// next returns the instant to record for an arrival or an end. Kubernetes gives times to the second, and how well pods
// pack depends on their order: a rollout starts a new pod before it stops the old one. So each further event of a
// second comes a microsecond after the last.
func (h *history) next(at time.Time) time.Time {
	second := max(at.Unix(), h.start.Unix())
	instant := time.Unix(second, 0).Add(time.Duration(h.events[second]) * time.Microsecond)
	h.follow(instant)
	return instant
}

// follow has the further events of an instant's second come after it.
func (h *history) follow(instant time.Time) { h.events[instant.Unix()]++ }

// end ends the pod of a row.
func (h *history) end(r row, at time.Time) {
	r[colDuration] = formatSeconds(max(h.next(at).Sub(r.arrival()), 0))
}

// set writes a cell of a row, and adds the column if it is new.
func (h *history) set(r row, column, value string) row {
	if !slices.Contains(h.header, column) {
		h.header = append(h.header, column)
	}
	r = append(r, make(row, len(h.header)-len(r))...)
	r[slices.Index(h.header, column)] = value
	return r
}

// add adds a pod that still runs. idPrefix begins the ID of its constraints.
func (h *history) add(pod *objects.Pod, constraints cluster.Constraints, idPrefix string) row {
	r := make(row, len(h.header))
	r[colID] = pod.Key()
	r[colArrival] = formatSeconds(h.next(pod.Began).Sub(time.Unix(0, 0)))
	r[colWorkload] = pod.Workload
	for i, name := range pod.Requests.Names {
		r = h.set(r, name, cluster.FormatAmount(pod.Requests.Values[i]))
	}
	constraints.Terminating = false
	constraints.Devices = nil                              // it names the nodes that had devices free at one moment
	text, _ := json.Marshal(wire.Constraints(constraints)) // it has only strings, lists and whole numbers
	digest := sha256.Sum256(text)
	id := fmt.Sprintf("%sc%x", idPrefix, digest[:8]) // the letter keeps a spreadsheet from taking it for a number
	r = h.set(r, formats.ConstraintsIDColumn, id)
	if !h.defined[id] {
		h.defined[id] = true
		r = h.set(r, formats.ConstraintsColumn, string(text))
	}
	h.keep(r)
	return r
}

func (h *history) save(path string) error {
	return replace(path, func(file io.Writer) error {
		w := csv.NewWriter(file)
		cells := slices.Clone(h.header)
		err := w.Write(cells)
		for i := 0; err == nil && i < len(h.rows); i++ {
			filled := copy(cells, h.rows[i])
			clear(cells[filled:])
			err = w.Write(cells)
		}
		w.Flush()
		return w.Error()
	})
}

// replace writes a file so that it is whole at every moment.
func replace(path string, write func(io.Writer) error) error {
	file, err := renameio.NewPendingFile(path,
		renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o644), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }() // nothing is left to clean once it is in place
	if err := write(file); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}
