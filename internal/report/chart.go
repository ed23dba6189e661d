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
var palette = []color.RGBA{
	{0, 114, 178, 255},   // blue
	{213, 94, 0, 255},    // vermilion
	{0, 158, 115, 255},   // green
	{204, 121, 167, 255}, // purple
	{230, 159, 0, 255},   // orange
	{86, 180, 233, 255},  // sky blue
	{0, 0, 0, 255},       // black
}

// Lengths are in points.
const (
	width       = 480
	height      = 250
	legendWidth = 125
	legendGap   = 8
	topMargin   = 4
	lineWidth   = 1.3
	fontSize    = 10
	fontVariant = "Sans"
	// Bars share barsHeight, and none is thicker than maxBarHeight.
	barsHeight   = 130
	maxBarHeight = 22
)

// Image draws the chart as an SVG image in a data URL.
func (c Chart) Image() (template.URL, error) {
	p := plot.New()
	p.X.Label.Text = c.X
	p.Y.Label.Text = c.Y
	setFont(&p.X.Label.TextStyle, &p.Y.Label.TextStyle, &p.X.Tick.Label, &p.Y.Tick.Label)
	drawOn := c.drawLines
	if c.Bars != nil {
		drawOn = c.drawBars
	}
	canvas := vgsvg.New(width, height)
	if err := drawOn(p, draw.New(canvas)); err != nil {
		return "", err
	}
	var svg bytes.Buffer
	_, err := canvas.WriteTo(&svg)
	return template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(svg.Bytes())), err
}

func setFont(styles ...*draw.TextStyle) {
	for _, style := range styles {
		style.Font.Variant = fontVariant
		style.Font.Size = fontSize
	}
}

// drawLines draws the lines over a pale grid, with a legend on the right.
func (c Chart) drawLines(p *plot.Plot, area draw.Canvas) error {
	legend := plot.NewLegend()
	legend.Top = true
	legend.Left = true
	setFont(&legend.TextStyle)
	p.Add(&plotter.Grid{Horizontal: draw.LineStyle{Color: color.Gray{Y: 225}, Width: 0.5}})
	for i, l := range c.Lines {
		points := make(plotter.XYs, len(l.X))
		for j := range points {
			points[j] = plotter.XY{X: l.X[j], Y: l.Y[j]}
		}
		line, err := plotter.NewLine(points)
		if err != nil {
			return fmt.Errorf("%s, %s: %w", c.Title, l.Name, err)
		}
		line.Width = lineWidth
		line.Color = palette[i%len(palette)]
		line.Dashes = plotutil.Dashes(i / len(palette)) // dashes tell lines apart once the colours repeat
		p.Add(line)
		legend.Add(short(l.Name), line)
	}
	p.Draw(draw.Crop(area, 0, -legendWidth, 0, -topMargin))
	legend.Draw(draw.Crop(area, width-legendWidth+legendGap, 0, 0, 0))
	return nil
}

// drawBars draws horizontal bars from zero, the first at the top, each with its value at its end.
func (c Chart) drawBars(p *plot.Plot, area draw.Canvas) error {
	var values plotter.Values
	var names []string
	var labels plotter.XYLabels
	for _, b := range slices.Backward(c.Bars) {
		labels.XYs = append(labels.XYs, plotter.XY{X: b.Value, Y: float64(len(values))})
		labels.Labels = append(labels.Labels, output.Number(b.Value))
		values = append(values, b.Value)
		names = append(names, short(b.Name))
	}
	bars, err := plotter.NewBarChart(values, vg.Length(min(maxBarHeight, barsHeight/len(values))))
	if err != nil {
		return fmt.Errorf("%s: %w", c.Title, err)
	}
	bars.Horizontal = true
	bars.Color = palette[0]
	bars.LineStyle.Width = 0

	text, err := plotter.NewLabels(labels)
	if err != nil {
		return err
	}
	text.Offset = vg.Point{X: 4, Y: -3}
	for i := range text.TextStyle {
		text.TextStyle[i].Font.Variant = fontVariant
	}

	const roomForLabels, shortestAxis = 1.15, 1e-9
	p.Add(bars, text)
	p.NominalY(names...)
	p.X.Min = 0
	p.X.Max = max(roomForLabels*p.X.Max, shortestAxis)
	p.Y.Min = -0.5
	p.Y.Max = float64(len(values)) - 0.5
	p.Draw(area)
	return nil
}

// short keeps the end of a long name, which is the telling part of a path.
func short(name string) string {
	const maxRunes = 20
	if runes := []rune(name); len(runes) > maxRunes {
		return "…" + string(runes[len(runes)-(maxRunes-1):])
	}
	return name
}
