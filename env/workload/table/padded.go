package table

import (
	"bufio"
	"bytes"
	"io"
	"regexp"
)

var (
	// ruler is the line under the titles of a padded table. Each run of its dashes spans a column.
	ruler  = regexp.MustCompile(`(?m)^-+( -+)+ ?\r?$`)
	dashes = regexp.MustCompile(`-+`)
)

// Unpadded returns a table whose columns are lined up by spaces, over a line of dashes, as one that is separated by
// tabs. Any other text is returned as it is.
func Unpadded(text *bufio.Reader) *bufio.Reader {
	head, _ := text.Peek(headBytes)
	spans := dashes.FindAllIndex(ruler.Find(head), -1)
	if spans == nil {
		return text
	}
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, maxRowBytes)
	return bufio.NewReaderSize(&unpadder{lines: lines, spans: spans}, headBytes)
}

type unpadder struct {
	lines *bufio.Scanner
	// spans has the start and the end of each column, in bytes.
	spans [][]int
	// pending is what has not yet been read of the present line.
	pending bytes.Buffer
}

func (u *unpadder) Read(p []byte) (int, error) {
	if u.pending.Len() == 0 {
		if !u.lines.Scan() {
			if err := u.lines.Err(); err != nil {
				return 0, err
			}
			return 0, io.EOF
		}
		u.split(u.lines.Bytes())
	}
	return u.pending.Read(p)
}

// split writes a line's cells. It leaves the ruler as an empty line, so that lines keep their numbers.
func (u *unpadder) split(line []byte) {
	if ruler.Match(line) {
		line = nil
	}
	for _, span := range u.spans {
		cell := line[min(span[0], len(line)):min(span[1], len(line))]
		u.pending.Write(bytes.ReplaceAll(cell, []byte(`"`), nil))
		u.pending.WriteByte('\t')
	}
	u.pending.WriteByte('\n')
}
