package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-faster/jx"

	"github.com/berth/berth/api"
	"github.com/berth/berth/serve/fault"
)

// reader reads typed JSON values. It keeps the first fault and does nothing after it, so callers
// check once, at the end.
type reader struct {
	json    jx.Decoder
	problem *api.Problem
	// path leads to the faulty value. It grows outwards as the reader unwinds.
	path string
	// text holds every string that is kept, so that none needs an allocation of its own.
	text strings.Builder
}

func (r *reader) reset(body []byte) {
	r.json.ResetBytes(bytes.TrimPrefix(body, []byte("\uFEFF")))
	r.problem, r.path = nil, ""
	r.text.Reset()
	r.text.Grow(min(len(body)/8, textBlock))
}

const textBlock = 32 << 10

// finish returns the fault, if there was one or the body goes on after its value.
func (r *reader) finish() error {
	if r.problem == nil && !errors.Is(r.json.Skip(), io.EOF) {
		r.fail("has more text after its JSON value")
	}
	if r.problem == nil {
		return nil
	}
	if r.path == "" {
		r.path = "the body"
	}
	r.problem.Detail = strings.TrimPrefix(r.path, ".") + ": " + r.problem.Detail
	return r.problem
}

func (r *reader) ok() bool { return r.problem == nil }

func (r *reader) fail(format string, args ...any) {
	if r.problem == nil {
		r.problem = fault.New(http.StatusBadRequest, format, args...)
	}
}

// exceeds fails if count has passed a limit.
func (r *reader) exceeds(count, limit int, what, setting string) bool {
	if count > limit && r.problem == nil {
		r.problem = fault.New(http.StatusUnprocessableEntity, "is past the limit of %d %s%s", limit, what, setting)
	}
	return count > limit
}

func (r *reader) syntax(err error) {
	if err != nil {
		r.fail("is not valid JSON: %.200v", err)
	}
}

// is checks the type of the next value, and quotes the value if it is wrong.
func (r *reader) is(want jx.Type, wanted string) bool {
	if r.json.Next() == want {
		return true
	}
	raw, err := r.json.Raw()
	r.syntax(err)
	r.fail("must be %s, not %.80s", wanted, raw)
	return false
}

// fields is the keys that an object may have.
type fields []string

// object calls field for each key of an object, and returns a bit for each key seen. A null counts
// as left out. The first required keys must be present.
func (r *reader) object(known fields, required int, field func(key string)) (seen uint64) {
	var named uint64
	r.members(func(key []byte) {
		for i, name := range known {
			if name != string(key) {
				continue
			}
			if named&(1<<i) != 0 {
				r.fail("is repeated")
			} else if named |= 1 << i; r.json.Next() == jx.Null {
				r.syntax(r.json.Null())
			} else {
				seen |= 1 << i
				field(name)
			}
			return
		}
		r.fail("unknown field %.80q; the fields here are %s", key, strings.Join(known, ", "))
	})
	for i := range required {
		if seen&(1<<i) == 0 && r.ok() {
			r.fail("is missing")
			r.path = "." + known[i]
		}
	}
	return seen
}

// members calls member for each key of an object, which it must not keep.
func (r *reader) members(member func(key []byte)) {
	if !r.is(jx.Object, "an object") {
		return
	}
	members, err := r.json.ObjIter()
	for err == nil && members.Next() {
		if member(members.Key()); !r.ok() {
			r.path = fmt.Sprintf(".%.80s%s", members.Key(), r.path)
			return
		}
	}
	r.syntax(err)
	r.syntax(members.Err())
}

// array calls element for each value of an array.
func (r *reader) array(element func()) {
	if !r.is(jx.Array, "an array") {
		return
	}
	elements, err := r.json.ArrIter()
	for i := 0; err == nil && elements.Next(); i++ {
		if element(); !r.ok() {
			r.path = fmt.Sprintf("[%d]%s", i, r.path)
			return
		}
	}
	r.syntax(err)
	r.syntax(elements.Err())
}

// keep copies text out of the body.
func (r *reader) keep(text []byte) string {
	if len(text) > maxNameBytes || !utf8.Valid(text) {
		r.fail("%.80q must be UTF-8 of at most %d bytes", text, maxNameBytes)
		return ""
	}
	if r.text.Cap()-r.text.Len() < len(text) {
		size := min(2*r.text.Cap()+len(text), textBlock)
		r.text.Reset()
		r.text.Grow(size)
	}
	start := r.text.Len()
	r.text.Write(text)
	return r.text.String()[start:]
}

func (r *reader) string() string {
	if !r.is(jx.String, "a string") {
		return ""
	}
	text, err := r.json.StrBytes()
	r.syntax(err)
	return r.keep(text)
}

// name is a string that may not be empty.
func (r *reader) name() string {
	name := r.string()
	if name == "" {
		r.fail(`must not be ""`)
	}
	return name
}

func (r *reader) bool() bool {
	if !r.is(jx.Bool, "true or false") {
		return false
	}
	value, err := r.json.Bool()
	r.syntax(err)
	return value
}

// number reads a number from low to high.
func (r *reader) number(low, high float64) float64 {
	if !r.is(jx.Number, "a number") {
		return 0
	}
	raw, err := r.json.Raw()
	r.syntax(err)
	value, err := strconv.ParseFloat(string(raw), 64)
	if err != nil || value < low || value > high {
		r.fail("%.80s is not from %g to %g", raw, low, high)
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
