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
func ReadCurves(root string) ([][]float32, error) {
	var curves [][]float32
	add := func(text *bufio.Reader) error {
		curve, err := readCurve(text)
		if len(curve) > 0 {
			curves = append(curves, curve)
		}
		return err
	}
	err := filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		err = table.WithFile(name, add)
		if errors.Is(err, table.ErrNoHeader) {
			return nil
		}
		return err
	})
	if err == nil && curves == nil {
		err = fmt.Errorf("%s has no CSV file with rows under cpu_util_percent or avg_cpu", root)
	}
	return curves, err
}

func readCurve(text *bufio.Reader) ([]float32, error) {
	curve, err := readShares(text, "cpu_util_percent", 100)
	if errors.Is(err, table.ErrNoHeader) {
		return readShares(text, "avg_cpu", 1)
	}
	return curve, err
}

// readShares reads a column of numbers from zero to full, as shares of full.
func readShares(text *bufio.Reader, name string, full float64) ([]float32, error) {
	t, err := table.New(text, name)
	if err != nil {
		return nil, err
	}
	column := t.Index(name)
	var shares []float32
	err = t.Each(func() error {
		value, err := t.Float(column)
		if err != nil {
			return err
		}
		if value < 0 || value > full {
			return t.Errorf(column, "is not from 0 to %g", full)
		}
		shares = append(shares, float32(value/full))
		return checkSamples(len(shares))
	})
	return shares, err
}
