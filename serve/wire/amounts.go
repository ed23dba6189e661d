package wire

import (
	"slices"

	"github.com/berth/berth/env/cluster"
)

// amounts collects a body's resource maps. The full list of names is known only at the end, so
// entries are kept as they come and made into vectors afterwards.
type amounts struct {
	names   []string
	entries []entry
	vectors int32
	// plain counts the first names that need no escapes.
	plain                int
	capacities, requests recent
	// resources is names, sorted; dense is [vector][resource].
	resources []string
	dense     []int64
	position  [cluster.MaxResources]int
}

type entry struct {
	amount  int64
	vector  int32
	name    uint8
	rounded bool // up
}

// vector numbers a resource map from 1. Zero is a map that was left out.
type vector int32

type rounding bool

const (
	down rounding = false
	up   rounding = true
)

// resources reads one map of amounts.
func (d *Decoder) resources(direction rounding) vector {
	a := &d.amounts
	a.vectors++
	d.exceeds(int(a.vectors)*max(len(a.names), 4), maxValues, "resource maps × resource names", "")
	if !d.take('{') {
		d.mismatch("an object")
	}
	var seen [cluster.MaxResources / 64]uint64
	for read, name := 0, 0; d.more(read, '}'); read, name = read+1, name+1 {
		if name >= a.plain || !d.keyIs(a.names[name]) {
			if name = d.resourceName(); !d.ok() {
				break
			}
		}
		if seen[name/64]&(1<<(name%64)) != 0 {
			d.fail("is repeated")
		}
		seen[name/64] |= 1 << (name % 64)
		low, high := d.amount()
		if !d.ok() {
			d.within(".%.80s", a.names[name])
			break
		} else if direction == down {
			high = low
		}
		a.entries = append(a.entries, entry{high, a.vectors - 1, uint8(name), high != low})
	}
	return vector(a.vectors)
}

// resourceName reads a key, and returns its index in names.
func (d *Decoder) resourceName() int {
	a := &d.amounts
	key, ascii := d.key()
	if name := slices.IndexFunc(a.names, func(name string) bool { return name == string(key) }); name >= 0 {
		return name
	}
	if len(key) == 0 {
		d.fail("a resource needs a name")
	}
	if d.exceeds(len(a.names)+1, d.Limits.Resources, "resource names", " (max-resources)"); ascii && a.plain == len(a.names) {
		a.plain++
	}
	a.names = append(a.names, d.keep(key, ascii))
	return len(a.names) - 1
}

// recent is the last few maps of one sort that were read. Hosts come in few shapes and tasks in few
// sizes, so the next is often one of them to the letter.
type recent struct {
	texts   [6][]byte
	vectors [6]vector
	next    int
}

// shared is resources for a map whose vector nothing will change.
func (d *Decoder) shared(r *recent, direction rounding) vector {
	for i, text := range &r.texts {
		if d.textIs(text) {
			return r.vectors[i]
		}
	}
	from, v := d.at, d.resources(direction)
	r.texts[r.next], r.vectors[r.next], r.next = d.text[from:d.at], v, (r.next+1)%len(r.texts)
	return v
}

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

func (a *amounts) reset() {
	a.names, a.entries, a.vectors, a.plain, a.capacities, a.requests = a.names[:0], a.entries[:0], 0, 0, recent{}, recent{}
}

// build makes the vectors.
func (a *amounts) build() {
	a.resources = slices.Clone(a.names)
	slices.Sort(a.resources)
	for i, name := range a.names {
		a.position[i], _ = slices.BinarySearch(a.resources, name)
	}
	n := len(a.resources)
	a.dense = cluster.Resize(a.dense, n*int(a.vectors)+1) // one more, so that no vector is nil
	clear(a.dense)
	for _, e := range a.entries {
		a.dense[n*int(e.vector)+a.position[e.name]] = e.amount
	}
}

func (a *amounts) get(v vector) cluster.Vector {
	if v == 0 {
		return nil
	}
	n := len(a.resources)
	return a.dense[n*int(v-1):][:n:n]
}

// roundedUp reports whether a vector's amount of a resource was rounded up.
func (a *amounts) roundedUp(v vector, resource int) bool {
	i, _ := slices.BinarySearchFunc(a.entries, int32(v-1), func(e entry, v int32) int { return int(e.vector - v) })
	for ; i < len(a.entries) && a.entries[i].vector == int32(v-1); i++ {
		if a.position[a.entries[i].name] == resource {
			return a.entries[i].rounded
		}
	}
	return false
}
