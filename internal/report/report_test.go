package report

import (
	"encoding/base64"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/internal/output"
)

func TestAPageEscapesTextAndHoldsItsCharts(t *testing.T) {
	page := Page{
		Title:   "<b>",
		Verdict: []string{"It wins."},
		Charts:  []Chart{{Bars: []Bar{{"a", 1}}}},
		Tables:  []output.Table{{Header: []string{"mean_hosts"}, Rows: [][]any{{2.5}}}},
	}
	path := filepath.Join(t.TempDir(), "page.html")
	if err := page.Write(path); err != nil {
		t.Fatal(err)
	}
	html, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"<h1>&lt;b&gt;</h1>", "<p>It wins.</p>", `src="data:image/svg`, "<th>mean hosts</th>", "<td>2.500</td>",
	} {
		if !strings.Contains(string(html), want) {
			t.Errorf("the page lacks %s", want)
		}
	}
}

func TestChartsShowNamesAndValues(t *testing.T) {
	line := Line{Name: "runs/a-long-folder/model.onnx", X: []float64{0, 1}, Y: []float64{1, 2}}
	for want, chart := range map[string]Chart{
		">…g-folder/model.onnx<": {Lines: []Line{line}}, // the last 19 characters
		">3.142<":                {Bars: []Bar{{"pi", math.Pi}}},
	} {
		url, err := chart.Image()
		if err != nil {
			t.Fatal(err)
		}
		_, encoded, _ := strings.Cut(string(url), ",")
		svg, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil || !strings.Contains(string(svg), want) {
			t.Errorf("the image lacks %s: %v", want, err)
		}
	}
}

func TestAChartThatCannotBeDrawnLeavesNoFile(t *testing.T) {
	page := Page{Charts: []Chart{{Title: "Energy", Bars: []Bar{{"a", math.NaN()}}}}}
	path := filepath.Join(t.TempDir(), "page.html")
	if err := page.Write(path); err == nil || !strings.Contains(err.Error(), "Energy") {
		t.Errorf("got %v", err)
	}
	if _, err := os.Stat(path); err == nil {
		t.Error("a page was written")
	}
}
