// Package report writes results as one self-contained HTML page.
package report

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/berth/berth/internal/output"
)

// Page is a verdict, then charts, then tables.
type Page struct {
	Title string
	// Verdict is what a reader should know if they read nothing else.
	Verdict []string
	// Lead stands between the verdict and the charts.
	Lead   []Section
	Charts []Chart
	// Details are folded away, if there are several.
	Details []Section
}

// Section is tables under a heading.
type Section struct {
	Heading string
	Tables  []output.Table
}

//go:embed page.html
var layout string

// IsOurs reports whether a file that begins so is a report.
func IsOurs(head []byte) bool {
	return bytes.HasPrefix(head, []byte("<!doctype html>")) && bytes.Contains(head, []byte(`<div class="verdict">`))
}

// Write renders the page to a file.
func (p *Page) Write(path string) error {
	functions := template.FuncMap{"words": strings.NewReplacer("_", " ").Replace}
	page, err := template.New("page").Funcs(functions).Parse(layout)
	if err != nil {
		return err
	}
	var html bytes.Buffer
	if err := page.Execute(&html, p); err != nil {
		return fmt.Errorf("rendering the report: %w", err)
	}
	return renameio.WriteFile(path, html.Bytes(), 0o644)
}
