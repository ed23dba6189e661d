package wire

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/berth/berth/serve/fault"
)

// reader reads typed JSON values.
type reader struct {
	scanner
	// kept holds every string that is kept, so that none needs an allocation of its own.
	kept strings.Builder
	// gaps is by the number of some fields.
	gaps []objectGaps
}

func (r *reader) reset(body []byte) {
	r.scanner = scanner{text: bytes.TrimPrefix(body, []byte("\uFEFF"))}
	if r.gaps == nil {
		r.gaps = make([]objectGaps, sorts)
	}
}

// textBlock is how many bytes of kept strings are allocated at a time.
const textBlock = 32 << 10

// finish returns the fault, if there was one or the body goes on after its value.
func (r *reader) finish() error {
	r.peek()
	if r.at < len(r.text) {
		r.fail("has more text after its JSON value")
	}
	if r.ok() {
		return nil
	}
	if r.path == "" {
		r.path = "the body"
	}
	r.problem.Text = strings.TrimPrefix(r.path, ".") + ": " + r.problem.Text
	return r.problem
}

// exceeds fails if count has passed a limit.
func (r *reader) exceeds(count, limit int, what string) bool {
	if count > limit {
		r.pastLimit(limit, what)
	}
	return count > limit
}

// pastLimit is apart from exceeds so that the compiler can inline that.
func (r *reader) pastLimit(limit int, what string) {
	r.stop(fault.KindUnprocessable, "is past the limit of %d %s", limit, what)
}

// array calls element for each value of an array.
func (r *reader) array(element func()) {
	if !r.take('[') {
		r.mismatch("an array")
	}
	for i := 0; r.more(i == 0, ']'); i++ {
		element()
		if !r.ok() {
			r.within("[%d]", i)
			return
		}
	}
}

// listOf reads an array of at most so many values. It returns nil for an empty one.
func listOf[T any](r *reader, most int, what string, read func() T) (list []T) {
	r.array(func() {
		if !r.exceeds(len(list)+1, most, what) {
			list = append(list, read())
		}
	})
	return list
}

// keep copies text out of the body. The copy never changes, but it keeps a whole block in memory.
func (r *reader) keep(text []byte, ascii bool) string {
	if len(text) > maxNameBytes || !ascii && !utf8.Valid(text) {
		r.fail("%.80q must be UTF-8 of at most %d bytes", text, maxNameBytes)
		return ""
	}
	if r.kept.Cap()-r.kept.Len() < len(text) {
		r.kept.Reset()
		r.kept.Grow(textBlock)
	}
	start := r.kept.Len()
	r.kept.Write(text)
	return r.kept.String()[start:]
}

func (r *reader) string() string { return r.keep(r.quoted()) }

// name is a string that may not be empty.
func (r *reader) name() string {
	name := r.string()
	if name == "" {
		r.fail(`must not be ""`)
	}
	return name
}

// oneOf reads one of some words, and returns its index.
func (r *reader) oneOf(words ...string) int {
	word := r.string()
	i := slices.Index(words, word)
	if i < 0 {
		r.fail("%.80q is not one of %s", word, strings.Join(words, ", "))
	}
	return max(i, 0)
}

// word reads one of some words.
func (r *reader) word(words ...string) string { return words[r.oneOf(words...)] }

func (r *reader) bool() bool {
	c := r.peek()
	if c != 't' && c != 'f' {
		r.mismatch("true or false")
	}
	r.value()
	return c == 't'
}

// number reads a number from low to high.
func (r *reader) number(low, high float64) (value float64) {
	r.peek()
	from := r.at
	if n, ok := r.thousandths(); ok && n < 1<<53 {
		// Both sides of the division are exact, so it rounds as parsing would.
		value = float64(n) / 1000
	} else {
		r.at = from
		value, _ = strconv.ParseFloat(string(r.numeral("a number")), 64) // too large a number is infinite
	}
	if value < low || value > high {
		r.fail("%.80s is not from %g to %g", r.text[from:r.at], low, high)
	}
	return value
}

// count reads a whole number from low to high.
func (r *reader) count(low, high int) int {
	value := r.number(float64(low), float64(high))
	if r.ok() && value != float64(int(value)) {
		r.fail("%v is not a whole number", value)
	}
	return int(value)
}
