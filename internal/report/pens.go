package report

import (
	"fmt"
	"image/color"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Role is the part that a policy plays in a report. Each has one colour throughout.
type Role string

// The roles. Other policies have none.
const (
	Subject  Role = "the subject of this report"
	Present  Role = "the present policy"
	BestFree Role = "the best free choice"
	Bound    Role = "the least possible"
)

// These can be told apart with the common kinds of colour blindness (Okabe and Ito).
var (
	blue      = color.RGBA{0, 114, 178, 255}
	vermilion = color.RGBA{213, 94, 0, 255}
	green     = color.RGBA{0, 158, 115, 255}
	purple    = color.RGBA{204, 121, 167, 255}
	orange    = color.RGBA{230, 159, 0, 255}
	skyBlue   = color.RGBA{86, 180, 233, 255}
	black     = color.RGBA{0, 0, 0, 255}

	grey       = color.RGBA{160, 168, 178, 255}
	gridColour = color.Gray{Y: 225}
)

func (r Role) colour() color.RGBA {
	switch r {
	case Subject:
		return blue
	case Present:
		return vermilion
	case BestFree:
		return green
	case Bound:
		return black
	}
	return grey
}

// pen is how a line is drawn.
type pen struct {
	colour color.RGBA
	width  vg.Length
	dashes []vg.Length
}

// pen makes the first line broad and solid, and the later ones narrow and dashed, so that none hides another.
func (c Chart) pen(line int) pen {
	colours := []color.RGBA{blue, vermilion, green, purple, orange, skyBlue, black}
	dashes := [][]vg.Length{{7, 3}, {2, 3}, {9, 3, 2, 3}, {4, 6}}
	p := pen{colour: colours[line%len(colours)], width: 1.6}
	if role := c.Lines[line].Role; role != "" {
		p.colour = role.colour()
	}
	if line == 0 {
		p.width = 3.5
	} else {
		p.dashes = dashes[(line-1)%len(dashes)]
	}
	return p
}

func (p pen) style() draw.LineStyle {
	return draw.LineStyle{Color: p.colour, Width: p.width, Dashes: p.dashes}
}

// Key is an entry of a legend, in the terms of SVG.
type Key struct {
	Name, Colour, Dashes string
	Width                float64
}

// Legend names each line, or each bar that has a role.
func (c Chart) Legend() (keys []Key) {
	hex := func(c color.RGBA) string { return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B) }
	for i, line := range c.Lines {
		p := c.pen(i)
		dashes := strings.Trim(fmt.Sprint(p.dashes), "[]")
		keys = append(keys, Key{Name: line.Name, Colour: hex(p.colour), Dashes: dashes, Width: float64(p.width)})
	}
	for _, bar := range c.Bars {
		if bar.Role == Present || bar.Role == BestFree {
			keys = append(keys, Key{Name: string(bar.Role), Colour: hex(bar.Role.colour()), Width: barHeight})
		}
	}
	return keys
}
