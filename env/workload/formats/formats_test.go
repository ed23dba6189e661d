package formats

import (
	"bytes"
	"compress/gzip"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/workload"
)

func file(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "input.csv")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func gzipped(text string) string {
	var buffer bytes.Buffer
	w := gzip.NewWriter(&buffer)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return buffer.String()
}

const cleanTrace = "id,arrival_seconds,duration_seconds,memory,cpu\na,0,10.5,1.75Gi,0.5\nb,20,,1Ki,2\n"

func TestTraceAsPeopleSaveIt(t *testing.T) {
	want := &workload.Trace{Resources: []string{"cpu", "memory"}, Jobs: []workload.Job{
		{ID: "a", Seconds: 10.5, Spec: &workload.Spec{Request: cluster.Vector{500, 1879048192000}}},
		{ID: "b", Arrival: 20, Seconds: math.Inf(1), Spec: &workload.Spec{Request: cluster.Vector{2000, 1024000}}},
	}}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(cleanTrace)
	lines := strings.SplitAfter(cleanTrace, "\n")
	for name, text := range map[string]string{
		"clean":           cleanTrace,
		"gzip":            gzipped(cleanTrace),
		"BOM and CRLF":    "\uFEFF" + strings.ReplaceAll(cleanTrace, "\n", "\r\n"),
		"UTF-16":          utf16,
		"decimal commas":  strings.NewReplacer(",", ";", ".", ",").Replace(cleanTrace),
		"semicolons":      strings.ReplaceAll(cleanTrace, ",", ";"),
		"tabs":            strings.ReplaceAll(cleanTrace, ",", "\t"),
		"spaces":          strings.ReplaceAll(cleanTrace, ",", " , "),
		"header spelling": "ID, Arrival Seconds ,Duration_Seconds,Memory,CPU\n" + lines[1] + lines[2],
		"title and gaps":  "VMs, \"March\"\n\n" + lines[0] + ",,,,\n" + lines[1] + "\n" + lines[2] + ",,,,\n",
		"trailing commas": strings.ReplaceAll(cleanTrace, "\n", ",,\n"),
		"out of order":    lines[0] + lines[2] + lines[1],
		"totals":          cleanTrace + "Total,20,10.5,,2.5\n",
		"two files":       lines[0] + lines[1] + lines[0] + lines[2],
	} {
		got, err := ReadTrace(file(t, text), "")
		if err != nil || !reflect.DeepEqual(got.Jobs, want.Jobs) || !reflect.DeepEqual(got.Resources, want.Resources) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestBadTracesNameTheCause(t *testing.T) {
	const header = "id,arrival_seconds,duration_seconds,cpu\n"
	for text, want := range map[string]string{
		"":                                      "found no header",
		"id,arrival_seconds,cpu\n":              `lacks the columns ["duration_seconds"]`,
		header:                                  "no jobs",
		header + "a,0,1,1\nb,0,1,two\n":         `line 3: column "cpu": "two" is neither`,
		header + "a,0,1,0,5\n":                  "line 2: it has 5 fields, and the header has 4",
		header + "a,0,1\n":                      "line 2: it has 3 fields",
		"id,start,end,cpu\na,45361.5,45362,1\n": "may be seconds, or a spreadsheet's dates",
		header + "a,0,\"1,072\",1\n":            `line 2 has "1,072", whose mark may be decimal or may group thousands`,
		header + "a,0,\"1,072\",0.5\n":          "one of the marks may group thousands",
		header + "a,0,1,\"1\n":                  "line 2",
		gzipped(header + "a,0,1,1\n")[:40]:      "unexpected EOF",

		strings.ReplaceAll(header+"a,0,1,1\nb,0,1,1\n", "\n", "\r"): "bare carriage return",
		strings.Replace(header, "\n", ",CPU", 1):                    `"cpu" is repeated`,
	} {
		_, err := ReadTrace(file(t, text), "")
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "input.csv") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestReadFleet(t *testing.T) {
	const hosts = "id,count,gpu,cpu,idle_watts,max_watts\nbig,2,4,1.0009,50,90\nsmall,,,8,,\nTotal,2,4,9,50,90\n"
	got, err := ReadFleet(file(t, hosts), "")
	big := cluster.Offer{Capacity: cluster.Vector{1000, 4000}, Power: cluster.Power{50, 90}}
	want := &workload.Fleet{Resources: []string{"cpu", "gpu"}, Hosts: []cluster.Host{
		{ID: "big-1", Offer: big},
		{ID: "big-2", Offer: big},
		{ID: "small", Offer: cluster.Offer{Capacity: cluster.Vector{8000, 0}}},
	}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for text, want := range map[string]string{
		"id,cpu\na,1\na,2\n":              "repeated",
		"id,cpu,count\na,1,1e9\n":         "at most",
		"id,cpu,idle_watts\na,1,5\n":      "both",
		"id,cpu,price_per_hour\na,1,-5\n": "is negative",
		"id,cpu\n":                        "no hosts",
	} {
		if _, err := ReadFleet(file(t, text), ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestAFileThatUnzipsOutOfAllProportionIsRefused(t *testing.T) {
	text := "id,arrival_seconds,duration_seconds,cpu\n" + strings.Repeat(strings.Repeat("x", 999)+",0,1,1\n", 1e5)
	if _, err := ReadTrace(file(t, gzipped(text)), ""); err == nil || !strings.Contains(err.Error(), "unzip it first") {
		t.Errorf("got %v", err)
	}
}
