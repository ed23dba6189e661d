package usage

import (
	"archive/tar"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/env/workload/table"
)

// maxSamples bounds one file. It is about ten years.
const maxSamples = 1 << 20

func checkSamples(count int) error {
	if count > maxSamples {
		return fmt.Errorf("it has more than the limit of %d samples", maxSamples)
	}
	return nil
}

// Read returns the series of a file, a tar archive or a folder of either, sorted by name. They must
// all be PlanetLab's or all Bitbrains'. Hidden files, read-mes and licences are passed over.
func Read(root string) ([]Series, error) {
	var all []Series
	err := eachFile(root, func(name string, text *bufio.Reader) error {
		s, err := readSeries(text)
		s.Name = filepath.ToSlash(name)
		if len(s.CPU) > 0 {
			all = append(all, s)
		}
		return err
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

// visitor is given the name and the text of a file.
type visitor func(name string, text *bufio.Reader) error

// eachFile visits the files under root, and the members of those that are tar archives.
func eachFile(root string, visit visitor) error {
	return filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		unwanted := name != root && foreign(name)
		switch {
		case err != nil:
			return err
		case unwanted && entry.IsDir():
			return fs.SkipDir
		case unwanted || entry.IsDir():
			return nil
		}
		return table.WithFile(name, func(text *bufio.Reader) error {
			if isTar(text) {
				return eachMember(text, visit)
			}
			return visit(name, text)
		})
	})
}

func isTar(text *bufio.Reader) bool {
	const magic, magicOffset = "ustar", 257
	head, _ := text.Peek(magicOffset + len(magic))
	return bytes.HasSuffix(head, []byte(magic))
}

// foreign reports whether a file is of a kind that comes with data and holds none.
func foreign(name string) bool {
	base := strings.ToLower(path.Base(filepath.ToSlash(name)))
	return strings.HasPrefix(base, ".") || strings.HasPrefix(base, "readme") ||
		strings.HasPrefix(base, "licen") || base == "__macosx"
}

func eachMember(archive io.Reader, visit visitor) error {
	members := tar.NewReader(archive)
	for {
		header, err := members.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if header.Typeflag != tar.TypeReg || foreign(header.Name) {
			continue
		}
		text, err := table.Text(members)
		if err == nil {
			err = visit(header.Name, text)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", header.Name, err)
		}
	}
}

// readSeries tells Bitbrains' files from PlanetLab's by their header.
func readSeries(text *bufio.Reader) (Series, error) {
	const headerBytes = 512
	if head, _ := text.Peek(headerBytes); bytes.Contains(bytes.ToLower(head), []byte("timestamp")) {
		return readBitbrains(text)
	}
	return readPlanetLab(text)
}

// readPlanetLab reads one percentage from each line.
func readPlanetLab(text *bufio.Reader) (Series, error) {
	var s Series
	lines := bufio.NewScanner(text)
	for number := 1; lines.Scan(); number++ {
		line := strings.TrimSpace(lines.Text())
		if line == "" {
			continue
		}
		percent, err := strconv.ParseFloat(line, 32)
		if err != nil || !(percent >= 0 && percent <= 100) {
			return s, fmt.Errorf("line %d: %.40q is not a percentage as in PlanetLab's files, "+
				"and there is no Bitbrains header", number, line)
		}
		s.CPU = append(s.CPU, float32(percent))
		if err := checkSamples(len(s.CPU)); err != nil {
			return s, err
		}
	}
	return s, lines.Err()
}
