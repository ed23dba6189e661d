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
}

func (r *reader) reset(body []byte) {
	r.scanner = scanner{text: bytes.TrimPrefix(body, []byte("\uFEFF"))}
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

// fields is the keys that an object may have, in the order in which they usually come.
type fields struct {
	names []string
	// required counts the first names, which must be given.
	required int
}

// maxFields is the most keys that an object may have.
const maxFields = 24

func required(names ...string) fields { return fields{names: names, required: len(names)} }

func optional(names ...string) fields { return fields{names: names} }

func (f fields) optional(names ...string) fields {
	f.names = slices.Concat(f.names, names)
	return f
}

// presence is what an object has said of one of its fields.
type presence uint8

const (
	absent presence = iota
	null
	given
)

// object calls field for each key of an object. A null counts as left out.
func (r *reader) object(known fields, field func(key string)) {
	if !r.take('{') {
		r.mismatch("an object")
	}
	var said [maxFields]presence
	for read, i := 0, 0; r.more(read, '}'); read, i = read+1, i+1 {
		if i == len(known.names) || !r.keyIs(known.names[i]) {
			i = r.field(known.names, i+1)
		}
		switch {
		case i < 0:
			return
		case said[i] != absent:
			r.fail("is repeated")
		case r.peek() == 'n':
			said[i] = null
			r.value()
		default:
			said[i] = given
			field(known.names[i])
		}
		if !r.ok() {
			r.within(".%s", known.names[i])
			return
		}
	}
	for i := range known.required {
		if said[i] != given {
			r.failField(known.names[i], "is missing")
		}
	}
}

// field reads a key and returns its index, or -1 after a fault. It tries a likely index first.
func (r *reader) field(names []string, likely int) int {
	if likely < len(names) && r.keyIs(names[likely]) {
		return likely
	}
	key, _ := r.key()
	if !r.ok() {
		return -1
	}
	i := slices.IndexFunc(names, func(name string) bool { return name == string(key) })
	if i < 0 {
		r.fail("unknown field %.80q; the fields here are %s", key, strings.Join(names, ", "))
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
