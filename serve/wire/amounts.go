package wire

import (
	"cmp"
	"slices"

	"github.com/berth/berth/env/cluster"
)

// amounts collects a body's resource maps. The full list of names is known only at the end, so
// entries are kept as they come and made into vectors afterwards.
type amounts struct {
	names []string
	// namedIn has, for each name, the latest map that had it.
	namedIn []vector
	entries []entry
	// last is the number of the latest map.
	last vector
	// opening is the gap that opens a map, and after has the one that follows each name.
	opening gap
	after   []gap

	capacities, requests recent
	links                []link

	// build sets these. resources is names, sorted, and position has each name's place in it.
	resources []string
	position  [cluster.MaxResources]int
	// dense is [vector][resource].
	dense []int64
}

// entry is one amount of one map.
type entry struct {
	amount    int64
	vector    vector
	name      uint8
	roundedUp bool
}

// vector numbers a resource map from 1. Zero is a map that was left out.
type vector int32

// link is a place that build fills with a map's vector.
type link struct {
	place  *cluster.Vector
	vector vector
}

// rounding says which way an amount below a thousandth goes.
type rounding bool

const (
	down rounding = false
	up   rounding = true
)

// resources reads one map of amounts.
func (d *Decoder) resources(direction rounding) vector {
	const overhead = 4 // a map takes as much memory as this many names do, however few it has
	a := &d.amounts
	a.last++
	d.exceeds(int(a.last)*max(len(a.names), overhead), maxValues, "resource maps × resource names")
	for next := &a.opening; d.ok(); {
		name := int(next.member)
		if !d.expected(next) {
			name = d.readGap(next, next == &a.opening, d.resourceName)
		}
		switch name {
		case endOfObject:
			return a.last
		case skipped:
			d.value()
			next = new(gap)
		default:
			d.entry(name, direction)
			next = &a.after[name]
		}
	}
	return a.last
}

// entry reads the amount of one name of the latest map.
func (d *Decoder) entry(name int, direction rounding) {
	a := &d.amounts
	if d.peek() == 'n' { // a null counts as left out
		d.value()
		return
	}
	if a.namedIn[name] == a.last {
		d.fail("is repeated")
	}
	a.namedIn[name] = a.last
	low, high := d.amount()
	if !d.ok() {
		d.within(".%.80s", a.names[name])
	}
	if direction == down {
		high = low
	}
	e := extend(&a.entries)
	e.amount = high
	e.vector = a.last
	e.name = uint8(name)
	e.roundedUp = high != low
}

// resourceName reads a key, and returns its index in names. That is skipped for a new name whose value is null.
func (d *Decoder) resourceName() int {
	a := &d.amounts
	key, ascii := d.key()
	if name := slices.IndexFunc(a.names, func(name string) bool { return name == string(key) }); name >= 0 {
		return name
	}
	if d.peek() == 'n' {
		return skipped
	}
	if len(key) == 0 {
		d.fail("a resource needs a name")
	}
	d.exceeds(len(a.names)+1, d.Limits.Resources, "resource names (max-resources)")
	a.names = append(a.names, d.keep(key, ascii))
	a.namedIn = append(a.namedIn, 0)
	a.after = append(a.after, gap{})
	return len(a.names) - 1
}

// recent is the last few maps of one sort that were read. Hosts come in few shapes and tasks in few
// sizes, so the next is often one of them to the letter.
type recent struct {
	texts   [6][]byte
	vectors [6]vector
	next    int
	// misses counts the maps in a row that were not among them.
	misses int
}

// shared is resources for a map whose vector nothing will change.
func (d *Decoder) shared(r *recent, direction rounding) vector {
	const patience, lookEvery = 8, 16 // where maps are all different, looking is only a cost
	if r.misses < patience || r.misses%lookEvery == 0 {
		for i, text := range &r.texts {
			if d.textIs(text) {
				r.misses = 0
				return r.vectors[i]
			}
		}
	}
	r.misses++
	from := d.at
	v := d.resources(direction)
	r.texts[r.next] = d.text[from:d.at]
	r.vectors[r.next] = v
	r.next = (r.next + 1) % len(r.texts)
	return v
}

// amount reads a number or a quantity as thousandths, rounded down and up.
func (d *Decoder) amount() (low, high int64) {
	var text []byte
	if d.peek() == '"' {
		text, _ = d.quoted()
	} else if exact, ok := d.thousandths(); ok {
		return exact, exact
	} else {
		text = d.numeral(`a number or a quantity such as "2Gi"`)
	}
	low, high, err := cluster.ParseAmount(text)
	if err != nil {
		d.fail("%.80q %v", text, err)
	}
	return low, high
}

// amountList reads an array of at most so many amounts, rounded up, onto the end of an arena.
func amountList[T int64 | float32](d *Decoder, arena *[]T, most int, what string) []T {
	*arena = withRoom(*arena, most)
	start := len(*arena)
	d.array(func() {
		if !d.exceeds(len(*arena)-start+1, most, what) {
			_, amount := d.amount()
			*arena = append(*arena, T(amount))
		}
	})
	return slices.Clip((*arena)[start:])
}

func (a *amounts) reset() {
	a.names = a.names[:0]
	a.namedIn = a.namedIn[:0]
	a.entries = a.entries[:0]
	a.links = a.links[:0]
	a.last = 0
	a.opening = gap{}
	a.after = a.after[:0]
	a.capacities = recent{}
	a.requests = recent{}
}

// link has build put a map's vector in a place, which must not move until then.
func (a *amounts) link(place *cluster.Vector, v vector) { *extend(&a.links) = link{place, v} }

// build makes the vectors.
func (a *amounts) build() {
	a.resources = slices.Clone(a.names)
	slices.Sort(a.resources)
	for i, name := range a.names {
		a.position[i], _ = slices.BinarySearch(a.resources, name)
	}
	n := len(a.resources)
	a.dense = cluster.Resize(a.dense, n*int(a.last)+1) // one more, so that no vector is nil
	clear(a.dense)
	for _, e := range a.entries {
		a.dense[n*int(e.vector-1)+a.position[e.name]] = e.amount
	}
	for _, l := range a.links {
		*l.place = a.get(l.vector)
	}
}

// get returns a map's vector, once it has been built.
func (a *amounts) get(v vector) cluster.Vector {
	if v == 0 {
		return nil
	}
	n := len(a.resources)
	return a.dense[n*int(v-1):][:n:n]
}

// roundedUp reports whether a map's amount of a resource was rounded up.
func (a *amounts) roundedUp(v vector, resource int) bool {
	i, _ := slices.BinarySearchFunc(a.entries, v, func(e entry, v vector) int { return cmp.Compare(e.vector, v) })
	for ; i < len(a.entries) && a.entries[i].vector == v; i++ {
		if a.position[a.entries[i].name] == resource {
			return a.entries[i].roundedUp
		}
	}
	return false
}
