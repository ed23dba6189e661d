package table

import (
	"compress/gzip"
	"fmt"
	"io"
	"math"
)

// Past its first freeBytes, a gzipped file may grow mostGrowth times. A real one grows about ten times. Only one that
// repeats itself grows more, and a few megabytes of that would fill any machine's memory.
const freeBytes, mostGrowth = 32 << 20, 100

// unzipper is the text of a gzipped file.
type unzipper struct {
	*gzip.Reader
	// zipped counts down what has been read of the file, and unzipped counts up what has come of that.
	zipped   io.LimitedReader
	unzipped int64
}

func unzip(r io.Reader) (u *unzipper, err error) {
	u = &unzipper{zipped: io.LimitedReader{R: r, N: math.MaxInt64}}
	u.Reader, err = gzip.NewReader(&u.zipped)
	return u, err
}

// Read implements io.Reader.
func (u *unzipper) Read(p []byte) (int, error) {
	if u.unzipped > freeBytes+mostGrowth*(math.MaxInt64-u.zipped.N) {
		return 0, fmt.Errorf("it unzips to over %d times its size; if that is right, unzip it first", mostGrowth)
	}
	n, err := u.Reader.Read(p)
	u.unzipped += int64(n)
	return n, err
}
