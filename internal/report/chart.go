package report

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html/template"
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/berth/berth/internal/output"
)

// Chart is lines against a shared axis or, if it has Bars, one bar for each.
type Chart struct {
	Title, X, Y string
	Lines       []Line
	Bars        []Bar
}

// Line is one named series.
type Line struct {
	Name string
	X, Y []float64
}

// Bar is one named value.
type Bar struct {
	Name  string
	Value float64
}

// palette can be told apart with the common kinds of colour blindness (Okabe and Ito).
var palette = []color.RGBA{{0, 114, 178, 255}, {213, 94, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255}, {230, 159, 0, 255}, {86, 180, 233, 255}, {0, 0, 0, 255}}

const width, height, legendWidth = 480, 250, 125

// Image draws the chart as an SVG image in a data URL.
func (c Chart) Image() (template.URL, error) {
	p := plot.New()
	p.X.Label.Text, p.Y.Label.Text = c.X, c.Y
	legend := plot.NewLegend()
	for _, style := range []*draw.TextStyle{&p.X.Label.TextStyle, &p.Y.Label.TextStyle, &p.X.Tick.Label, &p.Y.Tick.Label, &legend.TextStyle} {
		style.Font.Variant, style.Font.Size = "Sans", 10
	}
	canvas := vgsvg.New(width, height)
	area := draw.New(canvas)
	if c.Bars != nil {
		if err := c.addBars(p); err != nil {
			return "", err
		}
		p.Draw(area)
	} else {
		p.Add(&plotter.Grid{Horizontal: draw.LineStyle{Color: color.Gray{Y: 225}, Width: 0.5}})
		for i, l := range c.Lines {
			points := make(plotter.XYs, len(l.X))
			for j := range points {
				points[j] = plotter.XY{X: l.X[j], Y: l.Y[j]}
			}
			line, err := plotter.NewLine(points)
			if err != nil {
				return "", fmt.Errorf("%s, %s: %w", c.Title, l.Name, err)
			}
			line.Color, line.Width, line.Dashes = palette[i%len(palette)], 1.3, plotutil.Dashes(i/len(palette))
			p.Add(line)
			legend.Add(short(l.Name), line)
		}
		legend.Top, legend.Left = true, true
		p.Draw(draw.Crop(area, 0, -legendWidth, 0, -4))
		legend.Draw(draw.Crop(area, width-legendWidth+8, 0, 0, 0))
	}
	var svg bytes.Buffer
	_, err := canvas.WriteTo(&svg)
	return template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(svg.Bytes())), err
}

// addBars draws horizontal bars from zero, the first at the top.
func (c Chart) addBars(p *plot.Plot) error {
	var values plotter.Values
	var names []string
	var labels plotter.XYLabels
	for _, b := range slices.Backward(c.Bars) {
		labels.XYs, labels.Labels = append(labels.XYs, plotter.XY{X: b.Value, Y: float64(len(values))}), append(labels.Labels, output.Number(b.Value))
		values, names = append(values, b.Value), append(names, short(b.Name))
	}
	bars, err := plotter.NewBarChart(values, vg.Length(min(22, 130/len(values))))
	if err != nil {
		return fmt.Errorf("%s: %w", c.Title, err)
	}
	text, err := plotter.NewLabels(labels)
	if err != nil {
		return err
	}
	bars.Horizontal, bars.Color, bars.LineStyle.Width, text.Offset = true, palette[0], 0, vg.Point{X: 4, Y: -3}
	for i := range text.TextStyle {
		text.TextStyle[i].Font.Variant = "Sans"
	}
	p.Add(bars, text)
	p.NominalY(names...)
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = 0, max(1.15*p.X.Max, 1e-9), -0.5, float64(len(values))-0.5
	return nil
}

// short keeps the end of a long name, which is the telling part of a path.
func short(name string) string {
	if runes := []rune(name); len(runes) > 20 {
		return "…" + string(runes[len(runes)-19:])
	}
	return name
}
