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
	"github.com/berth/berth/serve/kube"
)

// fixed is the columns that a recording starts with. Arrivals are Unix time.
var fixed = []string{"id", "arrival_seconds", "duration_seconds", "workload", "pods"}

// row is one pod's cells. It lacks the resources that were first seen after it.
type row []string

func (r row) running() bool { return r[2] == "" }

func (r row) end(at time.Time) {
	arrival, _ := strconv.ParseInt(r[1], 10, 64) // checked when it was loaded
	r[2] = strconv.FormatInt(max(at.Unix()-arrival, 0), 10)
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
	foreign := err != nil || len(lines) == 0 || len(lines[0]) < len(fixed) || !slices.Equal(lines[0][:len(fixed)], fixed)
	for i := 1; i < len(lines) && !foreign; i++ {
		_, err := strconv.ParseInt(lines[i][1], 10, 64)
		foreign, h.rows, h.index[lines[i][0]] = err != nil, append(h.rows, lines[i]), lines[i]
	}
	if foreign {
		return nil, time.Time{}, fmt.Errorf("%s exists and is not a recording, so it is left as it is: choose another --out", path)
	}
	h.header = lines[0]
	return h, info.ModTime(), nil
}

func (h *history) add(p *kube.Pod) {
	for _, name := range p.Requests.Names {
		if !slices.Contains(h.header, name) {
			h.header = append(h.header, name)
		}
	}
	r := make(row, len(h.header))
	r[0], r[1], r[3] = p.ID, strconv.FormatInt(p.Began.Unix(), 10), p.Workload
	for i, name := range p.Requests.Names {
		r[slices.Index(h.header, name)] = cluster.FormatAmount(p.Requests.Values[i])
	}
	h.rows, h.index[p.ID] = append(h.rows, r), r
}

func (h *history) save(path string) error {
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o644), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }() // nothing is left to clean once it is in place
	w, cells := csv.NewWriter(file), slices.Clone(h.header)
	err = w.Write(cells)
	for i := 0; err == nil && i < len(h.rows); i++ {
		clear(cells[copy(cells, h.rows[i]):])
		err = w.Write(cells)
	}
	if w.Flush(); w.Error() != nil {
		return w.Error()
	}
	return file.CloseAtomicallyReplace()
}
