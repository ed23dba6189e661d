package wire

import (
	"bytes"
	"math/bits"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// reader reads typed JSON values.
type reader struct {
	scanner
	// kept holds every string that is kept, so that none needs an allocation of its own.
	kept strings.Builder
}

func (r *reader) reset(body []byte) {
	r.scanner = scanner{text: bytes.TrimPrefix(body, []byte("\uFEFF"))}
}

const textBlock = 32 << 10

// finish returns the fault, if there was one or the body goes on after its value.
func (r *reader) finish() error {
	if r.peek(); r.at < len(r.text) {
		r.fail("has more text after its JSON value")
	}
	if r.ok() {
		return nil
	}
	if r.path == "" {
		r.path = "the body"
	}
	r.problem.Detail = strings.TrimPrefix(r.path, ".") + ": " + r.problem.Detail
	return r.problem
}

// exceeds fails if count has passed a limit.
func (r *reader) exceeds(count, limit int, what, setting string) bool {
	if count > limit {
		r.pastLimit(limit, what+setting)
	}
	return count > limit
}

func (r *reader) pastLimit(limit int, what string) {
	r.stop(http.StatusUnprocessableEntity, "is past the limit of %d %s", limit, what)
}

// fields is the keys that an object may have.
type fields []string

// object calls field for each key of an object, and returns a bit for each key seen. A null counts
// as left out. The first required keys must be present.
func (r *reader) object(known fields, required int, field func(key string)) (seen uint64) {
	if !r.take('{') {
		r.mismatch("an object")
	}
	var named uint64
	for read, i := 0, 0; r.more(read, '}'); read, i = read+1, i+1 {
		if i == len(known) || !r.keyIs(known[i]) {
			if i = r.field(known); i < 0 {
				return seen
			}
		}
		if named&(1<<i) != 0 {
			r.fail("is repeated")
		} else if named |= 1 << i; r.peek() == 'n' {
			r.value()
		} else {
			seen |= 1 << i
			field(known[i])
		}
		if !r.ok() {
			r.within(".%s", known[i])
			return seen
		}
	}
	if missing := ^seen & (1<<required - 1); missing != 0 && r.ok() {
		r.fail("is missing")
		r.within(".%s", known[bits.TrailingZeros64(missing)])
	}
	return seen
}

// field reads a key and returns its index, or -1 after a fault.
func (r *reader) field(known fields) int {
	key, _ := r.key()
	if !r.ok() {
		return -1
	}
	i := slices.IndexFunc(known, func(name string) bool { return name == string(key) })
	if i < 0 {
		r.fail("unknown field %.80q; the fields here are %s", key, strings.Join(known, ", "))
		r.within(".%.80s", key)
	}
	return i
}

// array calls element for each value of an array.
func (r *reader) array(element func()) {
	if !r.take('[') {
		r.mismatch("an array")
	}
	for i := 0; r.more(i, ']'); i++ {
		if element(); !r.ok() {
			r.within("[%d]", i)
			return
		}
	}
}

// keep copies text out of the body.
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
	if n, ok := r.thousandths(); ok && n < 1<<53 { // both sides of the division are exact, so it rounds as parsing would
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

// count reads a whole number from low up.
func (r *reader) count(low int) int {
	value := r.number(float64(low), maxCount)
	if r.ok() && value != float64(int(value)) {
		r.fail("%v is not a whole number", value)
	}
	return int(value)
}
