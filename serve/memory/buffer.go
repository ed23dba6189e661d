package memory

import (
	"errors"
	"io"
)

// Buffer is a body or a reply that claims its memory as it grows. Its owner claims what it has from an earlier use.
type Buffer struct {
	text  []byte
	claim *Claim
	// expected is how long the text is said to be.
	expected int
}

// Reset empties the buffer for another request. expected is the length that is promised, or below 0. A promise costs
// nothing to make, so the buffer grows only as it fills.
func (b *Buffer) Reset(claim *Claim, expected int64) {
	*b = Buffer{text: b.text[:0], claim: claim, expected: int(expected)}
}

// Bytes returns the text.
func (b *Buffer) Bytes() []byte { return b.text }

// Cap is the memory that the buffer holds.
func (b *Buffer) Cap() int { return cap(b.text) }

// grow makes room for n more bytes.
func (b *Buffer) grow(n int) error {
	const least = 4 << 10
	needed := len(b.text) + n
	if needed <= cap(b.text) {
		return nil
	}
	size := max(2*needed, least)
	if needed <= b.expected && b.expected < 4*size {
		size = b.expected + 1 // the last read finds the end
	}
	if err := b.claim.Take(size - cap(b.text)); err != nil {
		return err
	}
	b.text = append(make([]byte, 0, size), b.text...)
	return nil
}

// Write implements io.Writer.
func (b *Buffer) Write(p []byte) (int, error) {
	if err := b.grow(len(p)); err != nil {
		return 0, err
	}
	b.text = append(b.text, p...)
	return len(p), nil
}

// ReadFrom implements io.ReaderFrom.
func (b *Buffer) ReadFrom(r io.Reader) (total int64, err error) {
	for err == nil {
		if err := b.grow(1); err != nil {
			return total, err
		}
		var n int
		n, err = r.Read(b.text[len(b.text):cap(b.text)])
		b.text = b.text[:len(b.text)+n]
		total += int64(n)
	}
	if errors.Is(err, io.EOF) {
		return total, nil
	}
	return total, err
}
