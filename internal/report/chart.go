package report

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html/template"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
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
	// Floating lets the axis of lines leave out zero. It is for a figure such as a reward, whose zero means nothing.
	Floating bool
}

// Line is one named series.
type Line struct {
	Name string
	Role Role
	X, Y []float64
}

// Bar is one named value.
type Bar struct {
	Name  string
	Role  Role
	Value float64
}

// Lengths are in pixels. A chart is as wide as a phone's screen, so that its text is never shrunk.
const (
	width, linesHeight = 350, 230
	fontSize           = 13
	margin             = 6
	// nameGap lies between a bar and its name, which a browser may set in a wider font.
	nameGap = 14
	// Each bar has a row, and the axis takes so much more.
	barRow, barHeight, axisHeight = 22, 14, 46
)

// AllZero reports whether the chart has bars, and nothing to show by them.
func (c Chart) AllZero() bool {
	return c.Bars != nil && !slices.ContainsFunc(c.Bars, func(b Bar) bool { return b.Value != 0 })
}

// Image draws the chart as an SVG image in a data URL.
func (c Chart) Image() (template.URL, error) {
	p := plot.New()
	p.X.Label.Text = c.X
	p.Y.Label.Text = c.Y
	p.X.Tick.Marker = plot.TickerFunc(plainTicks)
	p.Y.Tick.Marker = plot.TickerFunc(plainTicks)
	setFont(&p.X.Label.TextStyle, &p.Y.Label.TextStyle, &p.X.Tick.Label, &p.Y.Tick.Label)
	add, height := c.addLines, linesHeight
	if c.Bars != nil {
		add = c.addBars
		height = barRow*len(c.Bars) + axisHeight
	}
	if err := add(p); err != nil {
		return "", fmt.Errorf("%s: %w", c.Title, err)
	}
	canvas := vgsvg.New(width, vg.Length(height))
	p.Draw(draw.Crop(draw.New(canvas), 0, -margin, 0, -margin))
	var svg bytes.Buffer
	_, err := canvas.WriteTo(&svg)
	return template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(svg.Bytes())), err
}

func setFont(styles ...*draw.TextStyle) {
	for _, style := range styles {
		style.Font.Variant = "Sans"
		style.Font.Size = fontSize
	}
}

// plainTicks marks an axis at a few round numbers, which are written briefly.
func plainTicks(low, high float64) (ticks []plot.Tick) {
	const mostSteps = 5
	step := math.Pow(10, math.Floor(math.Log10((high-low)/mostSteps)))
	for _, times := range []float64{1, 2, 5, 10} {
		if (high-low)/(step*times) <= mostSteps {
			step *= times
			break
		}
	}
	for n := math.Ceil(low / step); n*step <= high && len(ticks) <= mostSteps; n++ {
		ticks = append(ticks, plot.Tick{Value: n * step, Label: brief(n*step + 0)}) // adding zero turns -0 into 0
	}
	return ticks
}

func brief(x float64) string {
	switch size := math.Abs(x); {
	case size >= 1e6:
		return fmt.Sprintf("%.6gM", x/1e6)
	case size >= 1e4:
		return fmt.Sprintf("%.6gk", x/1e3)
	}
	return fmt.Sprintf("%.6g", x)
}

// addLines adds the lines over a pale grid. The page has their legend.
func (c Chart) addLines(p *plot.Plot) error {
	p.Add(&plotter.Grid{Horizontal: draw.LineStyle{Color: gridColour, Width: 0.5}})
	for i, l := range c.Lines {
		points := make(plotter.XYs, len(l.X))
		for j := range points {
			points[j] = plotter.XY{X: l.X[j], Y: l.Y[j]}
		}
		line, err := plotter.NewLine(points)
		if err != nil {
			return fmt.Errorf("%s: %w", l.Name, err)
		}
		line.LineStyle = c.pen(i).style()
		p.Add(line)
	}
	if !c.Floating {
		p.Y.Min = min(p.Y.Min, 0)
		p.Y.Max = max(p.Y.Max, 0)
	}
	// Room at both ends keeps a line off the frame, and rounding noise from filling the chart.
	const room, leastRange = 0.05, 0.01
	pad := room * max(p.Y.Max-p.Y.Min, leastRange*math.Abs(p.Y.Max))
	p.Y.Max += pad
	if p.Y.Min != 0 {
		p.Y.Min -= pad
	}
	return nil
}

// addBars adds horizontal bars from zero, the first at the top, each with its value at its end.
func (c Chart) addBars(p *plot.Plot) error {
	var names []string
	var labels plotter.XYLabels
	for _, b := range slices.Backward(c.Bars) {
		bar, err := plotter.NewBarChart(plotter.Values{b.Value}, barHeight)
		if err != nil {
			return err
		}
		bar.XMin = float64(len(names))
		bar.Horizontal = true
		bar.Color = b.Role.colour()
		bar.LineStyle.Width = 0
		p.Add(bar)
		labels.XYs = append(labels.XYs, plotter.XY{X: max(b.Value, 0), Y: bar.XMin})
		labels.Labels = append(labels.Labels, output.Number(b.Value))
		names = append(names, short(b.Name))
	}
	text, err := plotter.NewLabels(labels)
	if err != nil {
		return err
	}
	text.Offset = vg.Point{X: 4, Y: -4}
	for i := range text.TextStyle {
		setFont(&text.TextStyle[i])
	}
	p.Add(text)
	p.NominalY(names...)
	p.Y.Padding = nameGap
	const roomForLabels = 1.3
	p.X.Min = min(p.X.Min, 0)
	p.X.Max *= roomForLabels
	p.Y.Min = -0.5
	p.Y.Max = float64(len(names)) - 0.5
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
