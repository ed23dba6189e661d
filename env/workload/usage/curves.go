package usage

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/berth/berth/env/workload/table"
)

// ReadCurves returns the share of CPU in use every 300 s, from a CSV file or from each in a folder.
// The column is cpu_util_percent or avg_cpu, as in the load curves of Alibaba 2018 and Google 2019.
// In a folder, files with neither are passed over.
func ReadCurves(root string) (curves [][]float32, err error) {
	read := func(text *bufio.Reader) error {
		column, scale := "cpu_util_percent", 100.0
		t, err := table.New(text, column)
		if errors.Is(err, table.ErrNoHeader) {
			column, scale = "avg_cpu", 1
			t, err = table.New(text, column)
		}
		if err != nil {
			return err
		}
		var curve []float32
		err = t.Each(func() error {
			value, err := t.Float(t.Index(column))
			if curve = append(curve, float32(value/scale)); err == nil && (value < 0 || value > scale) {
				return t.Errorf(t.Index(column), "is not from 0 to %g", scale)
			}
			return err
		})
		if len(curve) > 0 {
			curves = append(curves, curve)
		}
		return err
	}
	err = filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if err = table.WithFile(name, read); errors.Is(err, table.ErrNoHeader) {
				return nil
			}
		}
		return err
	})
	if err == nil && curves == nil {
		err = fmt.Errorf("%s has no CSV file with rows under cpu_util_percent or avg_cpu", root)
	}
	return curves, err
}
