package rvtools

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/berth/berth/env/workload/table"
)

// The two sheets that are read.
const vmSheet, hostSheet = "vInfo", "vHost"

// maxUnzippedBytes bounds a workbook's content. One of 30,000 VMs has about half as much.
const maxUnzippedBytes = 2 << 30

// Is reports whether a path is to be read as an inventory: a workbook, a folder, or the CSV file of one of the sheets.
func Is(path string) bool {
	info, err := os.Stat(path)
	return err == nil && (info.IsDir() || isWorkbook(path) || isSheet(path, vmSheet) || isSheet(path, hostSheet))
}

func isWorkbook(path string) bool {
	return slices.Contains([]string{".xlsx", ".xlsm", ".xls"}, strings.ToLower(filepath.Ext(path)))
}

// isSheet knows a sheet's file by the end of its name, as in RVTools_tabvInfo.csv.
func isSheet(path, sheet string) bool { return endsIn(path, sheet+".csv") }

func endsIn(text, end string) bool {
	return strings.HasSuffix(strings.ToLower(text), strings.ToLower(end))
}

// eachRow calls visit for each row of a sheet that has some columns.
func eachRow(path, sheet string, columns []string, visit func(row) error) error {
	read := func(text *bufio.Reader) error {
		t, err := table.Picking(text, columns...)
		if err != nil {
			return err
		}
		return t.Each(func() error { return visit(row{t}) })
	}
	if !isWorkbook(path) {
		file, err := sheetFile(path, sheet)
		if err != nil {
			return err
		}
		return table.WithFile(file, read)
	}
	text, err := sheetAsCSV(path, sheet)
	if err == nil {
		err = read(text)
	}
	if err != nil {
		return fmt.Errorf("%s, sheet %s: %w", path, sheet, err)
	}
	return nil
}

// sheetFile finds a sheet's file in a folder, or beside that of another sheet.
func sheetFile(path, sheet string) (string, error) {
	dir, prefix := path, ""
	for _, given := range []string{vmSheet, hostSheet} {
		if isSheet(path, given) {
			dir = filepath.Dir(path)
			prefix = filepath.Base(path[:len(path)-len(given+".csv")])
		}
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	var found []string
	for _, entry := range entries {
		name := entry.Name()
		if isSheet(name, sheet) && (len(name) == len(sheet+".csv") || strings.HasPrefix(name, prefix)) {
			found = append(found, name)
		}
	}
	if len(found) != 1 {
		return "", fmt.Errorf("an RVTools inventory has one file such as RVTools_tab%s.csv, and %s has %q",
			sheet, dir, found)
	}
	return filepath.Join(dir, found[0]), nil
}

func sheetAsCSV(path, sheet string) (*bufio.Reader, error) {
	book, err := excelize.OpenFile(path, excelize.Options{RawCellValue: true, UnzipSizeLimit: maxUnzippedBytes})
	if err != nil {
		return nil, fmt.Errorf("it cannot be read as an .xlsx workbook: %w", err)
	}
	defer func() { _ = book.Close() }() // that only removes its temporary files
	sheets := book.GetSheetList()
	at := slices.IndexFunc(sheets, func(name string) bool { return endsIn(name, sheet) })
	if at < 0 {
		return nil, fmt.Errorf("there is no such sheet among %.40q: is it from RVTools?", sheets)
	}
	rows, err := book.GetRows(sheets[at])
	if err != nil {
		return nil, err
	}
	width := 0
	for _, cells := range rows {
		width = max(width, len(cells))
	}
	var text bytes.Buffer
	w := csv.NewWriter(&text)
	for _, cells := range rows {
		_ = w.Write(append(cells, make([]string, width-len(cells))...)) // a buffer takes all
	}
	w.Flush()
	return table.Text(&text)
}

// row is the current row of a sheet.
type row struct{ *table.Table }

func (r row) text(column string) string { return strings.Clone(r.Cell(r.Index(column))) }

// isTrue knows the spellings of RVTools, of a workbook's own booleans, and of a few spreadsheets.
func (r row) isTrue(column string) bool {
	return slices.Contains([]string{"true", "1", "yes", "wahr", "vrai", "verdadero"}, strings.ToLower(r.text(column)))
}

// grouped finds a number whose thousands are set apart.
var grouped = regexp.MustCompile(`^\d{1,3}([.,'\s\x{a0}\x{202f}]\d{3})+$`)

// count reads a whole number. So a mark before three digits can only set thousands apart.
func (r row) count(column string) (int64, error) {
	const most = 1 << 31
	text := r.text(column)
	if grouped.MatchString(text) {
		text = strings.Join(strings.FieldsFunc(text, func(c rune) bool { return c < '0' || c > '9' }), "")
	}
	number, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if err != nil || !(number >= 0 && number <= most) || number != float64(int64(number)) {
		return 0, r.Errorf(r.Index(column), "is not a whole number")
	}
	return int64(number), nil
}
