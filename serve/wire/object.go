package wire

import (
	"slices"
	"strings"
)

// fields is the keys that one sort of object may have.
type fields struct {
	names []string
	// required counts the first names, which must be given.
	required int
	// number tells the sorts apart.
	number int
}

// maxFields is the most keys that an object may have.
const maxFields = 24

// sorts counts the sorts. They are all made as the program starts.
var sorts int

func newFields(names []string, required int) *fields {
	sorts++
	return &fields{names: names, required: required, number: sorts - 1}
}

func required(names ...string) *fields { return newFields(names, len(names)) }

func optional(names ...string) *fields { return newFields(names, 0) }

func (f *fields) optional(names ...string) *fields {
	return newFields(slices.Concat(f.names, names), f.required)
}

// objectGaps is the gap that opens a sort of object, and the one that follows each of its fields.
type objectGaps struct {
	opening gap
	after   [maxFields]gap
}

// object calls field for each key of an object. A null counts as left out.
func (r *reader) object(known *fields, field func(key string)) {
	gaps := &r.gaps[known.number]
	var said, given uint32 // each has a bit for each field
	for next := &gaps.opening; ; {
		i := int(next.member)
		if !r.expected(next) {
			i = r.readGap(next, said == 0, func() int { return r.field(known.names) })
		}
		if i == endOfObject {
			break
		}
		switch bit := uint32(1) << i; {
		case said&bit != 0:
			r.fail("is repeated")
		case r.peek() == 'n':
			said |= bit
			r.value()
		default:
			said |= bit
			given |= bit
			field(known.names[i])
		}
		if !r.ok() {
			r.within(".%s", known.names[i])
			return
		}
		next = &gaps.after[i]
	}
	for i := range known.required {
		if given&(1<<i) == 0 {
			r.failField(known.names[i], "is missing")
		}
	}
}

// field reads a key and returns its index.
func (r *reader) field(names []string) int {
	key, _ := r.key()
	i := slices.IndexFunc(names, func(name string) bool { return name == string(key) })
	if i < 0 && r.ok() {
		r.fail("unknown field %.80q; the fields here are %s", key, strings.Join(names, ", "))
		r.within(".%.80s", key)
	}
	return i
}
