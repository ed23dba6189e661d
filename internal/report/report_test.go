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
		Charts:  []Chart{{Bars: []Bar{{Name: "a", Value: 1}}}},
		Details: []Section{{Tables: []output.Table{{Header: []string{"mean_hosts"}, Rows: [][]any{{2.5}}}}}},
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
		"<h1>&lt;b&gt;</h1>", "<p>It wins.</p>", `src="data:image/svg`, "<th>mean hosts</th>", ">2.500</td>",
	} {
		if !strings.Contains(string(html), want) {
			t.Errorf("the page lacks %s", want)
		}
	}
}

func TestChartsShowNamesAndValues(t *testing.T) {
	level := Line{X: []float64{0, 1}, Y: []float64{55, 55.00000000001}}
	for want, chart := range map[string]Chart{
		">…g-folder/model.onnx<": {Bars: []Bar{{Name: "runs/a-long-folder/model.onnx", Value: 1}}},
		">3.142<":                {Bars: []Bar{{Name: "pi", Value: math.Pi}}},
		">20<":                   {Lines: []Line{level}}, // the axis starts at zero, and does not magnify the rounding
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

func TestTicksAreRoundAndFew(t *testing.T) {
	for span, want := range map[[2]float64]string{
		{0, 57.75}: "0 20 40", {-0.034, -0.005}: "-0.03 -0.02 -0.01", {0, 2.5e6}: "0 500k 1M 1.5M 2M 2.5M",
	} {
		var labels []string
		for _, tick := range plainTicks(span[0], span[1]) {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, " "); got != want {
			t.Errorf("%v: got %s, want %s", span, got, want)
		}
	}
}

func TestAChartThatCannotBeDrawnLeavesNoFile(t *testing.T) {
	page := Page{Charts: []Chart{{Title: "Energy", Bars: []Bar{{Name: "a", Value: math.NaN()}}}}}
	path := filepath.Join(t.TempDir(), "page.html")
	if err := page.Write(path); err == nil || !strings.Contains(err.Error(), "Energy") {
		t.Errorf("got %v", err)
	}
	if _, err := os.Stat(path); err == nil {
		t.Error("a page was written")
	}
}
