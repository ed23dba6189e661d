package usage

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/env/workload/table"
)

// Read returns the series of a file, a tar archive or a folder of either, sorted by name. They must
// all be PlanetLab's or all Bitbrains'. Hidden files, read-mes and licences are passed over.
func Read(root string) (all []Series, err error) {
	add := func(name string, text *bufio.Reader) error {
		s, err := readSeries(text)
		if s.Name = filepath.ToSlash(name); len(s.CPU) > 0 {
			all = append(all, s)
		}
		return err
	}
	err = filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name != root && foreign(name) && entry.IsDir():
			return fs.SkipDir
		case name != root && foreign(name) || entry.IsDir():
			return nil
		}
		return table.WithFile(name, func(text *bufio.Reader) error {
			if head, _ := text.Peek(262); !bytes.HasSuffix(head, []byte("ustar")) {
				return add(name, text)
			}
			return eachMember(text, add)
		})
	})
	switch {
	case err != nil:
		return nil, err
	case len(all) == 0:
		return nil, fmt.Errorf("%s holds no PlanetLab or Bitbrains files with samples", root)
	case slices.ContainsFunc(all, func(s Series) bool { return (s.MemoryMB == nil) != (all[0].MemoryMB == nil) }):
		return nil, fmt.Errorf("%s mixes PlanetLab and Bitbrains files", root)
	}
	slices.SortFunc(all, func(a, b Series) int { return strings.Compare(a.Name, b.Name) })
	return all, nil
}

func foreign(name string) bool {
	base := strings.ToLower(path.Base(filepath.ToSlash(name)))
	return strings.HasPrefix(base, ".") || strings.HasPrefix(base, "readme") || strings.HasPrefix(base, "licen") || base == "__macosx"
}

func eachMember(archive io.Reader, add func(string, *bufio.Reader) error) error {
	for members := tar.NewReader(archive); ; {
		header, err := members.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if header.Typeflag != tar.TypeReg || foreign(header.Name) {
			continue
		}
		text, err := table.Text(members)
		if err == nil {
			err = add(header.Name, text)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", header.Name, err)
		}
	}
}

func readSeries(text *bufio.Reader) (Series, error) {
	if head, _ := text.Peek(512); bytes.Contains(bytes.ToLower(head), []byte("timestamp")) {
		return readBitbrains(text)
	}
	var s Series
	lines := bufio.NewScanner(text)
	for number := 1; lines.Scan(); number++ {
		if line := strings.TrimSpace(lines.Text()); line != "" {
			percent, err := strconv.ParseFloat(line, 32)
			if err != nil || !(percent >= 0 && percent <= 100) {
				return s, fmt.Errorf("line %d: %.40q is not a percentage as in PlanetLab's files, and there is no Bitbrains header", number, line)
			}
			s.CPU = append(s.CPU, float32(percent))
		}
	}
	return s, lines.Err()
}

var bitbrainsColumns = []string{"timestamp_[ms]", "cpu_cores", "cpu_usage_[mhz]", "memory_usage_[kb]",
	"disk_read_throughput_[kb/s]", "disk_write_throughput_[kb/s]", "network_received_throughput_[kb/s]", "network_transmitted_throughput_[kb/s]"}

// readBitbrains puts a VM's rows on an even grid. Its timestamps are seconds, whatever the header
// says. Rows in one step are averaged, a gap holds the last value, and rows with no cores, which
// were logged while the VM was off, are dropped.
func readBitbrains(text *bufio.Reader) (s Series, err error) {
	const longest = 1 << 20 // samples: ten years
	t, err := table.New(text, bitbrainsColumns...)
	if err != nil {
		return s, err
	}
	var columns [8]int
	for i, name := range bitbrainsColumns {
		columns[i] = t.Index(name)
	}
	var rows [][8]float64
	err = t.Each(func() (err error) {
		var row [8]float64
		for i, column := range columns {
			if row[i], err = t.Float(column); err != nil {
				return err
			} else if row[i] < 0 || row[i] > 1e13 {
				return t.Errorf(column, "is out of range")
			}
		}
		if row[1] > 0 {
			rows = append(rows, row)
		}
		return nil
	})
	if err != nil || len(rows) == 0 {
		return s, err
	}
	slices.SortStableFunc(rows, func(a, b [8]float64) int { return cmp.Compare(a[0], b[0]) })
	if span := rows[len(rows)-1][0] - rows[0][0]; span > longest*Seconds {
		return s, fmt.Errorf("its timestamps span %g, which is too long for seconds", span)
	}
	count := float32(0)
	for _, row := range rows {
		step := int(math.Round((row[0] - rows[0][0]) / Seconds))
		if count++; step >= len(s.CPU) {
			count = 1
		}
		values := [...]float64{row[2], row[3] / 1e3, (row[4] + row[5]) / 1e3, (row[6] + row[7]) / 1e3}
		for i, series := range []*[]float32{&s.CPU, &s.MemoryMB, &s.DiskMBps, &s.NetworkMBps} {
			for len(*series) < step {
				*series = append(*series, (*series)[len(*series)-1])
			}
			if count == 1 {
				*series = append(*series, 0)
			}
			(*series)[step] += (float32(values[i]) - (*series)[step]) / count
		}
	}
	return s, nil
}
