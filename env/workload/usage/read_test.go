package usage

import (
	"archive/tar"
	"bufio"
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const bitbrains = "Timestamp [ms];\tCPU cores;\tCPU capacity provisioned [MHZ];\t" +
	"CPU usage [MHZ];\tCPU usage [%];\tMemory capacity provisioned [KB];\tMemory usage [KB];\t" +
	"Disk read throughput [KB/s];\tDisk write throughput [KB/s];\t" +
	"Network received throughput [KB/s];\tNetwork transmitted throughput [KB/s]\n" +
	"1000;\t2;\t5000;\t10.0;\t1;\t1;\t2.0E6;\t500;\t500;\t0;\t0\n" +
	"1305;\t2;\t5000;\t20.0;\t1;\t1;\t2.0E6;\t0;\t0;\t0;\t0\n" + // a little late
	"1305;\t2;\t5000;\t40.0;\t1;\t1;\t2.0E6;\t0;\t0;\t0;\t0\n" + // a repeated time
	"1600;\t0;\t0;\t0.0;\t0;\t0;\t0;\t0;\t0;\t0;\t0\n" + // switched off
	"1900;\t2;\t5000;\t50.0;\t1;\t1;\t4.0E6;\t0;\t0;\t0;\t0\n"

func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestBitbrainsQuirks(t *testing.T) {
	all, err := Read(folder(t, map[string]string{"1.csv": bitbrains, "README.md": "words"}))
	if err != nil || len(all) != 1 {
		t.Fatalf("got %+v, %v", all, err)
	}
	if s := all[0]; !slices.Equal(s.CPU, []float32{10, 30, 30, 50}) || s.MemoryMB[3] != 4000 || s.DiskMBps[0] != 1 {
		t.Errorf("got %+v", s)
	}
}

func TestEachReaderStopsAtTheLimitOfSamples(t *testing.T) {
	text := func(head, row string, rows int) *bufio.Reader {
		return bufio.NewReaderSize(strings.NewReader(head+strings.Repeat(row, rows)), 1<<16)
	}
	if s, err := readSeries(text("", "5\n", maxSamples)); err != nil || len(s.CPU) != maxSamples {
		t.Errorf("at the limit: %d samples, %v", len(s.CPU), err)
	}
	_, planetLabErr := readSeries(text("", "5\n", maxSamples+1))
	_, bitbrainsErr := readSeries(text(bitbrains, "1900;2;0;0;0;0;0;0;0;0;0\n", maxSamples))
	_, curveErr := readCurve(text("cpu_util_percent\n", "5\n", maxSamples+1))
	for _, err := range []error{planetLabErr, bitbrainsErr, curveErr} {
		if err == nil || !strings.Contains(err.Error(), "limit of 1048576 samples") {
			t.Errorf("past the limit: %v", err)
		}
	}
}

func TestPlanetLabFolderAndArchiveAgree(t *testing.T) {
	files := map[string]string{"b": "7\r\n8\r\n\r\n", "a": "0\n99\n", "._a": "\x00"}
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for name, text := range files {
		_ = w.WriteHeader(&tar.Header{Name: "day/" + name, Size: int64(len(text))})
		_, _ = w.Write([]byte(text))
	}
	_ = w.Close()
	for _, dir := range []string{folder(t, files), folder(t, map[string]string{"day.tar": archive.String()})} {
		all, err := Read(dir)
		if err != nil || len(all) != 2 || !slices.Equal(slices.Concat(all[0].CPU, all[1].CPU), []float32{0, 99, 7, 8}) {
			t.Errorf("got %+v, %v", all, err)
		}
	}
	for want, files := range map[string]map[string]string{
		`a: line 2: "101"`: {"a": "1\n101\n"},
		"mixes":            {"a": "1\n", "b": bitbrains},
		"holds no":         {},
	} {
		if _, err := Read(folder(t, files)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzSeries(f *testing.F) {
	f.Add(bitbrains)
	f.Add("1\n2\n")
	f.Fuzz(func(t *testing.T, text string) {
		s, err := readSeries(bufio.NewReaderSize(strings.NewReader(text), 1<<16))
		uneven := s.MemoryMB != nil && len(s.MemoryMB) != len(s.CPU)
		wild := slices.ContainsFunc(s.CPU, func(x float32) bool { return !(x >= -1e7 && x < 2e13) })
		if err == nil && (uneven || wild) {
			t.Fatalf("read %+v", s)
		}
	})
}
