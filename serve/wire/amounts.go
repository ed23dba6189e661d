package wire

import (
	"slices"

	"github.com/go-faster/jx"

	"github.com/berth/berth/env/cluster"
)

// amounts collects a body's resource maps. The full list of names is known only at the end, so
// entries are kept as they come and made into vectors afterwards.
type amounts struct {
	names   []string
	entries []entry
	vectors int32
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
	var seen [cluster.MaxResources / 64]uint64
	d.members(func(key []byte) {
		name := 0
		for name < len(a.names) && a.names[name] != string(key) {
			name++
		}
		if name == len(a.names) {
			if len(key) == 0 {
				d.fail("a resource needs a name")
			}
			if d.exceeds(name+1, d.Limits.Resources, "resource names", " (max-resources)") {
				return
			}
			a.names = append(a.names, d.keep(key))
		}
		if seen[name/64]&(1<<(name%64)) != 0 {
			d.fail("is repeated")
		}
		seen[name/64] |= 1 << (name % 64)
		low, high := d.amount()
		if direction == down {
			high = low
		}
		a.entries = append(a.entries, entry{high, a.vectors - 1, uint8(name), high != low})
	})
	return vector(a.vectors)
}

func (d *Decoder) amount() (low, high int64) {
	var text []byte
	var err error
	if d.json.Next() == jx.String {
		text, err = d.json.StrBytes()
	} else if d.is(jx.Number, `a number or a quantity such as "2Gi"`) {
		text, err = d.json.Raw()
	}
	d.syntax(err)
	if low, high, err = cluster.ParseAmount(text); err != nil {
		d.fail("%.80q %v", text, err)
	}
	return low, high
}

func (a *amounts) reset() { a.names, a.entries, a.vectors = a.names[:0], a.entries[:0], 0 }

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
